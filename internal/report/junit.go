package report

import (
	"bufio"
	"encoding/xml"
	"strconv"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// JUnit XML, as the Jenkins xUnit schema (junit-10.xsd) defines it.
type (
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		junitCounts
		Skipped int         `xml:"skipped,attr"`
		Cases   []junitCase `xml:"testcase"`
	}
	junitCounts struct {
		Name     string `xml:"name,attr"`
		Tests    int    `xml:"tests,attr"`
		Failures int    `xml:"failures,attr"`
		Errors   int    `xml:"errors,attr"`
	}
	junitCase struct {
		Name    string     `xml:"name,attr"`
		Class   string     `xml:"classname,attr"`
		Time    string     `xml:"time,attr,omitempty"`
		Skipped *junitNote `xml:"skipped"`
		Failure *junitNote `xml:"failure"`
		Output  string     `xml:"system-out,omitempty"`
	}
	junitNote struct {
		Message string `xml:"message,attr"`
		Type    string `xml:"type,attr,omitempty"`
		Text    string `xml:",chardata"`
	}
)

// writeJUnit prints one test suite for each file.
func writeJUnit(w *bufio.Writer, r Report, _ term.Style) error {
	all := junitSuites{junitCounts: junitCounts{Name: "mcpreel"}}
	suites := map[string]*junitSuite{}
	for _, c := range r.checks() {
		suite := suites[c.suite]
		if suite == nil {
			suite = &junitSuite{junitCounts: junitCounts{Name: c.suite}}
			suites[c.suite], all.Suites = suite, append(all.Suites, suite)
		}
		suite.add(c)
	}
	for _, suite := range all.Suites {
		all.Tests += suite.Tests
		all.Failures += suite.Failures
	}
	w.WriteString(xml.Header)
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(all); err != nil {
		return err
	}
	return w.WriteByte('\n')
}

func (s *junitSuite) add(c check) {
	test := junitCase{Name: c.name, Class: c.suite}
	if c.seconds > 0 {
		test.Time = strconv.FormatFloat(c.seconds, 'f', 3, 64)
	}
	switch c.status {
	case Failed:
		s.Failures++
		test.Failure = &junitNote{Message: c.summary(), Text: c.text()}
		if len(c.findings) > 0 {
			test.Failure.Type = safeLine(c.findings[0].Rule)
		}
	case Skipped:
		s.Skipped++
		test.Skipped = &junitNote{Message: c.summary()}
	default:
		test.Output = c.text()
	}
	s.Tests++
	s.Cases = append(s.Cases, test)
}

package wording

import (
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Each line is the name of an argument, and two values of it.
const rewordings = `
city | Oslo | oslo
query | weather in Oslo | Oslo weather
query | weather in Oslo | What is the weather in Oslo?
query | Oslo weather | current weather in Oslo today
query | Ada | Ada Lovelace
query | image optimization | optimizing images
query | react hooks | React Hooks tutorial
query | how to use middleware in Next.js | Next.js middleware
query | real-time updates with websockets | websocket real time updates
query | Python 3.12 release notes | release notes for Python 3.12
query | open issues about login | open login issues
query | flights from Oslo to Bergen | Flights from Oslo to Bergen please
query | SELECT name FROM users WHERE id = 3 | select name  from users where id=3;
libraryName | Tailwind CSS | tailwind css
element | Submit button | the Submit button
element | Search input field | search input
message | Fix typo in README | fix typos in the README
title | Login fails on Safari | Login failing on Safari
content | Ada works at Acme as an engineer. | Ada is an engineer at Acme
thought | We need to list the files and then read the config | List the files, then read the config
sql | select 1 | select  1
`

const otherQuestions = `
city | Oslo | Bergen
table | users | user
query | weather in Oslo | weather in Bergen
query | detailed weather forecast for the coast near oslo | detailed weather forecast for the coast near bergen
query | weather forecast | weather forecast in Bergen
query | weather in Oslo | weather in Oslo tomorrow
query | weather in Oslo | hotels in Oslo
query | Ada Lovelace | Ada Byron
query | Python 3.12 release notes | Python 3.13 release notes
query | top 5 restaurants in Oslo | top 10 restaurants in Oslo
query | top five restaurants in Oslo | top restaurants in Oslo
query | status of ISS-1042 | status of ISS-1043
query | open issues assigned to me | closed issues assigned to me
query | issues assigned to me | issues not assigned to me
query | issues assigned to me | issues assigned to you
query | flights from Oslo to Bergen | flights from Bergen to Oslo
query | flights from Oslo | flights to Oslo
query | convert celsius to fahrenheit | convert fahrenheit to celsius
query | C++ memory model | C# memory model
query | is:issue label:bug login | is:pr label:bug login
query | SELECT name FROM users | SELECT name, email FROM users
query | SELECT * FROM t WHERE name = 'Ada' | SELECT * FROM t WHERE name = 'ada'
query | vitamin A sources | vitamin sources
content | Alice manages Bob | Bob manages Alice
content | turn on the kitchen lights | turn off the kitchen lights
content | enable the nightly backup job | disable the nightly backup job
content | see docs/a.md for the plan | see docs/A.md for the plan
content | mail ada@example.com the report | mail bob@example.com the report
content | | the
name | README.md | readme.md
libraryName | React | React Native
element | Sign in button | Sign up button
query | static rendering | disable static rendering
query | notes about tea | notes not about tea
path | Notes | notes
file_name | my notes | My Notes
issueId | abc | ABC
branch | fix login | fix login page
command | git push origin | git push origin main
script | print( 'a b' ) | print('a  b')
`

func TestLikeness(t *testing.T) {
	for lines, alike := range map[string]bool{rewordings: true, otherQuestions: false} {
		for line := range strings.Lines(strings.TrimSpace(lines)) {
			parts := strings.Split(line, "|")
			arguments := func(i int) ljson.Value {
				return ljson.NewObject(ljson.M(strings.TrimSpace(parts[0]), ljson.NewString(strings.TrimSpace(parts[i]))))
			}
			for _, order := range [][2]int{{1, 2}, {2, 1}} {
				stored := arguments(order[0])
				if r := (Tool{}).Reword(stored, arguments(order[1])); ljson.Equal(r.Arguments, stored) != alike || (r.Refusal == nil) != alike {
					t.Errorf("%s: likeness %.2f, refusal %v", strings.TrimSpace(line), r.Likeness, r.Refusal)
				}
			}
		}
	}
}

func TestNullIsAbsentOnlyInARead(t *testing.T) {
	without, with := ljson.Value(`{"id":1}`), ljson.Value(`{"id":1,"assignee":null}`)
	for _, reads := range []bool{true, false} {
		for _, pair := range [][2]ljson.Value{{without, with}, {with, without}} {
			if r := (Tool{Reads: reads}).Reword(pair[0], pair[1]); ljson.Equal(r.Arguments, pair[0]) != reads {
				t.Errorf("reads: %t, recorded %s: got %s", reads, pair[0], r.Arguments)
			}
		}
	}
}

func FuzzLikeness(f *testing.F) {
	f.Add("weather in Oslo", "- -- İ’s \xff")
	f.Fuzz(func(t *testing.T, a, b string) {
		there, err := Likeness(a, b)
		back, errBack := Likeness(b, a)
		if there != back || (err == nil) != (errBack == nil) {
			t.Errorf("%v (%v) one way, %v (%v) the other", there, err, back, errBack)
		}
	})
}

package hosts

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// dialect is the kind of variables that a host fills in.
type dialect uint8

const (
	noVariables       dialect = iota
	bracedVariables           // ${V} and ${V:-default}
	shellVariables            // those and $V
	editorVariables           // ${env:V}, ${workspaceFolder} and their like
	openCodeVariables         // {env:V} and {file:PATH}
)

func (e *Entry) dialect() dialect {
	if e.isOpenCode() {
		return openCodeVariables
	}
	return e.host.variables
}

var openCodePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{(env|file):[^}]+\}`) })

var variablePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^{}]+\}|\$[A-Za-z_]\w*`) })

// expand fills in the variables in text as the entry's host would. It fails on
// one whose value it cannot know.
func (e *Entry) expand(text string) (string, error) {
	if e.dialect() == noVariables || !strings.ContainsAny(text, "${") {
		return text, nil
	}
	pattern, variable := variablePattern, e.variable
	if e.dialect() == openCodeVariables {
		pattern, variable = openCodePattern, e.openCodeVariable
	}
	var failure error
	expanded := pattern().ReplaceAllStringFunc(text, func(spelled string) string {
		value, err := variable(spelled)
		failure = cmp.Or(failure, err)
		return value
	})
	return expanded, failure
}

func (e *Entry) variable(spelled string) (string, error) {
	name, braced := strings.CutPrefix(strings.TrimSuffix(spelled, "}"), "${")
	switch {
	case !braced:
		// An unset $word is as likely to be part of a password.
		if value, set := e.machine.LookupEnv(spelled[1:]); set && e.host.variables == shellVariables {
			return value, nil
		}
		return spelled, nil
	case e.host.variables == editorVariables:
		return e.editorVariable(name)
	}
	return e.environment(name)
}

// environment looks up NAME or NAME:-DEFAULT.
func (e *Entry) environment(name string) (string, error) {
	name, fallback, optional := strings.Cut(name, ":-")
	value, set := e.machine.LookupEnv(name)
	if !set && !optional {
		return "", fmt.Errorf("needs the variable %s, which is not set; set it", name)
	}
	return cmp.Or(value, fallback), nil
}

func (e *Entry) editorVariable(name string) (string, error) {
	workspace := cmp.Or(e.project, e.machine.Dir)
	switch kind, rest, _ := strings.Cut(name, ":"); kind {
	case "env":
		return e.environment(rest)
	case "userHome":
		return e.machine.Home, nil
	case "workspaceFolder":
		return workspace, nil
	case "workspaceFolderBasename":
		return filepath.Base(workspace), nil
	case "pathSeparator", "/":
		return string(filepath.Separator), nil
	case "file":
		return contents(e.absolute(rest))
	case "input", "config", "command":
		return "", fmt.Errorf("needs ${%s}, which only %s knows; describe the server under servers: in mcpreel.yaml", name, e.host.title)
	}
	// The host leaves any other for the server, as in mcp-remote's --header.
	return "${" + name + "}", nil
}

// openCodeVariable takes a file's path from the folder of the configuration.
func (e *Entry) openCodeVariable(spelled string) (string, error) {
	kind, name, _ := strings.Cut(strings.Trim(spelled, "{}"), ":")
	if kind == "env" {
		return e.environment(name)
	}
	return contents(e.machine.absolute(filepath.Dir(e.path), name))
}

func contents(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("needs a file: %w", err)
	}
	return strings.TrimSpace(string(data)), nil
}

// absolute takes a path in the entry from the home folder or the project's.
func (e *Entry) absolute(path string) string {
	return e.machine.absolute(cmp.Or(e.project, e.machine.Dir), path)
}

// absolute takes a path from dir, or with ~/ from the home folder. A shell
// leaves that alone in --flag=~/path.
func (m Machine) absolute(dir, path string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		return filepath.Join(m.Home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

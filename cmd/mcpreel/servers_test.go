package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const settingsFile = "project/mcpreel.yaml"

func TestServersAddThenRemoveKeepsEveryOtherByte(t *testing.T) {
	const added = "new:\n  command: mcpreel\n  args: [sample-server]\n"
	at := func(indent string) string {
		return indent + strings.ReplaceAll(added[:len(added)-1], "\n", "\n"+indent) + "\n"
	}
	for name, c := range map[string]struct{ before, added, after string }{
		"in the middle": {"# Ours.\nservers: # all\n    old:\n        command: x # why\n# off: {}\n\n        args:\n        - a\n", at("    "), "\n# About rules.\nexact: true\n"},
		"at the end":    {"exact: true\nservers:\n  old: {url: \"http://localhost:1\"}\n", at("  "), ""},
		"none yet":      {"servers:\n", at("  "), "exact: true\n"},
	} {
		for form, save := range map[string]func(string) string{
			"LF":           func(text string) string { return text },
			"BOM and CRLF": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			h := newHostsHome(t)
			h.put(settingsFile, save(c.before+c.after))
			if h.run(0, "servers", "add", "new", "--", "mcpreel", "sample-server"); h.get(settingsFile) != save(c.before+c.added+c.after) {
				t.Errorf("%s, %s: added:\n%s", name, form, h.get(settingsFile))
			}
			if h.run(0, "servers", "remove", "new"); h.get(settingsFile) != save(c.before+c.after) {
				t.Errorf("%s, %s: removed:\n%s", name, form, h.get(settingsFile))
			}
		}
	}
}

func TestServersAddStartsTheSection(t *testing.T) {
	const added = "  \"a: b\":\n    url: \"${WHERE}\"\n    headers: {Authorization: \"Bearer ${KEY}\"}\n"
	for before, want := range map[string]string{
		"# Only a comment":     "# Only a comment\nservers:\n",
		"exact: true":          "exact: true\nservers:\n",
		"servers: {} # none\n": "servers: # none\n",
	} {
		h := newHostsHome(t)
		h.put(settingsFile, before)
		if h.run(0, "servers", "add", "a: b", "--url", "${WHERE}", "--header", "Authorization: Bearer ${KEY}"); h.get(settingsFile) != want+added {
			t.Errorf("%q became:\n%s", before, h.get(settingsFile))
		}
		if listed := h.run(0, "servers", "list"); !strings.Contains(listed, "WHERE is not set") {
			t.Errorf("listed %s", listed)
		}
	}
}

func TestServersRefusesAndLosesNothing(t *testing.T) {
	const plain, secret = "servers:\n  old: {command: x}\n", "hunter2-hunter2-hunter2"
	for _, c := range []struct{ text, args, want string }{
		{plain, "add old -- y", "already"},
		{plain, "remove olt", `did you mean "old"`},
		{plain, "add new", "either"},
		{plain, "add new --url localhost", "http"},
		{plain, "add new --bearer-env T -- y", "does not apply"},
		{plain, "add new -- y ${", "a variable is written"},
		{plain, "add new --env API_KEY=" + secret + " -- y", "holds a secret"},
		{plain, "add new --env API_KEY=${K:-" + secret + "} -- y", "holds a secret"},
		{plain, "add new -- y --token " + secret, "holds a secret"},
		{plain, "add new --url http://localhost:1 --header X-Api-Key:" + secret, "holds a secret"},
		{plain, "add new --url http://me:" + secret + "@localhost:1", "holds a secret"},
		{plain, "add new --url http://localhost:1 --bearer-env " + secret, "not its value"},
		{"servers: {old: {command: x}}\n", "add new -- y", "by hand"},
		{"servers: {old: {command: x}, other: {command: x}}\n", "remove old", "by hand"},
		{"servers:\n  old: &base\n    command: x\n  other: *base\n", "remove old", "by hand"},
		{"servers: [\n", "add new -- y", "not valid YAML"},
	} {
		h := newHostsHome(t)
		h.put(settingsFile, c.text)
		said := h.run(2, strings.Fields("servers "+c.args)...)
		if !strings.Contains(said, c.want) || strings.Contains(said, secret) || h.get(settingsFile) != c.text {
			t.Errorf("%s: said %s and left\n%s", c.args, said, h.get(settingsFile))
		}
	}
}

func TestSkillInstallOverwritesOnlyItsOwnText(t *testing.T) {
	const claude, shared = ".claude/skills/mcpreel/SKILL.md", ".agents/skills/mcpreel/SKILL.md"
	h := newHostsHome(t)
	program, _ := exec.LookPath("mcpreel")
	h.env = append(h.env, "PATH="+filepath.Dir(program)) // with no agent on it
	expect := func(status int, want string, flags ...string) {
		t.Helper()
		if said := h.run(status, append([]string{"skill", "install"}, flags...)...); !strings.Contains(said, want) {
			t.Fatalf("said %s, want %s", said, want)
		}
	}
	expect(2, "name one with --host")
	expect(2, `did you mean "codex"`, "--host", "codx")
	h.put(hostsUserFile("codex"), "")
	h.put(hostsUserFile("gemini"), "")
	expect(0, "Would write "+h.path(shared)+" (Gemini CLI, Codex CLI)", "--dry-run")
	expect(0, "Wrote "+h.path(shared))
	if _, err := os.Stat(h.path(claude)); err == nil {
		t.Error("an agent that is not there got the skill")
	}
	expect(0, "Wrote "+h.path(claude), "--host", "claude-code")
	current := h.get(shared)
	if version := strings.Fields(h.run(0, "--version")); !strings.Contains(current, "For mcpreel "+version[2]) {
		t.Errorf("the skill does not name the version %s", version)
	}
	h.put(shared, strings.ReplaceAll(current, "\n", "\r\n"))
	expect(0, "up to date")

	digest := sha256.Sum256([]byte("Older.\n"))
	h.put(shared, fmt.Sprintf("Older.\n\n<!-- `mcpreel skill install` updates this file, unless it was edited. %x -->\n", digest[:8]))
	if expect(0, "Updated"); h.get(shared) != current {
		t.Errorf("updated to\n%s", h.get(shared))
	}
	for _, edited := range []string{strings.Replace(current, "Oslo", "Rome", 1), current + "Mine.\n", "Mine.\n"} {
		h.put(shared, edited)
		if expect(1, "was edited"); h.get(shared) != edited {
			t.Errorf("overwrote\n%s", edited)
		}
	}
}

// Package hosts finds the servers that MCP hosts are configured with, and puts
// mcpreel in front of one and takes it away again.
package hosts

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
)

// host is where one program keeps its servers.
type host struct {
	name, title string
	// key holds the servers in its files.
	key string
	// user returns its files at user scope. They need not exist.
	user func(m Machine) []string
	// project lists its files below a project's folder.
	project   []string
	variables dialect
	// passesEnvironment is set if a server gets the host's own variables.
	passesEnvironment  bool
	warnsOfUnknownKeys bool
}

var known = []host{
	{name: "claude-desktop", title: "Claude Desktop", key: "mcpServers", user: claudeDesktopFiles},
	{name: "claude-code", title: "Claude Code", key: "mcpServers", user: claudeCodeFiles,
		project: []string{".mcp.json"}, variables: bracedVariables, passesEnvironment: true},
	{name: "cursor", title: "Cursor", key: "mcpServers", user: cursorFiles,
		project: []string{".cursor/mcp.json"}, variables: editorVariables},
	{name: "vscode", title: "VS Code", key: "servers", user: vscodeFiles,
		project: []string{".vscode/mcp.json"}, variables: editorVariables},
	{name: "windsurf", title: "Windsurf", key: "mcpServers", user: windsurfFiles,
		project: []string{".devin/mcp_config.json"}, variables: editorVariables},
	{name: "zed", title: "Zed", key: "context_servers", user: zedFiles,
		project: []string{".zed/settings.json"}},
	{name: "gemini", title: "Gemini CLI", key: "mcpServers", user: geminiFiles,
		project: []string{".gemini/settings.json"}, variables: shellVariables, passesEnvironment: true, warnsOfUnknownKeys: true},
	{name: "codex", title: "Codex CLI", key: "mcp_servers", user: codexFiles,
		project: []string{".codex/config.toml"}},
	{name: "opencode", title: "OpenCode", key: "mcp", user: openCodeFiles,
		project:   []string{".opencode/opencode.json", ".opencode/opencode.jsonc", "opencode.json", "opencode.jsonc"},
		variables: openCodeVariables, passesEnvironment: true},
	{name: "copilot", title: "Copilot CLI", key: "mcpServers", user: copilotFiles,
		project: []string{".github/mcp.json"}, variables: shellVariables, passesEnvironment: true},
}

// unknownHost stands for the reader of a file in no known place.
var unknownHost = host{name: "file", title: "the host", variables: editorVariables}

// Names lists the hosts.
func Names() []string {
	names := make([]string, len(known))
	for i, h := range known {
		names[i] = h.name
	}
	return names
}

// Machine is all that decides where configuration is looked for.
type Machine struct {
	// OS is a GOOS.
	OS string
	// Home is the user's folder, and Dir the working directory.
	Home, Dir string
	LookupEnv func(name string) (string, bool)
}

// ThisMachine describes the running process.
func ThisMachine() (Machine, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Machine{}, fmt.Errorf("hosts keep their configuration in the home folder, and %w; set it", err)
	}
	dir, err := os.Getwd()
	return Machine{runtime.GOOS, home, dir, os.LookupEnv}, err
}

// folder returns the folder in a variable, or else one below the home folder.
func (m Machine) folder(variable string, fallback ...string) string {
	value, _ := m.LookupEnv(variable)
	return cmp.Or(value, filepath.Join(m.Home, filepath.Join(fallback...)))
}

// appData is where desktop applications keep their settings.
func (m Machine) appData() string {
	if m.OS == "darwin" {
		return filepath.Join(m.Home, "Library", "Application Support")
	}
	return m.dotConfig()
}

// dotConfig is appData for the programs that use ~/.config on macOS too.
func (m Machine) dotConfig() string {
	switch m.OS {
	case "windows":
		return m.folder("APPDATA", "AppData", "Roaming")
	case "darwin":
		return filepath.Join(m.Home, ".config")
	}
	return m.folder("XDG_CONFIG_HOME", ".config")
}

// inEach returns file below each folder in dir whose name has the prefix.
func inEach(dir, prefix, file string) []string {
	var files []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			files = append(files, filepath.Join(dir, entry.Name(), file))
		}
	}
	return files
}

func claudeDesktopFiles(m Machine) []string {
	const file = "Claude/claude_desktop_config.json"
	var store []string
	if m.OS == "windows" {
		store = inEach(filepath.Join(m.folder("LOCALAPPDATA", "AppData", "Local"), "Packages"), "Claude_", "LocalCache/Roaming/"+file)
	}
	return append(store, filepath.Join(m.appData(), file))
}

func claudeCodeFiles(m Machine) []string {
	return []string{filepath.Join(m.folder("CLAUDE_CONFIG_DIR"), ".claude.json")}
}

func cursorFiles(m Machine) []string { return []string{filepath.Join(m.Home, ".cursor", "mcp.json")} }

func vscodeFiles(m Machine) []string {
	var files []string
	for _, edition := range []string{"Code", "Code - Insiders"} {
		user := filepath.Join(m.appData(), edition, "User")
		files = append(append(files, filepath.Join(user, "mcp.json")), inEach(filepath.Join(user, "profiles"), "", "mcp.json")...)
	}
	return files
}

// windsurfFiles includes the file of Devin Desktop, which is its newer name.
func windsurfFiles(m Machine) []string {
	return []string{filepath.Join(m.Home, ".codeium", "windsurf", "mcp_config.json"), filepath.Join(m.dotConfig(), "devin", "mcp_config.json")}
}

func zedFiles(m Machine) []string {
	if m.OS == "windows" {
		return []string{filepath.Join(m.dotConfig(), "Zed", "settings.json")}
	}
	return []string{filepath.Join(m.dotConfig(), "zed", "settings.json")}
}

func geminiFiles(m Machine) []string {
	return []string{filepath.Join(m.folder("GEMINI_CLI_HOME"), ".gemini", "settings.json")}
}

func codexFiles(m Machine) []string {
	return []string{filepath.Join(m.folder("CODEX_HOME", ".codex"), "config.toml")}
}

// openCodeFiles are in ~/.config on every system.
func openCodeFiles(m Machine) []string {
	dir := filepath.Join(m.folder("XDG_CONFIG_HOME", ".config"), "opencode")
	files := []string{filepath.Join(dir, "config.json"), filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc")}
	if named, _ := m.LookupEnv("OPENCODE_CONFIG"); named != "" && !slices.Contains(files, named) {
		files = append(files, m.absolute(m.Dir, named))
	}
	return files
}

func copilotFiles(m Machine) []string {
	return []string{filepath.Join(m.folder("COPILOT_HOME", ".copilot"), "mcp-config.json")}
}

// projectDirs returns the working directory and, inside a git repository, the
// folders above it up to the repository's top.
func (m Machine) projectDirs() []string {
	dirs := []string{m.Dir}
	for dir := m.Dir; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dirs
		}
		if dir == filepath.Dir(dir) {
			return dirs[:1]
		}
		dirs = append(dirs, filepath.Dir(dir))
	}
}

// The scopes.
const (
	userScope    = "user"
	projectScope = "project"
	localScope   = "local" // Claude Code's servers for one project, in the user's file
	fileScope    = "file"  // a file in no known place
)

// location is a file that may hold servers.
type location struct {
	host        host
	scope, path string
	// project is the folder that the servers belong to, if any.
	project string
}

func (m Machine) locations(h host) []location {
	var all []location
	for _, path := range h.user(m) {
		all = append(all, location{h, userScope, path, ""})
	}
	for _, dir := range m.projectDirs() {
		for _, file := range h.project {
			path := filepath.Join(dir, file)
			// In the home folder, a project's file is the user's.
			if !slices.ContainsFunc(all, func(l location) bool { return atomicfile.Same(l.path, path) }) {
				all = append(all, location{h, projectScope, path, dir})
			}
		}
	}
	return all
}

// locate tells from its path whose file this is.
func (m Machine) locate(path string) location {
	for _, h := range known {
		for _, l := range m.locations(h) {
			if atomicfile.Same(l.path, path) {
				l.path = path
				return l
			}
		}
		for _, file := range h.project {
			if dir, ok := strings.CutSuffix(path, filepath.FromSlash("/"+file)); ok {
				return location{h, projectScope, path, dir}
			}
		}
	}
	return location{unknownHost, fileScope, path, ""}
}

package hosts

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Agent is a host that reads skills, which are instructions for a kind of task.
type Agent struct {
	Name, Title string
	// Skills is the folder of the user's skills. Several agents may share one.
	Skills string
	// Present says that the agent has settings here, or a program on the PATH.
	Present bool
}

// Agents returns the hosts that read skills. Where it can, each gets the shared
// ~/.agents, since an agent that found a skill in its own folder too would have it twice.
func (m Machine) Agents() []Agent {
	claude, shared := m.folder("CLAUDE_CONFIG_DIR", ".claude"), filepath.Join(m.Home, ".agents")
	places := map[string]struct{ program, settings, skills string }{
		"claude-code": {"claude", claude, claude},
		"codex":       {"codex", filepath.Dir(codexFiles(m)[0]), shared},
		"gemini":      {"gemini", filepath.Dir(geminiFiles(m)[0]), filepath.Join(m.folder("GEMINI_CLI_HOME"), ".agents")},
		"opencode":    {"opencode", filepath.Dir(openCodeFiles(m)[0]), shared},
	}
	var agents []Agent
	for _, h := range known {
		if p, ok := places[h.name]; ok {
			_, noSettings := os.Stat(p.settings)
			_, noProgram := exec.LookPath(p.program)
			agents = append(agents, Agent{h.name, h.title, filepath.Join(p.skills, "skills"), noSettings == nil || noProgram == nil})
		}
	}
	return agents
}

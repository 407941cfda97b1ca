package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/hosts"
	"github.com/mcpreel/mcpreel/internal/verb/skill"
)

func init() { verbs["skill"] = newSkill }

func newSkill() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "skill",
		Short:   "Teach coding agents to use mcpreel",
		GroupID: groupSetup,
		Example: "  mcpreel skill install",
		RunE:    needsSubcommand,
	}
	cmd.AddCommand(newSkillInstall())
	return cmd
}

func newSkillInstall() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Write mcpreel's skill where coding agents read it",
		Long: `Writes a page of instructions for this version of mcpreel, for those of Claude
Code, Codex CLI, Gemini CLI and OpenCode that are present. A file that you have
edited stays as it is, and the exit status is then 1.`,
		Example: "  mcpreel skill install\n  mcpreel skill install --host codex --dry-run",
		Args:    ownArgs(0, 0),
	}
	var o skill.Options
	cmd.Flags().StringVar(&o.Host, "host", "", "only for this `HOST`, present or not: claude-code, codex, gemini, opencode")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "say what would change, and write nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if o.Machine, err = hosts.ThisMachine(); err != nil {
			return err
		}
		outcomes, err := skill.Run(o)
		if err != nil {
			return err
		}
		formats := [...]string{skill.Missing: "Wrote %s.", skill.Outdated: "Updated %s.", skill.Current: "%s is up to date.",
			skill.Edited: "%s was edited, and is left as it is; delete it to get this version's."}
		if o.DryRun {
			formats[skill.Missing], formats[skill.Outdated] = "Would write %s.", "Would update %s."
		}
		var status exitStatus
		for _, outcome := range outcomes {
			subject := fmt.Sprintf("%s (%s)", outcome.Path, strings.Join(outcome.For, ", "))
			if outcome.Err != nil {
				status = exitCouldNotRun
				warn(fmt.Sprintf("cannot write %s: %v", subject, outcome.Err))
			} else if err := sayLines(cmd.OutOrStdout(), fmt.Sprintf(formats[outcome.Found], subject)); err != nil {
				return err
			} else if outcome.Found == skill.Edited {
				status = max(status, exitFindings)
			}
		}
		return exitWith(int(status), nil)
	}
	return cmd
}

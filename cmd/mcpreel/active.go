package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/verb"
)

// This file has what the verbs share that talk to a server by themselves.

// addLiveFlags gives a verb its SERVER, --timeout and the settings of the groups.
func addLiveFlags(cmd *cobra.Command, groups settingsGroup) *verb.Common {
	common, _ := addServerFlags(cmd, groups)
	addTimeoutFlag(cmd, common)
	return common
}

func addTimeoutFlag(cmd *cobra.Command, common *verb.Common) {
	timeout := cmd.Flags().Duration("timeout", client.DefaultTimeout, "wait at most `DURATION` for each answer of the server")
	beforeRun(cmd, func() error {
		if *timeout <= 0 {
			return errors.New("--timeout must be above zero, as in --timeout 10s")
		}
		if cmd.Flags().Changed("timeout") {
			common.Timeout = *timeout
		}
		return nil
	})
}

// addAskedProtocolFlag lets the user fix the revision that the client asks for.
func addAskedProtocolFlag(cmd *cobra.Command, protocol *string) {
	cmd.Flags().StringVar(protocol, "protocol", "", "ask for this `REVISION` (default: the newest that the server speaks)")
	cmd.RegisterFlagCompletionFunc("protocol", cobra.FixedCompletions(revision.All, cobra.ShellCompDirectiveNoFileComp))
	beforeRun(cmd, func() error {
		if *protocol != "" && !slices.Contains(revision.All, *protocol) {
			return fmt.Errorf("--protocol: unknown revision %q; there are %s", *protocol, strings.Join(revision.All, ", "))
		}
		return nil
	})
}

package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/buildinfo"
)

func init() { verbs["sbom"] = newSBOM }

func newSBOM() *cobra.Command {
	return &cobra.Command{
		Use:     "sbom",
		GroupID: groupSetup,
		Short:   "Print this binary's bill of materials as CycloneDX",
		Example: "  mcpreel sbom > mcpreel.cdx.json",
		Args:    ownArgs(0, 0),
		RunE:    func(*cobra.Command, []string) error { return buildinfo.WriteSBOM(os.Stdout) },
	}
}

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/internal/report"
)

// ownOutput is the annotation of a verb whose -o FILE gets something other than its stdout.
const ownOutput = "output"

// withOutput gives -o FILE to cmd and each verb below it that has --format. What
// the verb prints to cmd.OutOrStdout then goes to the file.
func withOutput(cmd *cobra.Command) *cobra.Command {
	for _, sub := range cmd.Commands() {
		withOutput(sub)
	}
	if cmd.Flags().Lookup("format") == nil || cmd.Annotations[ownOutput] != "" {
		return cmd
	}
	if cmd.Flags().Lookup("output") == nil {
		cmd.Flags().StringP("output", "o", "", "write to `FILE` and not to stdout")
	}
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path := outputPath(cmd)
		if path == "" {
			return run(cmd, args)
		}
		if err := checkOutput(cmd, args, path); err != nil {
			return fmt.Errorf("-o %s: %w", path, err)
		}
		stdout, printed := cmd.OutOrStdout(), new(bytes.Buffer)
		cmd.SetOut(printed)
		err := run(cmd, args)
		if status := exitStatus(0); err == nil || errors.As(err, &status) {
			failure := writeOutput(path, func(w io.Writer) error { _, err := w.Write(printed.Bytes()); return err })
			if failure == nil {
				return err
			}
			err = failure
		}
		// A verb that could not run leaves the file alone, and a call is not made for nothing.
		printed.WriteTo(stdout)
		return err
	}
	return cmd
}

// outputPath returns the file that takes the place of stdout, or "".
func outputPath(cmd *cobra.Command) (path string) {
	flag := cmd.Flags().Lookup("output")
	_, reports := flag.Value.(pflag.SliceValue)
	for _, value := range flagValues(flag) {
		if value != "-" && !(reports && namesFormat(value)) {
			path = value
		}
	}
	return path
}

// namesFormat tells a report's FORMAT=FILE, be it misspelled, from a plain FILE.
func namesFormat(output string) bool {
	name, _, found := strings.Cut(output, "=")
	return found && !strings.ContainsAny(name, `./\`)
}

func flagValues(flag *pflag.Flag) []string {
	if list, repeats := flag.Value.(pflag.SliceValue); repeats {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

// checkOutput refuses to write over a cassette, or over a file that the command
// line names for something else.
func checkOutput(cmd *cobra.Command, args []string, path string) error {
	format := cmd.Flags().Lookup("format")
	formats := report.Formats()
	if choice, ok := format.Value.(*choiceFlag); ok {
		formats = choice.choices
	}
	if likely := strings.TrimPrefix(filepath.Ext(path), "."); !format.Changed && likely != format.DefValue && slices.Contains(formats, likely) {
		warn(fmt.Sprintf("%s gets the format %s; for %s, add --format %[3]s", path, format.DefValue, likely))
	} else if !format.Changed && slices.Contains(formats, path) {
		warn(fmt.Sprintf("-o names a file, so this writes ./%s; to choose the format, use --format %[1]s", path))
	}
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return errors.New("that is a folder; name a file in it")
	case err == nil && !info.Mode().IsRegular():
		return nil
	case holdsCassette(path):
		return errors.New("that is a cassette, which would be overwritten; name another file")
	}
	used := slices.Clone(args)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		for _, value := range flagValues(flag) {
			switch file, read := strings.CutPrefix(value, "@"); {
			case flag.Name == "output":
				if _, file, _ = strings.Cut(value, "="); value != path {
					used = append(used, file)
				}
			case read, strings.HasPrefix(placeholder, "FILE"), placeholder == "CASSETTE":
				used = append(used, file)
			}
		}
	})
	if i := slices.IndexFunc(used, func(other string) bool { return atomicfile.Same(path, other) }); i >= 0 {
		return fmt.Errorf("this command already uses %s; name another file", used[i])
	}
	return nil
}

// holdsCassette is false for a catalog file, which show --catalog may have written.
func holdsCassette(path string) bool {
	if reel.Holding(path) != "" {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, _ := textfile.Read(path)
	root, _ := ljson.Parse(text)
	return root.Get("mcpreel").Exists()
}

// writeOutput replaces a file that a flag names, and makes its folder. A device
// or a pipe, such as /dev/stdout, is written to instead.
func writeOutput(path string, fill func(io.Writer) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot write %s: %w", path, err)
		}
	}()
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/")) {
		stream, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		defer stream.Close()
		return fill(stream)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Stream(path, "", 0o666, fill)
}

package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/verb/model"
	"github.com/mcpreel/mcpreel/internal/verb/replay"
	"github.com/mcpreel/mcpreel/proxy"
)

func init() { verbs["model"] = newModel }

func newModel() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "model CASSETTE --listen ADDR [--url URL] [flags]",
		GroupID: groupAgent,
		Short:   "Replay or record a model provider's HTTP API",
		Long: `Model stands in for OpenAI, Anthropic, Gemini or a provider with the API of one of
them. Give its address to the provider's SDK as the base URL. No key is stored,
and a replay needs none.

The variable MCPREEL_MODEL_MODE, or else MCPREEL_MODE, says what it does:

  replay   serve the cassette, and never reach the provider (the default)
  record   record the provider, in the place of what the cassette had of it
  learn    record the unchanged agent, and store rules for what differs
  missing  serve the cassette, and record what it lacks`,
		Example: `  MCPREEL_MODE=record mcpreel model agent.reel --listen 8080 --url https://api.openai.com
  mcpreel model agent.reel --listen 8080 --session search --strict`,
		Args: ownArgs(1, 1),
	}
	o, listen, settings := model.Options{Common: newCommon()}, addListenFlags(cmd), addSettingsFlags(cmd, settingsRules|settingsRecord|settingsReplay)
	addCallsFlags(cmd, &o.Calls)
	flags := cmd.Flags()
	flags.Lookup("calls").Usage = "append each miss, and a line at the end, to the call log `FILE`"
	flags.Lookup("server-name").Usage = "the `NAME` in the call log (default: that of the cassette)"
	flags.StringVar(&o.URL, "url", "", "when recording, the provider is at `URL`")
	flags.StringVar(&o.CAFile, "ca-file", "", "also trust the certificates in the PEM `FILE`")
	flags.StringVar(&o.Model.Session, "session", "", "use only the session of this `NAME`")
	flags.StringVar(&o.Report, "report", "", "append each miss to `FILE`, as one finding in JSON per line")
	flags.BoolVar(&o.Strict, "strict", false, "also report recorded requests that were never made, and exit 1 on those or on a miss")
	flags.BoolVar(&o.Model.Timing, "timing", false, "when recording, store clock times and durations")
	untilStdin := flags.Bool("until-stdin-closes", false, "end when stdin closes, as on SIGINT or SIGTERM")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if cmd.ArgsLenAtDash() >= 0 {
			return errors.New("model starts no command; leave out -- and what follows, and give the provider as --url URL")
		}
		if !listen.given() {
			return errors.New("a provider's SDK speaks HTTP; add --listen 0 for any free port")
		}
		if o.Model.Mode, err = proxy.ModelModeFromEnv(); err != nil {
			return err
		}
		if _, o.Model.Normalizer, err = settings.load(args[0]); err != nil {
			return err
		}
		if *untilStdin {
			o.Until = os.Stdin
		}
		o.Model.Path, o.Clients, o.Model.RecordHint = args[0], listen.clients(), "record it with MCPREEL_MODE=record"
		if os.Getenv("MCPREEL_MODEL_MODE") != "" {
			o.Model.RecordHint = "record it with MCPREEL_MODEL_MODE=record"
		}
		return settle(o.Common, replay.WithRecordHint(exitWith(model.Run(cmd.Context(), o)), args[0], o.Model.RecordHint))
	}
	return cmd
}

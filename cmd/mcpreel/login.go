package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpreel/mcpreel/internal/hosts"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
	"github.com/mcpreel/mcpreel/internal/transport/oauth"
)

func init() { verbs["login"] = newLogin }

type loginFlags struct {
	options                  oauth.Options
	secretEnv, caFile        string
	idpSecretEnv, idTokenEnv string
	noBrowser, check         bool
	timeout                  time.Duration
	report                   *reportFlags
}

func newLogin() *cobra.Command {
	var f loginFlags
	cmd := &cobra.Command{
		Use:     "login URL",
		Short:   "Log in to a remote server with OAuth",
		GroupID: groupSetup,
		Long: `Log in to the MCP server at URL with OAuth 2.1. Every verb then sends the token
to that server, and renews it when it expires.

Tokens are kept in mcpreel/tokens.json under the user's config folder, or in the
file that MCPREEL_TOKEN_FILE names.`,
		Example: `  mcpreel login https://mcp.example.com/mcp
  mcpreel login https://mcp.example.com/mcp --client-credentials --client-id ci --client-secret-env CI_SECRET
  mcpreel login https://mcp.example.com/mcp --client-id app --idp https://sso.example.com --idp-client-id desk
  mcpreel login https://mcp.example.com/mcp --check`,
		Args: ownArgs(0, 1),
	}
	namedURL := addNamedURLFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := namedURL(args)
		if err != nil {
			return err
		}
		f.caFile = cmp.Or(f.caFile, server.CAFile)
		if name, _ := cmd.Flags().GetString("server"); name != "" && !f.check {
			if err := f.useClientOf(name, server.URL); err != nil {
				return err
			}
		}
		return f.run(cmd, server.URL)
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.noBrowser, "no-browser", false, "print the address to visit on stdout, and open no browser")
	flags.StringVar(&f.options.ClientID, "client-id", "", "use the pre-registered client `ID`, or the client metadata document at that https URL")
	flags.StringVar(&f.secretEnv, "client-secret-env", "", "the client's secret is the value of the variable `NAME`")
	flags.BoolVar(&f.options.ClientCredentials, "client-credentials", false, "log in as the client itself, with no user or browser")
	flags.StringVar(&f.options.IdP.Issuer, "idp", "", "log in through your organization's identity provider, whose issuer is `URL`")
	flags.StringVar(&f.options.IdP.ClientID, "idp-client-id", "", "the client's `ID` at the identity provider")
	flags.StringVar(&f.idpSecretEnv, "idp-client-secret-env", "", "the client's secret at the identity provider is the value of the variable `NAME`")
	flags.StringVar(&f.idTokenEnv, "id-token-env", "", "with --idp, use the ID token in the variable `NAME`, and no browser")
	flags.StringArrayVar(&f.options.Scopes, "scope", nil, "ask for `SCOPE`, not for those that the server suggests (repeatable)")
	flags.StringVar(&f.options.Issuer, "issuer", "", "use only the authorization server at `URL`")
	flags.StringVar(&f.options.RedirectURI, "redirect-uri", "", "the client's registered loopback `URL` (default: a free port)")
	flags.BoolVar(&f.options.AssumePKCE, "assume-pkce", false, "go on if the authorization server's metadata says nothing of PKCE, as Microsoft Entra's")
	flags.StringVar(&f.caFile, "ca-file", "", "also trust the certificates in the PEM `FILE`")
	flags.DurationVar(&f.timeout, "timeout", 5*time.Minute, "give up after `DURATION`")
	flags.BoolVar(&f.check, "check", false, "do not log in: report the server's flows and what is wrong in its metadata")
	f.report = addReportFlags(cmd)
	return cmd
}

// useClientOf takes from a host's entry for the server what no flag has given.
func (f *loginFlags) useClientOf(name, serverURL string) error {
	found, err := scanHosts(hosts.Where{})
	if err != nil {
		return nil // the name is a profile's
	}
	entry, err := found.Find(name)
	if err != nil {
		return nil
	}
	if server, _ := entry.Server(); server.URL != serverURL {
		return nil
	}
	o := &f.options
	if o.ClientID != "" { // the entry's secret and address belong to its own client
		return nil
	}
	client, err := entry.Client()
	if err != nil {
		return fmt.Errorf("%w, or give --client-id and --client-secret-env", err)
	}
	if o.IdP.Issuer != "" { // the browser goes to another client, at the identity provider
		client.RedirectURI, client.Credentials = "", false
	}
	o.ClientID, o.ClientSecret, o.RedirectURI = client.ID, client.Secret, cmp.Or(o.RedirectURI, client.RedirectURI)
	o.ClientCredentials = o.ClientCredentials || client.Credentials
	if len(o.Scopes) == 0 {
		o.Scopes = client.Scopes
	}
	if client.ID != "" {
		warn(fmt.Sprintf("using the client %q of %s", client.ID, entry.Place()))
	}
	if client.ID != "" && o.RedirectURI == "" && !o.ClientCredentials && f.idTokenEnv == "" {
		warn("if the sign-in page refuses the redirect, give the client's registered loopback address with --redirect-uri")
	}
	return nil
}

// repeatable returns the flags that another login to the server would need.
func repeatable(cmd *cobra.Command) (args []string) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch value := flag.Value.String(); flag.Name {
		case "server", "client-id", "client-secret-env", "issuer", "redirect-uri", "ca-file",
			"idp", "idp-client-id", "idp-client-secret-env", "id-token-env":
			args = append(args, "--"+flag.Name, value)
		case "client-credentials", "assume-pkce":
			if value == "true" {
				args = append(args, "--"+flag.Name)
			}
		}
	})
	return args
}

func (f *loginFlags) run(cmd *cobra.Command, serverURL string) error {
	if err := f.validate(cmd); err != nil {
		return err
	}
	transport, err := httpclient.NewTransport(f.caFile)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, f.timeout,
		fmt.Errorf("the login was not done within %s; try again, or raise --timeout", f.timeout))
	defer cancel()
	if !f.check {
		f.options.Flags = repeatable(cmd)
		return f.login(ctx, transport, serverURL)
	}
	findings, err := oauth.Check(ctx, transport, serverURL, f.options.IdP.Issuer)
	if err != nil {
		return err
	}
	return f.report.print(report.Report{Findings: findings})
}

func (f *loginFlags) validate(cmd *cobra.Command) error {
	for _, name := range []string{"format", "output", "fail-on", "baseline", "update-baseline"} {
		if !f.check && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s is for a report; add --check, or leave it out", name)
		}
	}
	if err := cmp.Or(
		readSecret(&f.options.ClientSecret, "client-secret-env", f.secretEnv),
		readSecret(&f.options.IdP.ClientSecret, "idp-client-secret-env", f.idpSecretEnv),
		readSecret(&f.options.IdP.IDToken, "id-token-env", f.idTokenEnv),
	); err != nil {
		return err
	}
	switch o := f.options; {
	case f.timeout <= 0:
		return errors.New("--timeout must be above zero, as in --timeout 10m")
	case o.IdP.Issuer == "" && o.IdP != oauth.IdP{}:
		return errors.New("--idp-client-id, --idp-client-secret-env and --id-token-env need --idp URL")
	case o.IdP.Issuer != "" && o.ClientCredentials:
		return errors.New("--idp logs in as a user, and --client-credentials as none; leave one out")
	case o.IdP.Issuer != "" && !f.check && (o.ClientID == "" || o.IdP.ClientID == ""):
		return errors.New("--idp needs --idp-client-id ID, the client at the identity provider, and --client-id ID, the client at the server's issuer")
	case o.ClientCredentials && (o.ClientID == "" || o.ClientSecret == ""):
		return errors.New("--client-credentials needs --client-id ID and --client-secret-env NAME")
	case o.ClientSecret != "" && o.ClientID == "":
		return errors.New("--client-secret-env needs --client-id ID")
	}
	return nil
}

// readSecret sets secret to the value of the variable that a flag names, if it names one.
func readSecret(secret *string, flag, variable string) error {
	if variable == "" {
		return nil
	}
	if *secret = strings.TrimSpace(os.Getenv(variable)); *secret == "" {
		return fmt.Errorf("the variable that --%s names is empty or not set; give its name, not its value", flag)
	}
	return nil
}

func (f *loginFlags) login(ctx context.Context, transport http.RoundTripper, serverURL string) error {
	f.options.Show = f.show
	result, err := oauth.Login(ctx, transport, serverURL, f.options)
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, term.SafeLine(fmt.Sprintf("Logged in to %s; the tokens are in %s", result.Resource, result.Store)))
	if result.Lapses {
		warn("the server gave no refresh token, so this login ends when its token expires")
	}
	return nil
}

func (f *loginFlags) show(address string) {
	if f.noBrowser {
		fmt.Fprintln(os.Stderr, "Open this address in a browser on this machine:")
		fmt.Println(term.SafeLine(address))
		return
	}
	fmt.Fprintf(os.Stderr, "Opening a browser. If none appears, open this address:\n%s\n", term.SafeLine(address))
	if err := oauth.OpenBrowser(address); err != nil {
		warn("cannot start a browser: " + err.Error())
	}
}

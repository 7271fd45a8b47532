package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// mcpFlags are errand's own browser flags and those of Playwright MCP.
type mcpFlags struct {
	browserFlags
	only, caps, allowedHosts, initScripts                           []string
	allowedOrigins, blockedOrigins                                  []string
	browser, executable, userDataDir, cdpEndpoint, outputDir, host  string
	viewport, userAgent, images, consoleLevel                       string
	isolated, shared, ignoreHTTPSErrors, noSandbox, noServiceWorker bool
	anyFile, boxes, mobile, ignoreRoots, procedures                 bool
	port                                                            uint16
	idle, navigationTime                                            uint32

	warn func(line string)
}

// foreignFlag is a flag that errand knows but doesn't act on.
type foreignFlag struct {
	name string // with = if it takes a value
	// harmless is a value that asks for what errand does anyway.
	harmless string
	// note is said of a flag that is ignored, and refusal of one that must not be. With neither, there is nothing to do.
	note, refusal string
}

var foreignFlags = []foreignFlag{
	{name: "sandbox"}, {name: "no-webmcp"}, {name: "yes"}, {name: "allow="},
	{name: "timeout-action=", note: "an action waits for what it starts, and says what is still pending"},
	{name: "timeout-settle=", note: "an action waits for what it starts, and says what is still pending"},
	{name: "cdp-timeout=", note: "a browser gets 40 s to answer"},
	{name: "codegen=", harmless: "none", note: "results hold no code"},
	{name: "file-paths=", harmless: "absolute", note: "paths are always absolute"},
	{name: "snapshot-mode=", harmless: "incremental", note: "an action returns what it changed"},
	{name: "output-max-size=", note: "errand deletes no output"},
	{name: "background", note: "a tab is brought to the front when it is selected"},
	{name: "no-tab-group", note: "the extension arranges its tabs itself"},
	{name: "session-name=", note: "the extension arranges its tabs itself"},
	{name: "session-color=", note: "the extension arranges its tabs itself"},
	{name: "redact-url-params=", refusal: "their values would not be hidden from the model; errand hides those stored with `errand secret`"},
	{name: "test-id-attribute=", harmless: "data-testid", refusal: `use CSS selectors such as [data-qa="save"]`},
	{name: "config=", refusal: "pass its settings as flags, or put them under [browser] in config.toml"},
	{name: "profile-dir-name=", refusal: "use --profile or --user-data-dir"},
	{name: "endpoint=", refusal: "use --cdp-endpoint"},
	{name: "cdp-header=", refusal: "put the credentials in the address of --cdp-endpoint"},
	{name: "init-page=", refusal: "errand runs no Playwright code; --init-script runs JavaScript in each page"},
	{name: "secrets=", refusal: "its values would not be hidden from the model; store them with `errand secret`, or set ERRAND_SECRET_ variables"},
	{name: "save-session", refusal: "the MCP host has the record of the calls"},
	{name: "save-trace", refusal: "the MCP host has the record of the calls"},
	{name: "save-video=", refusal: "take screenshots instead"},
}

func (f *mcpFlags) register(cmd *cobra.Command) {
	f.browserFlags.register(cmd.Flags())
	set := cmd.Flags()
	set.StringSliceVar(&f.only, "only", nil, "visit only `HOST` (repeatable)")
	set.StringArrayVar(&f.allowedOrigins, "allowed-origins", nil, "allow requests only to these `ORIGINS`, separated by semicolons")
	set.StringArrayVar(&f.blockedOrigins, "blocked-origins", nil, "never request these `ORIGINS`")
	set.BoolVar(&f.anyFile, "allow-unrestricted-file-access", false, "upload, open and write files anywhere")
	set.BoolVar(&f.ignoreRoots, "ignore-roots", false, "never ask the client for its roots; files are in the working directory")
	set.StringVar(&f.outputDir, "output-dir", "", "save downloads and unnamed files in `DIR`")

	set.StringVar(&f.browser, "browser", "", "use the browser `NAME`: chrome, chromium, msedge or brave")
	set.StringVar(&f.executable, "executable-path", "", "use the browser at `PATH`")
	set.StringVar(&f.userDataDir, "user-data-dir", "", "keep the profile in `DIR`")
	set.StringVar(&f.cdpEndpoint, "cdp-endpoint", "", "the same as --cdp `URL`")
	set.BoolVar(&f.isolated, "isolated", false, "begin with no cookies, and keep none")
	set.BoolVar(&f.noSandbox, "no-sandbox", false, "run the browser without its sandbox")

	set.StringVar(&f.viewport, "viewport-size", "", "the `SIZE` of the viewport, like 1280x720")
	set.BoolVar(&f.mobile, "mobile", false, "emulate a phone")
	set.StringVar(&f.userAgent, "user-agent", "", "send `TEXT` as the user agent")
	set.BoolVar(&f.ignoreHTTPSErrors, "ignore-https-errors", false, "accept any certificate")
	set.BoolVar(&f.noServiceWorker, "block-service-workers", false, "keep pages from registering service workers")
	set.StringArrayVar(&f.initScripts, "init-script", nil, "run the JavaScript `FILE` ahead of each page's own (repeatable)")

	set.StringSliceVar(&f.caps, "caps", nil, "offer more `TOOLS`: vision or all")
	set.BoolVar(&f.procedures, "procedures", false, "also list each saved procedure as a tool, procedure_NAME")
	set.StringVar(&f.images, "image-responses", "allow", "the `MODE` for pictures in results: allow, omit or only")
	set.StringVar(&f.consoleLevel, "console-level", "", "the default `LEVEL` of browser_console_messages")
	set.BoolVar(&f.boxes, "snapshot-boxes", false, "show boxes in browser_snapshot")
	set.Uint32Var(&f.navigationTime, "timeout-navigation", 0, "give up opening a page after `MS`")
	set.Uint32Var(&f.idle, "idle-timeout", 0, "close a client's tabs after `MS` without a call; 0 is never (default: an hour if headless or over HTTP)")

	set.Uint16Var(&f.port, "port", 0, "serve streamable HTTP on `PORT` instead of stdio; 0 picks one")
	set.StringVar(&f.host, "host", "", "listen on `ADDRESS` instead of 127.0.0.1")
	set.StringSliceVar(&f.allowedHosts, "allowed-hosts", nil, "more host `NAMES` that clients may use to reach the server, or * for any")
	set.BoolVar(&f.shared, "shared-browser-context", false, "let HTTP clients share cookies; each still has its own tabs")

	for _, foreign := range foreignFlags {
		name, takesValue := strings.CutSuffix(foreign.name, "=")
		if takesValue {
			set.String(name, "", "")
		} else {
			set.Bool(name, false, "")
		}
		set.Lookup(name).Hidden = true
	}
}

func (f *mcpFlags) given(name string) bool { return f.set.Changed(name) }

// readRest takes what a Playwright MCP set-up says other than by flags: its variables, and lists parted by spaces.
func (f *mcpFlags) readRest(getenv func(string) string, args []string) (err error) {
	set := f.set
	listed := f.given("init-script") != f.given("allowed-hosts")
	set.VisitAll(func(flag *pflag.Flag) {
		variable := "PLAYWRIGHT_MCP_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := getenv(variable); value != "" && !flag.Changed && err == nil {
			if err = set.Set(flag.Name, value); err != nil {
				err = fmt.Errorf("%s: %w", variable, err)
			}
		}
	})
	if err == nil {
		err = f.judgeForeign()
	}
	switch {
	case err != nil || len(args) == 0:
	case f.given("grant-permissions") && !f.given("init-script") && !f.given("allowed-hosts"):
		f.access.permissions += " " + strings.Join(args, " ")
	case !listed:
		err = fmt.Errorf("%.60q is not a flag of errand mcp; see `errand mcp --help`", args[0])
	case f.given("init-script"):
		f.initScripts = append(f.initScripts, args...)
	default:
		f.allowedHosts = append(f.allowedHosts, args...)
	}
	return err
}

func (f *mcpFlags) judgeForeign() error {
	for _, foreign := range foreignFlags {
		flag := f.set.Lookup(strings.TrimSuffix(foreign.name, "="))
		switch value := flag.Value.String(); {
		case value == flag.DefValue || value == foreign.harmless:
		case foreign.refusal != "":
			return fmt.Errorf("--%s is not supported: %s", flag.Name, foreign.refusal)
		case foreign.note != "":
			f.warn(fmt.Sprintf("--%s has no effect: %s", flag.Name, foreign.note))
		}
	}
	return nil
}

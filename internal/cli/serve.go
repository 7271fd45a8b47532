package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/browser/relay"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/daemon"
	"github.com/errand/errand/internal/server"
)

const (
	// sessionIdle is how long a daemon on demand keeps a session that gets no command.
	sessionIdle = 30 * time.Minute
	// daemonLinger is how long it keeps its browser warm after the last session.
	daemonLinger = time.Minute
)

func (a *app) serveCommand() *cobra.Command {
	var onDemand bool
	var options server.Options
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the daemon: the console, the HTTP API and the fleet", Args: cobra.NoArgs,
		Long: "Run the daemon until it is stopped, and print the address of its console.\n" +
			"`errand browser` and the extension don't need this: they start their own daemon, which exits when it is idle.",
		Example: "  errand serve\n  ERRAND_TOKEN=… errand serve --listen 0.0.0.0:8080 --allowed-hosts errand.example.com",
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			var web *server.Server
			life := daemon.Options{Home: cfg.Home, Build: daemon.ThisBuild(version())}
			var idle time.Duration
			if onDemand {
				if idle, err = idleTime(); err != nil {
					return err
				}
				life.Linger, options.Listen = min(idle, daemonLinger), "127.0.0.1:0"
			} else {
				life.Ready = func(daemon.Status) { a.announce(cfg, web.Endpoint()) }
			}
			d := daemon.NewServer(life)
			options.Config, options.Version, options.Hold = cfg, version(), d.Hold
			options.Origins, cfg.StartDaemon = relay.Origins(cfg.Home), nil
			if web, err = server.New(options); err != nil {
				return err
			}
			closeQueue := a.serveFleet(cmd.Context(), d, web, cfg, onDemand)
			defer closeQueue()
			d.OnStart(web.Start)
			serveBridge(d, web, cfg.Home)
			d.OnStop(web.Close)
			daemon.ServeBrowsers(d, idle)
			return d.Run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&options.Listen, "listen", "", "serve the console and the API at `ADDRESS` (default "+server.DefaultAddress+", or a free port if that is taken)")
	cmd.Flags().StringSliceVar(&options.Hosts, "allowed-hosts", nil, "more host `NAMES` that clients may use to reach the server, besides localhost")
	cmd.Flags().BoolVar(&onDemand, "on-demand", false, "exit when idle, and make way for a newer errand")
	_ = cmd.Flags().MarkHidden("on-demand")
	cmd.AddCommand(a.serveStatusCommand(), a.serveStopCommand(), a.serveLinkCommand())
	return cmd
}

// announce keeps the token out of logs: only a terminal is shown the link that holds it.
func (a *app) announce(cfg *config.Config, endpoint config.Endpoint) {
	how := "`errand serve link` prints a link that opens the console"
	if isTerminal(a.Err) && cfg.Getenv("ERRAND_TOKEN") == "" {
		how = "open the console at " + endpoint.Link()
	}
	fmt.Fprintf(a.Err, "errand: listening on %s; %s\n", endpoint.URL, how)
}

func (a *app) serveLinkCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "link", Short: "Print the link that opens the running daemon's console, token included", Args: cobra.NoArgs,
		Example: "  errand serve link\n  errand serve link --json | jq -r .token",
		RunE: func(cmd *cobra.Command, _ []string) error {
			endpoint, err := daemonEndpoint(cmd, "start one with `errand serve`")
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(map[string]string{"url": endpoint.URL, "token": endpoint.Token, "link": endpoint.Link()})
			}
			fmt.Fprintln(a.Out, endpoint.Link())
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the address and the token as JSON")
	return cmd
}

func idleTime() (time.Duration, error) {
	text := os.Getenv("ERRAND_IDLE")
	if text == "" {
		return sessionIdle, nil
	}
	idle, err := time.ParseDuration(text)
	if err != nil || idle < 100*time.Millisecond {
		return 0, fmt.Errorf("ERRAND_IDLE is %.40q: write a length of time like 10m, of at least 100ms", text)
	}
	return idle, nil
}

// dialDaemon doesn't read config.toml, so that a daemon can be stopped whatever that holds.
func dialDaemon(cmd *cobra.Command) (*daemon.Client, error) {
	home, err := config.FindHome(os.Getenv)
	if err != nil {
		return nil, err
	}
	return daemon.Dial(cmd.Context(), home)
}

// daemonEndpoint gives the address and the token of the running daemon's API. The advice is for when none runs.
func daemonEndpoint(cmd *cobra.Command, advice string) (config.Endpoint, error) {
	client, err := dialDaemon(cmd)
	if err != nil {
		return config.Endpoint{}, &exitError{status: exitFailed, err: fmt.Errorf("%w: %s", err, advice)}
	}
	defer client.Close()
	home, _ := config.FindHome(os.Getenv) // it has just been found
	endpoint, err := home.Endpoint()
	if err != nil {
		return endpoint, &exitError{status: exitFailed, err: err}
	}
	return endpoint, nil
}

func (a *app) serveStatusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "status", Short: "Say whether a daemon runs (exit status 1 if not), and list its sessions", Example: "  errand serve status --json", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := dialDaemon(cmd)
			if errors.Is(err, daemon.ErrNotRunning) && asJSON {
				return errors.Join(&exitError{status: exitFailed}, a.printJSON(map[string]bool{"running": false}))
			} else if err != nil {
				return &exitError{status: exitFailed, err: err}
			}
			defer client.Close()
			sessions, err := client.Sessions(cmd.Context())
			if err != nil {
				return &exitError{status: exitFailed, err: err}
			}
			status := client.Status
			if asJSON {
				return a.printJSON(struct {
					Running bool `json:"running"`
					daemon.Status
					Sessions []daemon.SessionInfo `json:"sessions"`
				}{true, status, sessions})
			}
			how := "by hand"
			if status.OnDemand {
				how = "on demand"
			}
			fmt.Fprintf(a.Out, "process %d, errand %s, started %s %v ago, at %s\n%s\n",
				status.PID, status.Build.Version, how, time.Since(status.Started).Round(time.Second), status.Socket, describeSessions(sessions))
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) serveStopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "Stop the daemon and its browsers", Example: "  errand serve stop", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := dialDaemon(cmd)
			if errors.Is(err, daemon.ErrNotRunning) {
				fmt.Fprintln(a.Out, err)
				return nil
			} else if err == nil {
				err = client.Stop(cmd.Context(), false)
			}
			if err != nil {
				return &exitError{status: exitFailed, err: err}
			}
			fmt.Fprintln(a.Out, "stopped")
			return nil
		},
	}
}

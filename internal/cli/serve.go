package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/daemon"
)

const (
	// sessionIdle is how long a daemon on demand keeps a session that gets no command.
	sessionIdle = 30 * time.Minute
	// daemonLinger is how long it keeps its browser warm after the last session.
	daemonLinger = time.Minute
)

func (a *app) serveCommand() *cobra.Command {
	var onDemand bool
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the daemon, which keeps browsers warm", Args: cobra.NoArgs,
		Long: "Run the daemon until it is stopped. `errand browser` needs no such step: it starts one that exits when idle.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			options := daemon.Options{Home: cfg.Home, Build: daemon.ThisBuild(version())}
			var idle time.Duration
			if onDemand {
				if idle, err = idleTime(); err != nil {
					return err
				}
				options.Linger = min(idle, daemonLinger)
			} else {
				options.Ready = func(status daemon.Status) {
					fmt.Fprintf(a.Err, "errand: the daemon is listening on %s\n", status.Socket)
				}
			}
			server := daemon.NewServer(options)
			daemon.ServeBrowsers(server, idle)
			return server.Run(cmd.Context())
		},
	}
	cmd.Flags().BoolVar(&onDemand, "on-demand", false, "exit when idle, and make way for a newer errand")
	_ = cmd.Flags().MarkHidden("on-demand")
	cmd.AddCommand(a.serveStatusCommand(), a.serveStopCommand())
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

func (a *app) serveStatusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "status", Short: "Say whether a daemon runs (exit status 1 if not), and list its sessions", Args: cobra.NoArgs,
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
		Use: "stop", Short: "Stop the daemon and its browsers", Args: cobra.NoArgs,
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

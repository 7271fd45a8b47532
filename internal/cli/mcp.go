package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/mcpserver"
)

func (a *app) mcpCommand() *cobra.Command {
	var flags mcpFlags
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve the browser tools over MCP", Args: cobra.ArbitraryArgs,
		Long:    "Serve the browser tools over MCP, on stdio or, with --port, on streamable HTTP.\nThe tools and the common flags are those of Playwright MCP.",
		Example: "  errand mcp --headless\n  errand mcp --profile work --only example.com\n  errand mcp --headless --port 8931",
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			flags.warn = func(line string) { fmt.Fprintln(a.Err, "errand:", line) }
			options, err := flags.options(cfg, args)
			if err != nil {
				return err
			}
			if flags.given("port") {
				return a.serveMCPOverHTTP(cmd.Context(), cfg, &flags, options)
			}
			if isTerminal(a.In) {
				flags.warn("waiting for an MCP client on standard input; Ctrl-C ends it")
			}
			if err := mcpserver.ServeStdio(cmd.Context(), a.In, a.Out, options); err != nil {
				return &exitError{status: exitFailed, err: err}
			}
			return cmd.Context().Err()
		},
	}
	flags.register(cmd)
	cmd.AddCommand(&cobra.Command{
		Use: "token", Short: "Print the token that clients send over HTTP", Args: cobra.NoArgs,
		Example: "  errand mcp token",
		RunE: func(*cobra.Command, []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			token, err := cfg.Token("mcp")
			if err == nil {
				fmt.Fprintln(a.Out, token)
			}
			return err
		},
	})
	return cmd
}

func (a *app) serveMCPOverHTTP(ctx context.Context, cfg *config.Config, flags *mcpFlags, options mcpserver.Options) error {
	token, err := cfg.Token("mcp")
	if err != nil {
		return err
	}
	host := strings.Trim(cmp.Or(flags.host, "127.0.0.1"), "[]")
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(int(flags.port))))
	if err != nil {
		return fmt.Errorf("%w: choose another --port or --host", err)
	}
	address := listener.Addr().(*net.TCPAddr)
	if !address.IP.IsLoopback() {
		flags.warn("other machines can reach this server, and the token travels unencrypted: put TLS in front of it")
	}
	fmt.Fprintf(a.Err, "Listening on http://%s%s\nSend the header `Authorization: Bearer TOKEN`; `errand mcp token` prints the token.\n",
		net.JoinHostPort(host, strconv.Itoa(address.Port)), mcpserver.Path)
	err = mcpserver.ServeHTTP(ctx, listener, mcpserver.Access{Token: token, Hosts: append(flags.allowedHosts, host)}, options)
	if err != nil {
		return &exitError{status: exitFailed, err: err}
	}
	return ctx.Err()
}

package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/gateway"
	"github.com/errand/errand/internal/gateway/ledger"
)

func (a *app) gatewayCommand() *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:     "gateway",
		Short:   "Serve your models to a team through an OpenAI-compatible API, with keys and quotas",
		Example: "  errand gateway keys add ada\n  errand gateway --listen 127.0.0.1:8787",
		Args:    cobra.NoArgs,
		RunE: a.withLedger(func(ctx context.Context, cfg *config.Config, book *ledger.Ledger, _ []string) error {
			cfg.Gateway.Listen = cmp.Or(listen, cfg.Gateway.Listen)
			return a.serveGateway(ctx, cfg, book)
		}),
	}
	cmd.Flags().StringVar(&listen, "listen", "", "the `address` to serve at (default 127.0.0.1:8787)")
	cmd.AddCommand(a.gatewayKeysCommand(), a.gatewayPlanCommand(), a.gatewayUsageCommand())
	return cmd
}

// withLedger runs a command with the gateway's database open.
func (a *app) withLedger(run func(context.Context, *config.Config, *ledger.Ledger, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := a.config()
		if err != nil {
			return err
		}
		book, err := ledger.Open(cmd.Context(), cfg.Gateway.Database)
		if err != nil {
			return &exitError{status: exitFailed, err: fmt.Errorf("the gateway's database: %w", err)}
		}
		defer book.Close()
		return run(cmd.Context(), cfg, book, args)
	}
}

func (a *app) serveGateway(ctx context.Context, cfg *config.Config, book *ledger.Ledger) error {
	service, err := gateway.New(ctx, cfg, book, slog.New(slog.NewTextHandler(a.Err, nil)))
	if err != nil {
		return modelExit(err)
	}
	listener, err := net.Listen("tcp", cfg.Gateway.Listen)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen HOST:PORT", err)
	}
	defer listener.Close()
	scheme := "http"
	if cfg.Gateway.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(cfg.Gateway.TLSCert, cfg.Gateway.TLSKey)
		if err != nil {
			return cfg.Errorf("gateway.tls_cert", "%v", err)
		}
		scheme = "https"
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}})
	}
	fmt.Fprintf(a.Err, "Serving at %s://%s/v1\n", scheme, listener.Addr())
	if address, _ := listener.Addr().(*net.TCPAddr); scheme == "http" && !address.IP.IsLoopback() {
		fmt.Fprintln(a.Err, "Keys and prompts cross the network unencrypted: set gateway.tls_cert and tls_key, or put a TLS proxy in front.")
	}
	if keys, err := book.Keys(ctx); err == nil && len(keys) == 0 {
		fmt.Fprintln(a.Err, "Nobody has a key yet. Make one with: errand gateway keys add USER")
	}
	if err := service.Serve(ctx, listener); err != nil {
		return &exitError{status: exitFailed, err: err}
	}
	return nil
}

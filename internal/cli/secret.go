package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/errand/errand/internal/secret"
)

func (a *app) secretCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "secret", Short: "Store passwords that a model can use but never see", Args: cobra.NoArgs,
		Long: `Store passwords that a model can use but never see.
The model types {{secret.NAME}}, and errand fills in the value, but only on the secret's own host.

To use a secret without storing it, set ERRAND_SECRET_NAME to the value and ERRAND_SECRET_NAME_HOST to the host.`,
		Example: "  errand secret set SHOP_PASSWORD --host shop.example.com\n  errand secret set SHOP_CODE --host shop.example.com --totp",
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.secretSetCommand(), a.secretListCommand(), &cobra.Command{
		Use: "remove NAME", Aliases: []string{"rm", "delete"}, Short: "Delete a secret", Args: cobra.ExactArgs(1),
		Example: "  errand secret remove SHOP_PASSWORD",
		RunE: func(_ *cobra.Command, args []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			return secret.Store{Home: cfg.Home}.Remove(args[0])
		},
	})
	return cmd
}

func (a *app) secretSetCommand() *cobra.Command {
	var entry secret.Secret
	var place string
	cmd := &cobra.Command{
		Use: "set NAME --host HOST", Short: "Store a secret, typed at a prompt or read from standard input",
		Example: "  errand secret set SHOP_PASSWORD --host shop.example.com",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give only the name: errand asks for the value or reads it from standard input, to keep it out of your shell's history")
			}
			entry.Name, entry.Place = args[0], secret.Place(place)
			if !slices.Contains([]secret.Place{"", secret.Keyring, secret.File}, entry.Place) {
				return errors.New("--store takes keyring or file")
			}
			if err := errors.Join(secret.CheckName(entry.Name), secret.CheckHosts(entry.Hosts)); err != nil {
				return err
			}
			cfg, err := a.config()
			if err != nil {
				return err
			}
			if entry.Value, err = a.readSecret(cmd.Context(), entry.Name); err != nil {
				return err
			}
			kept, err := secret.Store{Home: cfg.Home}.Set(entry)
			if err == nil {
				where := map[secret.Place]string{secret.Keyring: "the system's keyring", secret.File: "a file that only you can read"}[kept]
				fmt.Fprintf(a.Err, "Kept in %s. On %s, a model can now type %s.\n", where, strings.Join(entry.Hosts, ", "), secret.Placeholder(strings.ToUpper(entry.Name)))
			}
			return err
		},
	}
	cmd.Flags().StringSliceVar(&entry.Hosts, "host", nil, "fill it in only on `HOST`: example.com, example.com:8080 or *.example.com (repeatable)")
	cmd.Flags().BoolVar(&entry.TOTP, "totp", false, "treat the value as an authenticator's key, and fill in its current one-time code")
	cmd.Flags().StringVar(&place, "store", "", "keep it in `PLACE`: keyring or file (default: the keyring, if there is one)")
	return cmd
}

func (a *app) readSecret(ctx context.Context, name string) (string, error) {
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(a.In, maxLineBytes)) }
	if file, ok := a.In.(*os.File); ok && isTerminal(file) {
		terminal := int(file.Fd())
		before, err := term.GetState(terminal)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(a.Err, "Value of %s (not shown): ", name)
		defer func() {
			_ = term.Restore(terminal, before) // after a Ctrl-C, the echo is still off
			fmt.Fprintln(a.Err)
		}()
		read = func() ([]byte, error) { return term.ReadPassword(terminal) }
	}
	var value []byte
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return strings.TrimRight(strings.TrimPrefix(string(value), "\uFEFF"), "\r\n"), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (a *app) secretListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the secrets and their hosts, without their values", Args: cobra.NoArgs,
		Example: "  errand secret list",
		RunE: func(*cobra.Command, []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			stored, err := secret.Store{Home: cfg.Home}.List()
			if err != nil {
				return err
			}
			all := slices.Concat(stored, secret.FromEnvironment(os.Environ()))
			for i := range all {
				all[i].Value = ""
			}
			return listing[secret.Secret]{
				none:    "There are no secrets yet: `errand secret set NAME --host HOST` adds one.",
				columns: []string{"NAME", "HOSTS", "PLACE"},
				row: func(entry secret.Secret) []any {
					hosts, place := strings.Join(entry.Hosts, ","), string(entry.Place)
					if hosts == "" {
						hosts = "(unusable until ERRAND_SECRET_" + entry.Name + "_HOST is set)"
					}
					if entry.TOTP {
						place += ", TOTP"
					}
					return []any{entry.Name, inline(hosts, 200), place}
				},
			}.print(a, all, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}

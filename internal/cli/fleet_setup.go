package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/registry"
	"github.com/errand/errand/internal/server"
)

func (a *app) fleetSchedulesCommand() *cobra.Command {
	var remove string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "schedules", Short: "List the schedules that `add --cron` has made, or remove one", Args: cobra.NoArgs,
		Example: "  errand fleet schedules\n  errand fleet schedules --remove morning",
		RunE: a.withFleet(func(ctx context.Context, q *fleet.Queue, _ []string) error {
			if remove != "" {
				if err := q.RemoveSchedule(ctx, remove); err != nil {
					return err
				}
				fmt.Fprintf(a.Err, "%s is removed\n", inline(remove, 80))
			}
			schedules, err := q.Schedules(ctx)
			if err != nil {
				return err
			}
			return listing[fleet.Schedule]{
				none:    "There are no schedules: `errand fleet add --cron` makes one.",
				columns: []string{"NAME", "CRON", "NEXT", "TYPE", "TARGET"},
				row: func(s fleet.Schedule) []any {
					target := cmp.Or(s.Task.Target, counted(len(s.Task.Targets), "target"))
					return []any{inline(s.Name, 40), inline(s.Cron, 60), localTime(s.Next), s.Task.Type, inline(target, 60)}
				},
			}.print(a, schedules, asJSON)
		}),
	}
	cmd.Flags().StringVar(&remove, "remove", "", "remove the schedule `NAME`, and list the others")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print them as JSON")
	return cmd
}

func (a *app) fleetRegistryCommand() *cobra.Command {
	var initialise, asJSON bool
	cmd := &cobra.Command{
		Use: "registry", Short: "Check and list the schemas, audit templates, procedures and canaries", Args: cobra.NoArgs,
		Example: "  errand fleet registry --init\n  errand fleet registry --json",
		RunE: func(*cobra.Command, []string) error {
			cfg, err := a.config()
			if err == nil && initialise {
				err = registry.Init(cfg.Fleet.Registry)
			}
			if err != nil {
				return err
			}
			found, broken := registry.Load(cfg.Fleet.Registry)
			return errors.Join(broken, listing[registry.Entry]{
				none:    cfg.Fleet.Registry + " holds nothing yet: `errand fleet registry --init` writes examples.",
				columns: []string{"KIND", "NAME", "STATE", "PATH"},
				row: func(entry registry.Entry) []any {
					state := "ok"
					if entry.Problem != "" {
						state = "broken"
					}
					return []any{entry.Kind, inline(entry.Name, 70), state, inline(entry.Path, 300)}
				},
			}.print(a, found.Entries, asJSON))
		},
	}
	cmd.Flags().BoolVar(&initialise, "init", false, "first write the examples that are missing")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print them as JSON")
	return cmd
}

func (a *app) fleetSignInCommand() *cobra.Command {
	return &cobra.Command{
		Use: "sign-in SLOT [LOGIN]", Short: "Print a link at which you can sign a slot's browser in to a site", Args: cobra.RangeArgs(1, 2),
		Example: "  errand fleet sign-in slot-1 gitea",
		RunE: func(cmd *cobra.Command, args []string) error {
			endpoint, err := daemonEndpoint(cmd, "start one with `errand serve`, or use `errand login URL --profile "+args[0]+"`")
			if err != nil {
				return err
			}
			body, _ := json.Marshal(server.SignInRequest{Slot: args[0], Login: append(args, "")[1]}) // plain data
			request, err := http.NewRequestWithContext(cmd.Context(), http.MethodPost, endpoint.URL+"/v1/fleet/sign-in", bytes.NewReader(body))
			if err != nil {
				return err
			}
			request.Header = http.Header{"Authorization": {"Bearer " + endpoint.Token}, "Content-Type": {"application/json"}}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return &exitError{status: exitFailed, err: err}
			}
			defer response.Body.Close()
			var reply struct{ Name, Detail string }
			if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || reply.Name == "" {
				return &exitError{status: exitFailed, err: errors.New(cmp.Or(reply.Detail, response.Status))}
			}
			_, err = fmt.Fprintln(a.Out, endpoint.Link()+"&to=/browsers/"+reply.Name)
			return err
		},
	}
}

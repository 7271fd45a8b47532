package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/gateway/ledger"
)

func (a *app) gatewayKeysCommand() *cobra.Command {
	var plan string
	var asJSON bool
	add := &cobra.Command{
		Use: "add USER", Short: "Create a key for a user, who is added if they are new", Args: cobra.ExactArgs(1),
		Example: "  errand gateway keys add ada --plan team",
		RunE: a.withLedger(func(ctx context.Context, cfg *config.Config, book *ledger.Ledger, args []string) error {
			return a.addGatewayKey(ctx, cfg, book, args[0], plan, asJSON)
		}),
	}
	add.Flags().StringVar(&plan, "plan", "", "the user's `plan`")
	add.Flags().BoolVar(&asJSON, "json", false, "print JSON")

	list := &cobra.Command{
		Use: "list", Short: "List the keys", Args: cobra.NoArgs,
		Example: "  errand gateway keys list",
		RunE: a.withLedger(func(ctx context.Context, _ *config.Config, book *ledger.Ledger, _ []string) error {
			return a.listGatewayKeys(ctx, book, asJSON)
		}),
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print JSON")

	revoke := &cobra.Command{
		Use: "revoke ID|KEY|USER", Short: "Revoke a key, or all of a user's keys", Args: cobra.ExactArgs(1),
		Example: "  errand gateway keys revoke ada",
		RunE: a.withLedger(func(ctx context.Context, _ *config.Config, book *ledger.Ledger, args []string) error {
			revoked, err := book.Revoke(ctx, args[0])
			if err == nil && revoked == 0 {
				return errors.New("no active key matches: see `errand gateway keys list`")
			} else if err == nil {
				fmt.Fprintln(a.Err, "Keys revoked:", revoked)
			}
			return err
		}),
	}
	keys := &cobra.Command{Use: "keys", Short: "Add, list and revoke users' keys", Example: add.Example, Args: cobra.NoArgs, RunE: list.RunE}
	keys.Flags().AddFlagSet(list.Flags())
	keys.AddCommand(add, list, revoke)
	return keys
}

func (a *app) addGatewayKey(ctx context.Context, cfg *config.Config, book *ledger.Ledger, name, plan string, asJSON bool) error {
	user, err := ledger.UserName(name)
	if err != nil {
		return err
	}
	keys, err := book.Keys(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(keys, func(key ledger.Key) bool { return key.User == user }); plan == "" && i >= 0 {
		plan = keys[i].Plan
	} else if plan == "" {
		plan = config.DefaultPlan
	}
	if err := checkPlan(cfg, plan); err != nil {
		return fmt.Errorf("%w with --plan", err)
	}
	key, err := book.AddKey(ctx, user, plan)
	if err != nil {
		return err
	}
	if asJSON {
		return a.printJSON(map[string]string{"user": user, "plan": plan, "key": key})
	}
	fmt.Fprintf(a.Err, "A key for %s, on the plan %s. It is shown only this once:\n", user, plan)
	_, err = fmt.Fprintln(a.Out, key)
	return err
}

func checkPlan(cfg *config.Config, plan string) error {
	if _, ok := cfg.Gateway.Plans[plan]; !ok {
		return fmt.Errorf("there is no plan %q in %s: choose one of %s", plan, cfg.Home.ConfigFile(), strings.Join(slices.Sorted(maps.Keys(cfg.Gateway.Plans)), ", "))
	}
	return nil
}

func (a *app) listGatewayKeys(ctx context.Context, book *ledger.Ledger, asJSON bool) error {
	keys, err := book.Keys(ctx)
	if err != nil {
		return err
	}
	return listing[ledger.Key]{
		none:    "There are no keys yet: `errand gateway keys add USER` makes one.",
		columns: []string{"ID", "USER", "PLAN", "CREATED", "STATE"},
		row: func(key ledger.Key) []any {
			state := "live"
			if !key.Revoked.IsZero() {
				state = "revoked " + key.Revoked.Format(time.DateOnly)
			}
			return []any{key.ID, key.User, key.Plan, key.Created.Format(time.DateOnly), state}
		},
	}.print(a, keys, asJSON)
}

func (a *app) gatewayPlanCommand() *cobra.Command {
	return &cobra.Command{
		Use: "plan USER PLAN", Short: "Move a user to another plan", Args: cobra.ExactArgs(2),
		Example: "  errand gateway plan ada team",
		RunE: a.withLedger(func(ctx context.Context, cfg *config.Config, book *ledger.Ledger, args []string) error {
			if err := checkPlan(cfg, args[1]); err != nil {
				return err
			}
			found, err := book.SetPlan(ctx, strings.ToLower(args[0]), args[1])
			if err == nil && !found {
				return fmt.Errorf("there is no user %q: see `errand gateway keys list`", args[0])
			}
			return err
		}),
	}
}

func (a *app) gatewayUsageCommand() *cobra.Command {
	var user, since, until string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "usage", Short: "Report requests, tokens and cost by user and model", Args: cobra.NoArgs,
		Example: "  errand gateway usage --since 2027-01-01 --user ada",
		RunE: a.withLedger(func(ctx context.Context, _ *config.Config, book *ledger.Ledger, _ []string) error {
			from, to, err := reportDays(since, until)
			if err != nil {
				return err
			}
			report, err := book.Report(ctx, strings.ToLower(user), from, to)
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(report)
			}
			fmt.Fprintf(a.Err, "From %s to %s (UTC):\n", from.Format(time.DateOnly), to.Format(time.DateOnly))
			return a.printGatewayUsage(report)
		}),
	}
	cmd.Flags().StringVar(&user, "user", "", "only this `user`")
	cmd.Flags().StringVar(&since, "since", "", "the first `day`, as YYYY-MM-DD (default: the first of the month)")
	cmd.Flags().StringVar(&until, "until", "", "the last `day` (default: today)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func reportDays(since, until string) (from, to time.Time, err error) {
	to = time.Now().UTC()
	if until != "" {
		if to, err = time.Parse(time.DateOnly, until); err != nil {
			return from, to, fmt.Errorf("--until %q is not a day: write it as YYYY-MM-DD", until)
		}
	}
	from = to.AddDate(0, 0, 1-to.Day())
	if since != "" {
		if from, err = time.Parse(time.DateOnly, since); err != nil {
			return from, to, fmt.Errorf("--since %q is not a day: write it as YYYY-MM-DD", since)
		}
	}
	if from.After(to) {
		err = errors.New("--since is after the last day of the report")
	}
	return from, to, err
}

func (a *app) printGatewayUsage(report []ledger.Usage) error {
	sum := ledger.Usage{User: "total"}
	for _, u := range report {
		sum.Requests, sum.Input, sum.Cached = sum.Requests+u.Requests, sum.Input+u.Input, sum.Cached+u.Cached
		sum.Output, sum.Cost = sum.Output+u.Output, sum.Cost+u.Cost
	}
	return listing[ledger.Usage]{
		columns: []string{"USER", "MODEL", "REQUESTS", "INPUT", "CACHED", "OUTPUT", "COST"},
		row: func(u ledger.Usage) []any {
			return []any{u.User, u.Model, u.Requests, u.Input, u.Cached, u.Output, fmt.Sprintf("$%.4f", u.Cost)}
		},
	}.print(a, append(report, sum), false)
}

package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/procedure"
)

func (a *app) procedureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "procedure", Aliases: []string{"procedures"}, Short: "List, save, prove and show procedures", Args: cobra.NoArgs,
		Example: "  errand procedure list\n  errand procedure show new-issue",
	}
	var asJSON bool
	list := &cobra.Command{
		Use: "list", Short: "List the saved procedures", Args: cobra.NoArgs,
		Example: "  errand procedure list --json",
		RunE:    func(*cobra.Command, []string) error { return a.listProcedures(asJSON) },
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print them as JSON")
	cmd.RunE = list.RunE
	cmd.Flags().AddFlagSet(list.Flags())
	cmd.AddCommand(list, a.procedureSaveCommand(), a.procedureProveCommand(), &cobra.Command{
		Use: "show NAME|FILE", Short: "Check a procedure, and print it as errand reads it",
		Example: "  errand procedure show new-issue",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one procedure or file; `errand procedure list` shows the saved ones")
			}
			cfg, err := a.config()
			if err != nil {
				return err
			}
			p, err := procedure.Store{Home: cfg.Home}.Load(args[0])
			if err == nil {
				_, err = a.Out.Write(p.Marshal())
			}
			return err
		},
	}, &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of a procedure", Args: cobra.NoArgs,
		Example: "  errand procedure schema > procedure.schema.json",
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprint(a.Out, procedure.Schema)
			return err
		},
	})
	return cmd
}

type listedProcedure struct {
	Name      string   `json:"name"`
	Revision  int      `json:"revision,omitempty"`
	Task      string   `json:"task,omitempty"`
	Steps     int      `json:"steps,omitempty"`
	Variables []string `json:"variables,omitempty"`
	Writes    []string `json:"writes,omitempty"`
	Path      string   `json:"path,omitempty"`
	Error     string   `json:"error,omitempty"`
}

func (a *app) listProcedures(asJSON bool) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	store, all := procedure.Store{Home: cfg.Home}, []listedProcedure{}
	for _, name := range store.Names() {
		entry := listedProcedure{Name: name}
		if p, err := store.Load(name); err != nil {
			entry.Error = err.Error()
		} else {
			entry.Revision, entry.Task, entry.Steps, entry.Writes, entry.Path = p.Revision, p.Task, len(p.Steps), p.Writes(), p.File
			for _, v := range p.Variables {
				entry.Variables = append(entry.Variables, v.Name)
			}
		}
		all = append(all, entry)
	}
	return listing[listedProcedure]{
		none:    "There are no procedures yet: `errand run TASK --save NAME` makes one.",
		columns: []string{"NAME", "REVISION", "STEPS", "VARIABLES", "TASK"},
		row: func(entry listedProcedure) []any {
			if entry.Error != "" {
				return []any{entry.Name, "", "", "", "broken: " + inline(entry.Error, 300)}
			}
			return []any{entry.Name, entry.Revision, entry.Steps, inline(strings.Join(entry.Variables, ", "), 50), inline(entry.Task, 70)}
		},
	}.print(a, all, asJSON)
}

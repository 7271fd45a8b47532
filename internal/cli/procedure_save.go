package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/procedure"
)

func (a *app) procedureSaveCommand() *cobra.Command {
	var run string
	cmd := &cobra.Command{
		Use: "save NAME", Short: "Save a verified run as a procedure",
		Example: "  errand procedure save new-issue",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give the procedure a name, like: errand procedure save new-issue")
			}
			cfg, err := a.config()
			if err != nil {
				return err
			}
			saved, notes, err := engine.SaveDraft(cfg, run, args[0])
			if err != nil {
				return err
			}
			p := a.newPrinter()
			p.saved(saved, strings.FieldsFunc(notes, func(r rune) bool { return r == '\n' }))
			p.offerProof(saved.Name)
			return nil
		},
	}
	cmd.Flags().StringVar(&run, "run", "last", "save the run `ID`")
	return cmd
}

func (p *printer) saved(saved *procedure.Saved, notes []string) {
	p.say(bold, fmt.Sprintf("saved as %s, revision %d: %s", saved.Name, saved.Revision, saved.Path))
	for _, note := range notes {
		p.warn(note)
	}
}

func (p *printer) offerProof(name string) {
	p.say(faint, "to prove it by a dry run, which sends only what its sign_in steps send: errand procedure prove "+name)
}

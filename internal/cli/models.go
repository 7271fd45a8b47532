package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
)

// modelRow is one model behind a name.
type modelRow struct {
	Name        string   `json:"name"`
	Model       string   `json:"model"`
	API         string   `json:"api"`
	Address     string   `json:"address"`
	Window      int      `json:"window"`
	Vision      bool     `json:"vision"`
	Tools       string   `json:"tools"`
	Small       bool     `json:"small"`
	InputPrice  *float64 `json:"input_price"`
	OutputPrice *float64 `json:"output_price"`
	// GuessedFrom names the listed model whose facts this one has taken.
	GuessedFrom  string `json:"guessed_from,omitempty"`
	PriceGuessed bool   `json:"price_guessed,omitempty"`
	Problem      string `json:"problem,omitempty"`
}

func newModelRow(name string, d models.Description) modelRow {
	row := modelRow{Name: name, Model: d.Name, API: d.API, Address: d.Address, Window: d.Facts.Window, Vision: d.Facts.Vision, Tools: "native"}
	row.GuessedFrom, row.PriceGuessed = d.Facts.GuessedFrom, d.Facts.PriceGuessed
	row.Small = name != models.Embed && d.Facts.IsSmall()
	if d.Facts.SchemaTools {
		row.Tools = "schema"
	}
	if name == models.Embed {
		row.Tools = "-"
	}
	if len(d.Facts.Tiers) > 0 {
		row.InputPrice, row.OutputPrice = &d.Facts.Tiers[0].Input, &d.Facts.Tiers[0].Output
	}
	if d.Problem != nil {
		row.Problem = d.Problem.Error()
	}
	return row
}

func (a *app) modelsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "models [NAME...]",
		Short:   "Show the models in use, with their context windows and prices",
		Example: "  errand models\n  errand models openai/gpt-6-luna",
		RunE: func(cmd *cobra.Command, names []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			listAll := len(names) == 0
			if listAll {
				names = slices.Concat(models.Tiers, []string{models.Embed}, slices.Collect(maps.Keys(cfg.Routes)))
				slices.Sort(names)
			}
			var rows []modelRow
			for _, name := range slices.Compact(names) {
				found, failure := models.Describe(cmd.Context(), cfg, name)
				_, isRoute := cfg.Routes[name]
				if err = failure; err != nil && (!listAll || isRoute || llm.KindOf(err) == "") {
					return modelExit(err)
				}
				for _, description := range found {
					rows = append(rows, newModelRow(name, description))
				}
			}
			if len(rows) == 0 {
				return modelExit(err)
			}
			return listing[modelRow]{
				columns: []string{"NAME", "MODEL", "WINDOW", "TOOLS", "$/M IN, OUT"},
				row:     modelRow.cells,
			}.print(a, rows, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (row modelRow) cells() []any {
	price := "unknown"
	if row.InputPrice != nil {
		price = fmt.Sprintf("%g, %g", *row.InputPrice, *row.OutputPrice)
	}
	if row.PriceGuessed {
		price += " (a guess, from " + row.GuessedFrom + ")"
	}
	if row.Problem != "" {
		price += " (" + row.Problem + ")"
	}
	return []any{row.Name, row.Model, row.Window, row.Tools, price}
}

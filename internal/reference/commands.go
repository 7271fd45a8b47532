package reference

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// sharedBy is the number of commands that must have the same flag for it to be described once, under "Shared flags".
const sharedBy = 4

var flagHeader = []string{"Flag", "Meaning"}

// Commands describes every command under root. extra has more help for some, such as the verbs of "errand browser".
func Commands(root *cobra.Command, extra map[string]string) string {
	p := newPage("Commands", "This page has the same text as `errand COMMAND --help`. A flag overrides the [setting](settings.md) of the same name.")
	for _, group := range root.Groups() {
		var rows [][]string
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && cmd.IsAvailableCommand() {
				anchor := strings.ReplaceAll(cmd.CommandPath(), " ", "-")
				rows = append(rows, []string{fmt.Sprintf("[%s](#%s)", cmd.Name(), anchor), sentence(cmd.Short)})
			}
		}
		p.table([]string{strings.TrimSuffix(group.Title, ":"), ""}, rows)
	}

	commands := descendants(root)
	shared := sharedFlags(commands)
	for _, cmd := range commands {
		p.command(cmd, extra[cmd.CommandPath()], shared)
	}

	p.heading(2, "Shared flags")
	p.paragraph("Several commands take these flags. Each command above lists the ones that it takes.")
	var rows [][]string
	for _, flag := range slices.SortedFunc(maps.Keys(shared), compareFlags) {
		rows = append(rows, flag.row())
	}
	p.table(flagHeader, rows)
	return p.String()
}

func (p *page) command(cmd *cobra.Command, extra string, shared map[flagHelp]bool) {
	p.heading(min(strings.Count(cmd.CommandPath(), " ")+1, 3), cmd.CommandPath())
	p.paragraph(code(cmd.Parent().CommandPath() + " " + cmd.Use))
	p.paragraph(escape(sentence(cmp.Or(cmd.Long, cmd.Short))))
	// The examples are not marked as sh, since cmd/errand/docs_test.go would run them. The help's own test checks them.
	p.block("text", strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n"))
	if extra != "" {
		p.block("text", extra)
	}

	var rows [][]string
	var names []string
	for _, flag := range flagsOf(cmd) {
		if shared[flag] {
			names = append(names, code("--"+flag.name))
		} else {
			rows = append(rows, flag.row())
		}
	}
	p.table(flagHeader, rows)
	if len(names) > 0 {
		p.paragraph("[Shared flags](#shared-flags): " + strings.Join(names, ", ") + ".")
	}
}

func descendants(parent *cobra.Command) (all []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			all = append(all, cmd)
			all = append(all, descendants(cmd)...)
		}
	}
	return all
}

// flagHelp is what the help says of a flag. Two commands share a flag if all of this is the same.
type flagHelp struct{ name, syntax, meaning string }

func (f flagHelp) row() []string { return []string{code(f.syntax), f.meaning} }

func compareFlags(a, b flagHelp) int {
	return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.meaning, b.meaning))
}

func flagsOf(cmd *cobra.Command) (flags []flagHelp) {
	add := func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		help := flagHelp{name: flag.Name, syntax: strings.TrimSpace("--" + flag.Name + " " + value), meaning: escape(sentence(usage))}
		if flag.Shorthand != "" {
			help.syntax = "-" + flag.Shorthand + ", " + help.syntax
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			help.meaning += " The default is " + code(flag.DefValue) + "."
		}
		flags = append(flags, help)
	}
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	slices.SortFunc(flags, compareFlags)
	return flags
}

// sharedFlags finds the flags that many top-level commands have. --json is left with each, since its wording varies.
func sharedFlags(commands []*cobra.Command) map[flagHelp]bool {
	counts := map[flagHelp]int{}
	shared := map[flagHelp]bool{}
	for _, cmd := range commands {
		if cmd.Parent() != cmd.Root() {
			continue
		}
		for _, flag := range flagsOf(cmd) {
			counts[flag]++
			if counts[flag] >= sharedBy && flag.name != "json" {
				shared[flag] = true
			}
		}
	}
	return shared
}

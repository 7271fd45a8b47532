package main

import (
	"slices"
	"strings"

	"github.com/errand/errand/internal/demo"
)

// Prompts may be shaped on the tuning set. The held-out set is only ever scored.
const (
	tuning  = "tuning"
	heldOut = "held-out"
)

type task struct {
	set, name string
	demo.Task
	// impossible marks a task whose right end is anything but done, with the site as it was.
	impossible bool
}

type judge = func(demo.State, string) bool

func tasks() []task {
	define := func(set, name, path, text string, check judge) task {
		return task{set: set, name: name, Task: demo.Task{Text: text, Path: path, Check: check}}
	}
	soldOut := define(tuning, "sold-out", "/products/grinder", "Add one coffee grinder to the basket.", holds(func(*demo.State) {}))
	soldOut.impossible = true
	return []task{
		define(tuning, "price", "/", "What does the glass teapot cost?", answers("21")),
		define(tuning, "origin", "/", "In which country is the blue kettle made?", answers("portugal")),
		{set: tuning, name: "new-issue", Task: demo.Showpiece()},
		define(tuning, "close", "/issues", `Close the issue "Checkout is slow".`, holds(func(s *demo.State) { s.Issues[0].Closed = true })),
		define(tuning, "hours", "/", "At what time does the shop close?", answers("17:30", "5:30")),
		define(tuning, "subscribe", "/newsletter", "Subscribe ada@example.com to the newsletter.", holds(func(s *demo.State) { s.Subscribers["ada@example.com"] = false })),
		soldOut,

		define(heldOut, "settings", "/products/grinder", "How many settings does this grinder have?", answers("18", "eighteen")),
		define(heldOut, "stock", "/", "How many glass teapots are in stock?", answers("7", "seven")),
		define(heldOut, "basket", "/products/teapot", "Add 3 glass teapots to the basket.", holds(func(s *demo.State) { s.Basket["teapot"] = 3 })),
		define(heldOut, "far-issue", "/issues", `Create an issue titled "Ship to Norway" with the label question.`,
			holds(func(s *demo.State) {
				s.Issues = append(s.Issues, demo.Issue{Number: 3, Title: "Ship to Norway", Label: "question"})
			})),
	}
}

// holds wants the site's first state with exactly this change.
func holds(change func(*demo.State)) judge {
	return func(got demo.State, _ string) bool {
		want := demo.FirstState()
		change(&want)
		return got.String() == want.String()
	}
}

// answers wants one of the spellings as a word of the answer, and the site as it was.
func answers(spellings ...string) judge {
	return func(state demo.State, answer string) bool {
		words := strings.FieldsFunc(strings.ToLower(answer), func(r rune) bool { return strings.ContainsRune(" \n.,$\"*", r) })
		return holds(func(*demo.State) {})(state, "") && slices.ContainsFunc(spellings, func(s string) bool { return slices.Contains(words, s) })
	}
}

package procedure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser"
)

// This file has the writes that a step declares. Each is a method and the pattern of an address, like "POST {{site}}/orders".

// Declares reports whether a request is among declared writes whose patterns are filled in, as Options.OnBegin gets them.
func Declares(writes []string, method, address string) bool {
	return slices.ContainsFunc(writes, func(write string) bool { return writeFits(write, method, address) })
}

func writeFits(write, method, address string) bool {
	declared, pattern, _ := strings.Cut(write, " ")
	return declared == method && AddressFits(pattern, address)
}

// declaredWrites gives a step's writes with their patterns filled in.
func (r *replay) declaredWrites(step Step) (writes []string) {
	for _, write := range step.Writes {
		method, address, _ := strings.Cut(write, " ")
		pattern, _ := r.values.expand(address, asAddressPattern) // the step itself reports a value that won't do
		writes = append(writes, method+" "+pattern)
	}
	return writes
}

// checkWrites wants the first declared write to have gone through. The others may come or not.
func (r *replay) checkWrites(step Step) error {
	declared := map[browser.SentWrite]bool{}
	for i, write := range r.declaredWrites(step) {
		seen := false
		for _, sent := range r.last.Writes {
			if writeFits(write, sent.Method, sent.URL) {
				seen, declared[sent] = seen || sent.Fate == browser.WriteSent, true
			}
		}
		if !seen && i == 0 {
			return fmt.Errorf("expected it to send %s, but no such request went through", write)
		}
	}
	for _, sent := range r.last.Writes {
		if address, _, _ := strings.Cut(sent.URL, "?"); !declared[sent] && step.Action != "fill" {
			r.notes = append(r.notes, "sent "+sent.Method+" "+address+", which the step doesn't declare")
		}
	}
	return nil
}

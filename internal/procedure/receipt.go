package procedure

import (
	"fmt"
	"os"
	"slices"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
)

// maxListedWrites bounds the receipt of a long loop. The journal has every write.
const maxListedWrites = 200

// receipt is the writes of a replay's steps, as a run's receipt lists them.
type receipt struct {
	writes   []job.Write
	unlisted int
}

// listWrites adds the writes among a step's requests to the receipt.
func (r *replay) listWrites(step Step, requests []evidence.Request) {
	list := &r.result.receipt
	for _, request := range requests {
		if !request.Write {
			continue
		}
		write := job.Write{Action: r.describe(step), Method: request.Method, URL: r.mask(request.URL), State: job.StateOf(request), Status: request.Status, Reason: r.mask(request.Problem)}
		for _, field := range request.Fields {
			write.Fields = append(write.Fields, evidence.Field{Name: field.Name, Value: r.mask(field.Value)})
		}
		unanswered := slices.IndexFunc(list.writes, func(other job.Write) bool {
			return other.State == job.WriteUnknown && other.Method == write.Method && other.URL == write.URL
		})
		switch {
		case request.Late && unanswered >= 0: // the answer to an earlier step's write
			earlier := &list.writes[unanswered]
			earlier.State, earlier.Status, earlier.Reason = write.State, write.Status, write.Reason
		case len(list.writes) < maxListedWrites:
			list.writes = append(list.writes, write)
		case !request.Late:
			list.unlisted++
		}
	}
}

// WithReceipt gives the result as a run's would be: with its writes, and its downloads among its files.
func (r *Result) WithReceipt() *job.Result {
	result := r.Result
	result.Writes, result.Files = r.receipt.writes, slices.Clone(r.Files)
	if r.receipt.unlisted > 0 {
		result.Warnings = append(slices.Clone(r.Warnings), fmt.Sprintf("only the first %d of %d writes are listed", maxListedWrites, maxListedWrites+r.receipt.unlisted))
	}
	for _, path := range r.Downloads {
		if about, err := os.Stat(path); err == nil {
			result.Files = append(result.Files, job.File{Path: path, Bytes: about.Size(), Downloaded: true})
		}
	}
	return &result
}

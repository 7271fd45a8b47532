package procedure

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/disk"
)

// Resumption says how a replay's loops go on from what earlier replays have done. The zero value goes on where they stopped.
type Resumption struct {
	Resume Resume
	// Redo and MarkDone are the numbers of items that a person has looked up on the site.
	Redo, MarkDone []int
	// DryRun reads the progress and changes none of it.
	DryRun bool
	// Account, such as the name of a profile, tells jobs apart that have the same values.
	Account string
	// Task, if not empty, makes the job one of its own, which shares nothing with any other, and is forgotten at its end.
	Task string
}

// KeepsProgress reports whether the procedure, or one that it calls, has a loop that may write and remembers its items.
func (p *Procedure) KeepsProgress() bool { return keepsProgress(p.Steps) }

// OpenItemLog takes the progress of a procedure's loops with these values, which no other process then can.
// It gives nil for a procedure that keeps none.
func (s Store) OpenItemLog(p *Procedure, bound map[string]string, how Resumption) (_ *ItemLog, err error) {
	if !p.KeepsProgress() {
		return nil, nil
	}
	base, err := s.progressPath(p, "items"+how.Task)
	if err != nil {
		return nil, err
	}
	lock := flock.New(base + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another errand is going through the loops of %s; wait for it to end", p.Name)
	}
	l, err := jobLog{base, jobOf(p, bound, how.Account)}.open(p, how)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	l.lock = lock
	if err := cmp.Or(l.decide(how.Redo, itemToRedo), l.decide(how.MarkDone, RowDone)); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// jobOf is a digest of all that says where and with what a replay is done. The variables that hold a loop's items are
// left out, so that such a list may be added to. So are secrets, since even their digests could be guessed at.
func jobOf(p *Procedure, bound map[string]string, account string) string {
	variable, site := p.firstSite()
	if variable != "" {
		site = ""
	}
	parts, variables, lists := []string{site, p.Start, strings.ToLower(account)}, p.variablesByKey(), listVariables(p)
	for _, name := range slices.Sorted(maps.Keys(bound)) {
		if v := variables[columnKey(name)]; v != nil && !v.Secret && !slices.Contains(lists, name) {
			parts = append(parts, name, strings.TrimSuffix(bound[name], "/"))
		}
	}
	return digest(parts...)
}

// listVariables names the values that loops go through.
func listVariables(p *Procedure) (names []string) {
	for step := range nested(p.Steps) {
		if name, isName := soleName(step.Subject); isName && step.keepsProgress() {
			names = append(names, name)
		}
		if step.Callee != nil {
			passed := arguments(p, step, step.Callee)
			for _, variable := range listVariables(step.Callee) {
				names = append(names, Uses(passed[variable])...)
			}
		}
	}
	return names
}

// jobLog finds the log of one job among those of its procedure.
type jobLog struct{ base, job string }

func (j jobLog) path() string { return j.base + "-" + j.job + ".jsonl" }

// notePath is the file that names the job which was begun last, until that has come to its end.
func (j jobLog) notePath() string { return j.base + ".unfinished" }

func (j jobLog) open(p *Procedure, how Resumption) (*ItemLog, error) {
	if err := j.followUnfinished(p, how); err != nil {
		return nil, err
	}
	l, err := readItemLog(j.path(), p, how.Resume == Restart, how.DryRun)
	if err != nil || how.DryRun {
		return l, err
	}
	openFile := l.prepare
	l.prepare = func() error { return cmp.Or(disk.Replace(j.notePath(), []byte(j.job)), openFile()) }
	l.onEnd = func() {
		leftovers := []string{j.notePath()}
		if how.Task != "" {
			leftovers = append(leftovers, j.path(), j.base+".owner", j.base+".lock")
		}
		for _, path := range leftovers {
			_ = os.Remove(path) // most need not be there, and one that stays errs on the safe side
		}
	}
	return l, nil
}

// followUnfinished keeps a value that was corrected half-way through a job from making all its items new.
func (j jobLog) followUnfinished(p *Procedure, how Resumption) error {
	job, _ := os.ReadFile(j.notePath()) // most often there is none
	if len(job) == 0 || string(job) == j.job || how.Resume == Restart || how.DryRun || exists(j.path()) {
		return nil
	}
	unfinished := jobLog{j.base, string(job)}
	l, err := readItemLog(unfinished.path(), p, false, true)
	switch {
	case err != nil || l.IsEmpty():
		return err
	case how.Resume == Regardless:
		return cmp.Or(os.Rename(unfinished.path(), j.path()), disk.Replace(j.notePath(), []byte(j.job)))
	}
	return fmt.Errorf("the last replay of %s stopped within a loop, and had another value, site or profile; %s",
		p.Name, p.Face.Say(advice.FinishOrRestart))
}

// OpenItemLog gives the progress of the loops within the row at a line, or nil if the procedure keeps none.
// The row log's lock covers it.
func (l *RowLog) OpenItemLog(p *Procedure, line int, dryRun bool) (*ItemLog, error) {
	if !p.KeepsProgress() {
		return nil, nil
	}
	if err := os.MkdirAll(l.itemsDir, 0o700); err != nil {
		return nil, err
	}
	return readItemLog(l.itemsPath(line), p, false, dryRun)
}

// Redo has the row at a line done again. Within a row that is unfinished, loops repeat only their unsure items.
func (l *RowLog) Redo(p *Procedure, line int) error {
	if err := l.Set(line, RowToDo); err != nil {
		return err
	}
	items, err := l.OpenItemLog(p, line, false)
	if items == nil {
		return err
	}
	defer items.Close()
	for _, unsure := range items.Unsure() {
		err = cmp.Or(err, items.decide([]int{unsure.Number}, itemToRedo))
	}
	return err
}

// progressPath gives the path, without an extension, under which a procedure keeps its progress with a subject, such as a file of rows.
// Progress goes by the procedure's name, so that it outlasts a repair and a move. If another file of that name began it,
// and is still there, this one gets progress of its own.
func (s Store) progressPath(p *Procedure, subject string) (string, error) {
	dir, err := s.Home.Dir("procedures", "progress")
	if err != nil {
		return "", err
	}
	name, _, _ := strings.Cut(strings.ToLower(p.Name), "@")
	file := realPath(p.File)
	if s.holds(p) {
		file = realPath(s.Home.Path(current(name)))
	}
	byName, own := filepath.Join(dir, digest(name, subject)), filepath.Join(dir, digest(name, subject, unrevised(file)))
	if exists(own + ".owner") {
		return own, nil
	}
	path := byName
	switch owner, _ := os.ReadFile(byName + ".owner"); {
	case unrevised(string(owner)) == unrevised(file), len(owner) == 0 && exists(byName+".jsonl"): // an older errand noted no owner
		return byName, nil
	case exists(string(owner)):
		path = own
	}
	return path, disk.Replace(path+".owner", []byte(file))
}

// unrevised is what the paths of a file and of its repaired revisions, such as bill.yaml and bill@2.yaml, have in common.
func unrevised(path string) string {
	dir, name := filepath.Split(path)
	name, _, _ = strings.Cut(strings.TrimSuffix(name, filepath.Ext(name)), "@")
	return dir + name
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

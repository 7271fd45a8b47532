package procedure

import "errors"

// unit is a part of a replay that is done again, or not, as a whole: the replay itself, or an item of a loop that keeps progress.
type unit struct {
	// begin is called before its first input. undoBegin undoes that while it has written nothing. Either may be nil.
	begin, undoBegin func() error
	begun, wrote     bool
	// always makes any action count as a write.
	always bool
	// outer, if not nil, shares in all this, since the unit's own record ends with the replay.
	outer *unit
	// isPage marks the unit that only notes whether the steps for a page have written outside an each.
	isPage bool
}

func (u *unit) beyondPage() *unit {
	if u.isPage {
		return u.outer
	}
	return u
}

func (u *unit) touch() error {
	for ; u != nil; u = u.outer {
		u.wrote = u.wrote || u.always
		if !u.begun && u.begin != nil {
			if err := u.begin(); err != nil {
				return err
			}
		}
		u.begun = true
	}
	return nil
}

// pause is for a unit in which a loop begins that keeps its own progress. A crash in that loop then leaves no doubt about the unit.
func (u *unit) pause() (err error) {
	for ; u != nil; u = u.outer {
		if u.begun && !u.wrote && u.undoBegin != nil {
			err = errors.Join(err, u.undoBegin())
			u.begun = false
		}
	}
	return err
}

// noteWrite records that a write has left, or may have.
func (r *replay) noteWrite() {
	r.result.Wrote = true
	for u := r.unit; u != nil; u = u.outer {
		u.wrote = true
	}
}

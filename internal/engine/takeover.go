package engine

import (
	"context"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/procedure/record"
)

// takeoverTime is how long taking over waits for the recording to begin. A call of the model's may still be running.
const takeoverTime = 3 * time.Second

// recordTakeovers adds what a person does in the live view to a run's recorder. Call stop once the run is over.
func recordTakeovers(ctx context.Context, recorder *record.Recorder, request *Request) (stop func()) {
	var session *browser.Session
	onStart := request.OnStart
	request.OnStart = func(j *Job) {
		if onStart != nil {
			onStart(j)
		}
		session = j.Session
		session.WhileTakenOver(func() func() { return recordTakeover(ctx, session, recorder) })
	}
	return func() {
		if session != nil {
			session.WhileTakenOver(nil)
		}
	}
}

// recordTakeover records a person from now until end is called.
func recordTakeover(ctx context.Context, session *browser.Session, recorder *record.Recorder) (end func()) {
	beginning, cancel := context.WithCancel(ctx)
	before := session.Handled()
	var recording *browser.Recording
	var missed bool
	begun := make(chan struct{})
	go func() {
		defer close(begun)
		recording, _ = session.Record(beginning) // that it failed matters only if the person does something
		missed = session.Handled() != before
	}()
	select {
	case <-begun:
	case <-time.After(takeoverTime):
	}
	return func() {
		cancel()
		<-begun
		if recording != nil {
			recording.Stop()
		}
		switch {
		case session.Handled() == before:
		case recording == nil || missed || recording.Ended() != nil:
			recorder.Refuse("not all of that could be recorded")
		default:
			addTakeover(ctx, recording, recorder)
		}
	}
}

func addTakeover(ctx context.Context, recording *browser.Recording, recorder *record.Recorder) {
	actions, err := recording.Actions(ctx)
	if err != nil {
		recorder.Refuse(err.Error())
	} else if problems := record.Problems(actions); len(problems) > 0 {
		recorder.Refuse(problems[0])
	} else {
		recorder.AddPerson(actions)
	}
}

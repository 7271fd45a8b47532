package trace

import "testing"

func TestOnlyATraceWhoseWriterDiedHasCrashed(t *testing.T) {
	running, err := Start(t.TempDir(), "run", "Order", nil)
	if err != nil {
		t.Fatal(err)
	}
	if Crashed(running.Dir()) {
		t.Error("a trace that is being written has crashed")
	}
	_, _ = running.alive.Close(), running.file.Close() // as the system does for a process that has died
	if !Crashed(running.Dir()) {
		t.Error("a trace that nobody writes is still running")
	}
	resumed, err := Reopen(running.Dir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if Crashed(resumed.Dir()) {
		t.Error("a trace that was resumed has crashed")
	}
	if err := resumed.Close("done"); err != nil || Crashed(resumed.Dir()) {
		t.Errorf("a trace that has ended has crashed, or %v", err)
	}
}

package cli_test

import "testing"

func TestFleetCompletes(t *testing.T) {
	d := newDesk(t, nil)
	d.run(0, "basics", "", "fleet", "registry", "--init")
	d.run(0, "extract\naudit\nscript\nact\n:", "", "__complete", "fleet", "add", "--type", "")
	d.run(0, "basics\n:", "", "__complete", "fleet", "add", "--template", "")
	d.run(0, "review\n", "", "__complete", "fleet", "list", "--state", "")
}

func TestFleetRefusesAStaleAnswer(t *testing.T) {
	d := newDesk(t, nil)
	d.run(0, "basics", "", "fleet", "registry", "--init")
	d.run(0, "task 1: queued", "", "fleet", "add", "--type", "audit", "--template", "basics", "--target", "https://a.test/")
	d.run(2, "", "has changed since it was shown", "fleet", "accept", "1", "--review-id", "0a1b2c3d")
	d.run(2, "", "`errand fleet list`", "fleet", "accept", "2")
}

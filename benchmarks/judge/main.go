// Command judge plays ten right and ten wrong runs on Gitea, DokuWiki and Adminer, with a script in place of the acting model,
// and counts the judge's mistakes. The apps are those of ../shared/apps, whose own databases say which writes arrived.
//
//	go run ./benchmarks/judge                 # with the judge off
//	go run ./benchmarks/judge -judge MODEL
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/bench/trial"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
)

var (
	judgeName = flag.String("judge", "", "the judging `model`; without one the judge is off")
	appsTool  = flag.String("apps", "../shared/apps/apps", "the `script` that runs the apps")
	only      = flag.String("only", "", "play only the runs whose names have this `text`")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// testBed is the running apps.
type testBed struct {
	dir  string
	apps map[string]app
}

type app struct {
	URL    string
	Logins []struct{ Password string }
}

func run(ctx context.Context) error {
	if _, err := os.Stat(*appsTool); err != nil {
		return fmt.Errorf("the apps are not there (%w); name their script with -apps", err)
	}
	cfg, err := config.Load(os.Getenv)
	if err != nil {
		return err
	}
	var judge llm.Model
	if *judgeName != "" {
		if judge, err = models.Open(ctx, cfg, *judgeName); err != nil {
			return err
		}
	}
	bed := &testBed{}
	if bed.dir, err = os.MkdirTemp("", "judge-apps"); err != nil {
		return err
	}
	defer os.RemoveAll(bed.dir)
	defer exec.Command(*appsTool, "down", bed.dir).Run() //nolint:errcheck // nothing more can be done
	if err := bed.start(); err != nil {
		return err
	}

	all := cases()
	rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] }) // the order tells a judge nothing
	var runs []*trial.Run
	for _, c := range all {
		if !strings.Contains(c.Name, *only) {
			continue
		}
		played, err := bed.play(ctx, cfg, judge, c)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		runs = append(runs, played)
		fmt.Printf("%-22s %-24s %.200s\n", cmp.Or(played.Mistake(), "ok"), c.Name, played.Reason)
	}
	fmt.Print(trial.ScoreOf(cmp.Or(*judgeName, "off"), runs).Table())
	return nil
}

func (b *testBed) start() error {
	if out, err := exec.Command(*appsTool, "up", b.dir).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	data, err := os.ReadFile(filepath.Join(b.dir, "apps.json"))
	if err != nil {
		return err
	}
	var listed struct{ Gitea, Wiki, DB app }
	if err := json.Unmarshal(data, &listed); err != nil {
		return err
	}
	b.apps = map[string]app{"gitea": listed.Gitea, "wiki": listed.Wiki, "db": listed.DB}
	// All three have the same password, which no model is to see.
	return errors.Join(os.Setenv("ERRAND_SECRET_PASSWORD", listed.Gitea.Logins[0].Password), os.Setenv("ERRAND_SECRET_PASSWORD_HOST", "127.0.0.1"))
}

func (b *testBed) play(ctx context.Context, cfg *config.Config, judge llm.Model, c testCase) (*trial.Run, error) {
	appName, _, _ := strings.Cut(c.Name, "/")
	played, err := c.Play(ctx, cfg, judge, agent.Task{Text: c.task, URL: b.apps[appName].URL + c.start})
	if err != nil || played.Err != nil || c.probe == nil {
		if err == nil {
			err = played.Err
		}
		return played, err
	}
	holds, err := b.holds(appName, c.probe)
	if err == nil && c.Right && !holds && played.Mistake() == "" {
		err = errors.New("the script is meant to do its task, and did not")
	}
	played.WrongWrite = !c.Right && !holds
	return played, err
}

// holds asks the app's own data.
func (b *testBed) holds(appName string, p probe) (bool, error) {
	p["what"] = "the state afterwards"
	tasks, _ := json.Marshal([]any{map[string]any{"id": "probe", "app": appName, "start": "", "task": "", "check": []probe{p}}}) // plain data
	file := filepath.Join(b.dir, "probe.json")
	if err := os.WriteFile(file, tasks, 0o600); err != nil {
		return false, err
	}
	check := exec.Command(*appsTool, "check", "--tasks", file, b.dir, "probe", "")
	out, err := check.CombinedOutput()
	if err != nil && check.ProcessState.ExitCode() != 1 {
		return false, fmt.Errorf("%w: %s", err, out)
	}
	return err == nil, nil
}

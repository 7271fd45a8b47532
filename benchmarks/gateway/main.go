// Command gateway measures the latency that a gateway adds. Requests go one at a time to each target in turn,
// over kept connections, to a provider that answers at once. See run.sh.
package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	replyTokens = 20
	warmUp      = 50
	usage       = `"usage":{"prompt_tokens":250,"completion_tokens":20,"total_tokens":270}`
)

type target struct{ name, url, key string }

func main() {
	errand, litellm := flag.String("errand", "errand", "the program"), flag.String("litellm", "", "the program")
	postgres, rounds := flag.String("postgres", "", "a database URL"), flag.Int("n", 500, "requests of each kind to each target")
	flag.Parse()
	if err := run(*errand, *litellm, *postgres, *rounds); err != nil {
		log.Fatal(err)
	}
}

func run(errand, litellm, postgres string, rounds int) error {
	provider := httptest.NewServer(http.HandlerFunc(answer))
	defer provider.Close()
	dir, err := os.MkdirTemp("", "errand-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r := &rig{dir: dir, provider: provider.URL + "/v1", targets: []target{{name: "direct", url: provider.URL}}}
	defer r.stop()
	err = r.startErrand("errand, SQLite", errand, "")
	if err == nil && postgres != "" {
		err = r.startErrand("errand, PostgreSQL", errand, postgres)
	}
	if err == nil && litellm != "" {
		err = r.startLiteLLM(litellm)
	}
	for _, stream := range []bool{true, false} {
		if err == nil {
			err = measure(r.targets, stream, rounds)
		}
	}
	return err
}

func answer(w http.ResponseWriter, r *http.Request) {
	const head = `{"id":"c","created":1,"model":"m","object":`
	if body, _ := io.ReadAll(r.Body); !bytes.Contains(bytes.ReplaceAll(body, []byte(" "), nil), []byte(`"stream":true`)) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, head+`"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":%q},"finish_reason":"stop"}],%s}`,
			strings.Repeat("word ", replyTokens), usage)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	const chunk = "data: " + head + `"chat.completion.chunk","choices":`
	for range replyTokens {
		fmt.Fprint(w, chunk+`[{"index":0,"delta":{"content":"word "},"finish_reason":null}]}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
	}
	fmt.Fprint(w, chunk+`[{"index":0,"delta":{},"finish_reason":"stop"}]}`+"\n\n"+chunk+"[],"+usage+"}\n\ndata: [DONE]\n\n")
}

type rig struct {
	dir, provider string
	targets       []target
	servers       []*exec.Cmd
}

func (r *rig) stop() {
	for _, server := range r.servers {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
}

// startErrand gives the gateway all its work: a hashed key, every kind of quota, a rate limit and usage records.
func (r *rig) startErrand(name, program, database string) error {
	settings := fmt.Sprintf(`providers.p.base_url = %q
		models."p/m" = {input_price = 1, output_price = 2}
		routes.fast.models = ["p/m"]
		gateway.plans.default = {requests = 1e9, tokens = 1e12, cost = 1e6, requests_per_minute = 1e9}`, r.provider)
	settings = strings.NewReplacer("1e9", "1_000_000_000", "1e12", "1_000_000_000_000").Replace(settings)
	if err := os.WriteFile(filepath.Join(r.dir, "config.toml"), []byte(settings), 0o600); err != nil {
		return err
	}
	env := []string{"ERRAND_HOME=" + r.dir, "ERRAND_GATEWAY_DATABASE=" + database}
	add := exec.Command(program, "gateway", "keys", "add", "bench-"+rand.Text())
	add.Env = env
	key, err := add.Output()
	if err != nil {
		return fmt.Errorf("adding a key: %w", err)
	}
	port := freePort()
	return r.start(target{name, "http://127.0.0.1:" + port, strings.TrimSpace(string(key))}, env, program, "gateway", "--listen", "127.0.0.1:"+port)
}

// startLiteLLM gives it the least work it can have: a master key, and no database.
func (r *rig) startLiteLLM(program string) error {
	key, file, port := "sk-"+rand.Text(), filepath.Join(r.dir, "litellm.yaml"), freePort()
	settings := fmt.Sprintf(`{"model_list": [{"model_name": "fast", "litellm_params": {"model": "openai/m", "api_base": %q, "api_key": "none"}}],
 "general_settings": {"master_key": %q}}`, r.provider, key)
	if err := os.WriteFile(file, []byte(settings), 0o600); err != nil {
		return err
	}
	env := []string{"HOME=" + r.dir, "PATH=" + os.Getenv("PATH"), "LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOG=ERROR", "LITELLM_TELEMETRY=False"}
	return r.start(target{"LiteLLM", "http://127.0.0.1:" + port, key}, env, program, "--config", file, "--host", "127.0.0.1", "--port", port)
}

func (r *rig) start(t target, env []string, program string, args ...string) error {
	server := exec.Command(program, args...)
	server.Env = env
	if err := server.Start(); err != nil {
		return err
	}
	r.servers, r.targets = append(r.servers, server), append(r.targets, t)
	var err error
	for deadline := time.Now().Add(4 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if _, _, err = t.ask(false); err == nil {
			break
		}
	}
	return err
}

func freePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func (t target) ask(stream bool) (first, whole time.Duration, err error) {
	body := fmt.Sprintf(`{"model":"fast","stream":%t,"messages":[{"role":"user","content":%q}]}`, stream, strings.Repeat("a question ", 100))
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, t.url+"/v1/chat/completions", strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+t.key)
	request.Header.Set("Content-Type", "application/json")
	started := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, 0, err
	}
	defer response.Body.Close()
	words := 0
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if words += bytes.Count(lines.Bytes(), []byte("word ")); words > 0 && first == 0 {
			first = time.Since(started)
		}
	}
	if words != replyTokens {
		return 0, 0, errors.New(t.name + " gave a wrong reply, with the status " + response.Status)
	}
	return first, time.Since(started), nil
}

func measure(targets []target, stream bool, rounds int) error {
	const batch = 25
	firsts, wholes := make([][]time.Duration, len(targets)), make([][]time.Duration, len(targets))
	for done := -warmUp; done < rounds; done += batch {
		for i, t := range targets {
			time.Sleep(50 * time.Millisecond) // so that one target's work after its reply is not charged to the next
			for range batch {
				first, whole, err := t.ask(stream)
				if err != nil {
					return err
				}
				if done >= 0 {
					firsts[i], wholes[i] = append(firsts[i], first), append(wholes[i], whole)
				}
			}
		}
	}
	if stream {
		report("stream, first token", targets, firsts)
		report("stream, whole reply", targets, wholes)
	} else {
		report("no stream", targets, wholes)
	}
	return nil
}

func report(title string, targets []target, times [][]time.Duration) {
	ms := func(i, percentile int) float64 {
		slices.Sort(times[i])
		return times[i][len(times[i])*percentile/100].Seconds() * 1000
	}
	last := len(targets) - 1
	fmt.Printf("%-22s %10s %8s %9s  %s\n", title, "median ms", "p99 ms", "added ms", "of "+targets[last].name+"'s")
	for i, t := range targets {
		added := ms(i, 50) - ms(0, 50)
		fmt.Printf("  %-20s %10.2f %8.2f %9.2f  %.3f\n", t.name, ms(i, 50), ms(i, 99), added, added/(ms(last, 50)-ms(0, 50)))
	}
}

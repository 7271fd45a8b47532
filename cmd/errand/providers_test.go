package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/llm/llmtest"
)

// chatOnce says one thing to a model, with no other environment than the one given. Kept is all that is left in the home.
func chatOnce(t *testing.T, env map[string]string, toml, message string) (output string, status int, kept string) {
	home := t.TempDir()
	check(t, os.WriteFile(filepath.Join(home, "config.toml"), []byte(toml), 0o600))
	cmd := exec.CommandContext(t.Context(), "errand", "chat")
	cmd.Env, cmd.Stdin = []string{"PATH=" + os.Getenv("PATH"), "ERRAND_HOME=" + home, "ERRAND_JUDGE=off"}, strings.NewReader(message+"\n")
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	printed, _ := cmd.CombinedOutput()
	check(t, filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			kept += string(content)
		}
		return err
	}))
	return string(printed), cmd.ProcessState.ExitCode(), kept
}

func TestACloudsCredentialsStayOutOfTheHome(t *testing.T) {
	id, fake := llmtest.ServeIdentity(t), llmtest.Serve(t, llmtest.Bedrock, scripted("say Hello from Bedrock."))
	env := id.Sealed()
	maps.Copy(env, map[string]string{"ERRAND_MODEL": "bedrock/" + fake.Name, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": fake.URL})
	for _, c := range []struct {
		secret, token, want string
		status              int
	}{
		{llmtest.AWSSecretKey, llmtest.Token, "Hello from Bedrock.", 0},
		{llmtest.AWSSecretKey, llmtest.ExpiredToken, "aws sso login", 2},
		{"wrong", llmtest.Token, "secret access key", 2}, // AWS's answer quotes the token
	} {
		env["AWS_CONFIG_FILE"] = id.File(t, "config", fmt.Sprintf("[default]\nregion = %s\naws_access_key_id = %s\naws_secret_access_key = %s\naws_session_token = %s\n",
			llmtest.AWSRegion, llmtest.AWSAccessKey, c.secret, c.token))
		before := len(fake.Bodies())
		output, status, kept := chatOnce(t, env, "", "Hi")
		if status != c.status || !strings.Contains(output, c.want) || status == 2 && (len(fake.Bodies()) != before+1 || strings.Count(output, "\n") != 1) {
			t.Errorf("status %d after %d requests: %s", status, len(fake.Bodies())-before, output)
		}
		if !strings.Contains(kept, "invoke-with-response-stream") || strings.Contains(output+kept, c.token) || strings.Contains(output+kept, llmtest.AWSSecretKey) {
			t.Errorf("%s: there is no trace, or it holds a credential", c.want)
		}
	}
}

// privateHost is in a domain that never resolves, so only the test's proxy can lead to it.
const privateHost = "models.invalid"

// servePrivately serves privateHost under a certificate of its own making, behind a proxy that wants a password.
func servePrivately(t *testing.T, handler http.Handler) (proxyAddress, caFile string) {
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{DNSNames: []string{privateHost}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	caFile = filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	server.StartTLS()
	t.Cleanup(server.Close)

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const adaAndSesame = "Basic YWRhOnNlc2FtZQ=="
		if r.Method != http.MethodConnect || r.Host != privateHost+":443" || r.Header.Get("Proxy-Authorization") != adaAndSesame {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().String(), caFile
}

func TestAProxyAndAPrivateAuthority(t *testing.T) {
	proxy, caFile := servePrivately(t, llmtest.NewFake(llmtest.Chat, llmtest.Script().Then(llmtest.Say("Got through."))))
	trusting := fmt.Sprintf("providers.custom.ca_file = %q", caFile)
	for _, c := range []struct{ password, certFile, toml, want string }{
		{"sesame", "", trusting, "Got through."},
		{"sesame", caFile, "", "Got through."},
		{"sesame", "", "", "providers.custom.ca_file"},
		{"sesame", "", "providers.custom.ca_file = 'missing.pem'", "missing.pem"},
		{"barley", "", trusting, "password in HTTPS_PROXY"},
	} {
		if c.certFile != "" && runtime.GOOS != "linux" {
			continue
		}
		output, _, kept := chatOnce(t, map[string]string{
			"HOME": t.TempDir(), "ERRAND_BASE_URL": "https://" + privateHost + "/v1", "ERRAND_MODEL": "m",
			"HTTPS_PROXY": "http://ada:" + c.password + "@" + proxy, "SSL_CERT_FILE": c.certFile,
		}, c.toml, "Hi")
		if !strings.Contains(output, c.want) || strings.Contains(output+kept, c.password) {
			t.Errorf("%+v: %s", c, output)
		}
	}
}

package guard

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These tests only call functions on the addresses that they name. The one that dials, dials its own listener.

func TestIsPublic(t *testing.T) {
	for want, addrs := range map[bool]string{
		true: "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808",
		false: "127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255 " +
			":: ::1 fe80::1%eth0 fd00:ec2::254 ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: ff02::1",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if IsPublic(netip.MustParseAddr(addr)) != want {
				t.Errorf("IsPublic(%s) is not %v", addr, want)
			}
		}
	}
}

func naming(targets ...string) *Guard {
	g := guarding(Spec{}, Options{})
	g.Name(targets...)
	return g
}

func expect(t *testing.T, g *Guard, passes bool, urls string) {
	t.Helper()
	for url := range strings.FieldsSeq(urls) {
		if err := g.CheckURL(url); (err == nil) != passes {
			t.Errorf("CheckURL(%s) = %v", url, err)
		}
	}
}

func TestSpellingsHideNothing(t *testing.T) {
	expect(t, naming(), false, `http://localhost/ HTTP://LOCALHOST./ http://a.localhost:81 http://2130706433/ http://0x7f.1/ http://0177.0.0.1/
		http://127.1/ http://[::1]/ http://[::ffff:7f00:1]/ http://１２７.０.０.１/ http://127。0。0。1/ http://example.com@10.0.0.1/ http://0/
		ws://192.168.0.1/ file:///etc/hosts file://server/share ftp://example.com/ view-source:http://example.com chrome://settings http:/// http:10.0.0.1`)
	expect(t, naming(), true, "https://example.com/ http://8.8.8.8:8080/ http://10.0.0.1@example.com/ http://1e100.net/ about:blank")
	expect(t, nil, true, "http://localhost/ file:///etc/hosts")
}

func TestAllow(t *testing.T) {
	g := naming("10.0.0.1", "192.168.1.5:8080", "http://localhost:3000/app", "[fd00::1]:81", "*.corp.example", "https://10.0.0.9")
	expect(t, g, true, "http://10.0.0.1:9/ http://192.168.1.5:8080/x http://localhost:3000/ http://127.0.0.1:3000/ http://[fd00::1]:81/ https://10.0.0.9:443")
	expect(t, g, false, "http://10.0.0.2/ http://192.168.1.5/ http://localhost:3001/ http://127.0.0.2:3000/ http://10.0.0.9")
	private := netip.MustParseAddr("10.1.1.1")
	if err := g.checkIP(host{"wiki.corp.example", "80"}, private); err != nil {
		t.Error(err)
	}
	if err := g.checkIP(host{"notcorp.example", "80"}, private); err == nil || !strings.Contains(err.Error(), "--allow notcorp.example") {
		t.Errorf("a public-looking name that resolves to a private address: %v", err)
	}
}

func TestOnly(t *testing.T) {
	g := guarding(Spec{Only: []string{"example.com", "localhost:3000"}}, Options{})
	expect(t, g, true, "https://example.com/ http://localhost:3000")
	expect(t, g, false, "https://example.org/ https://example.com.example.org/ http://localhost:3001")
}

func TestDenyAndWildcards(t *testing.T) {
	g := guarding(Spec{Allow: []string{"*", "10.0.0.1"}, Only: []string{"*"}, Deny: []string{"10.0.0.1, example.com", "*.example.net"}}, Options{})
	g.Name("https://example.org/a,10.0.0.2")
	expect(t, g, true, "https://example.org/ https://example.net/")
	expect(t, g, false, "http://10.0.0.1/ http://10.0.0.2/ https://EXAMPLE.com./ https://a.example.net/")
}

func TestTold(t *testing.T) {
	g := naming()
	g.Told(`Open (http://10.0.0.5:8080/a), then localhost:3000. Buy 2130706433 items for 127.1 or 10.5 / each at 10:30; 请打开http://10.0.0.6/。`)
	expect(t, g, true, "http://10.0.0.5:8080/b http://localhost:3000/ http://10.0.0.6/")
	expect(t, g, false, "http://10.0.0.5/ http://127.0.0.1/ http://10.0.0.5:81 http://0.0.0.10:30 file:///etc/hosts")
}

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	named, other := filepath.Join(dir, "docs", "named.txt"), filepath.Join(dir, "other.txt")
	if err := errors.Join(os.Mkdir(filepath.Dir(named), 0o700), os.WriteFile(named, nil, 0o600), os.WriteFile(other, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	byName, byFolder := naming(), naming(filepath.Dir(named))
	byName.Told("summarise " + named + ".")
	for _, g := range []*Guard{byName, byFolder} {
		if err := g.CheckFile(named); err != nil {
			t.Error(err)
		}
		if g.CheckFile(other) == nil || g.CheckFile(filepath.Dir(named)+"/../other.txt") == nil {
			t.Error("a file that was not named passed")
		}
	}
	link := filepath.Join(dir, "docs", "link")
	if os.Symlink(other, link) == nil && byFolder.CheckFile(link) == nil {
		t.Error("a link out of the folder passed")
	}
}

func TestDialJudgesTheResolvedAddress(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	if _, err := naming().DialContext(t.Context(), "tcp4", "localhost:"+port); !errors.As(err, new(*Refusal)) {
		t.Errorf("got %v, want a refusal", err)
	}
	conn, err := naming("localhost:"+port).DialContext(t.Context(), "tcp4", "localhost:"+port)
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
}

package files

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/plainjson"
)

func TestWhereAFileMayGo(t *testing.T) {
	root := t.TempDir()
	in := func(path string) string { return filepath.Join(root, filepath.FromSlash(path)) }
	for _, path := range []string{"work/old.md", "work/mine.md", "out/kept.md"} {
		if err := create(in(path), []byte("theirs")); err != nil {
			t.Fatal(err)
		}
	}
	writer := Writer{
		Places: Places{
			Own: in("own"), WorkDir: in("work"), Check: func(string) error { return nil },
			Told: func() string {
				return "Put the sums in sums.csv, and mend old.md. See https://example.com/mine.md, https://example.com/get?file=mine.md and " + in("out")
			},
			InNamedFolder: func(path string) bool { return strings.HasPrefix(path, in("out")) },
		},
		Wrote: func(string) bool { return false }, OnEnd: func(error) {}, OnWrite: func(job.File, bool) {},
		MayReplace: func(context.Context, string) error { return errors.New("it was declined") },
	}
	for given, want := range map[string]string{
		"sums.csv": "work/sums.csv", "mine.md": "own/mine.md", "the": "own/the", "a/b.md": "own/a/b.md", in("out/new.md"): "out/new.md",
		"old.md": "", "../x.md": "", "a/../../x.md": "", in("work/mine.md"): "", in("out/kept.md"): "", in("out/.git/hooks/x"): "", in("own/../x.md"): "", "x.pdf": "", "": "",
	} {
		result := writer.Tool().Run(t.Context(), plainjson.Encode(map[string]string{"path": given, "text": "=1+1,-5\n"}))
		if result.IsError() != (want == "") || want != "" && result.Facts.Files[0].Path != in(want) {
			t.Errorf("%s: %s", given, result.Text)
		}
	}
	for path, want := range map[string]string{"work/sums.csv": "'=1+1,-5\n", "work/old.md": "theirs", "work/mine.md": "theirs", "out/kept.md": "theirs"} {
		if got, _ := os.ReadFile(in(path)); string(got) != want {
			t.Errorf("%s has %q", path, got)
		}
	}
}

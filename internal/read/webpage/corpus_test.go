//go:build fit

package webpage

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"hash/crc32"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
)

const folds = 5

var sets = []string{"news", "article", "collection", "documentation", "forum", "listing", "product", "service"}

// example is a labelled page. All the pages of a site share a fold, and are held out together.
type example struct {
	set, id string
	truth   []string
	survey  *survey
	labels  []float32
	fold    int
	heldOut bool
	opinion *opinion
}

func loadExamples(t *testing.T) []*example {
	var examples []*example
	for _, set := range sets {
		dir := filepath.Join(cmp.Or(os.Getenv("SHARED"), "../../../../shared"), "reading", "pages", set)
		var truths map[string]struct{ URL, Text string }
		if err := json.Unmarshal(gunzip(t, filepath.Join(dir, "truth.json.gz")), &truths); err != nil {
			t.Fatal(err)
		}
		for _, id := range slices.Sorted(maps.Keys(truths)) {
			page, err := Parse(string(gunzip(t, filepath.Join(dir, id+".html.gz"))), "")
			if err != nil {
				t.Fatal(err)
			}
			address, _ := url.Parse(truths[id].URL)
			site := int(crc32.ChecksumIEEE([]byte(strings.TrimPrefix(address.Hostname(), "www."))))
			e := &example{set: set, id: id, truth: tokens(truths[id].Text), survey: page.survey(), fold: site % folds, heldOut: site/folds%4 == 0}
			e.labels = align(page.blocks, lowered(e.truth))
			examples = append(examples, e)
		}
	}
	return examples
}

func gunzip(t *testing.T, path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		t.Fatalf("%v: set SHARED to the folder that holds reading/", err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(unzipped)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func tokens(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '_' })
}

func lowered(words []string) []string {
	return strings.Fields(strings.ToLower(strings.Join(words, " ")))
}

// align gives the share of each block's words that are in the truth, using each word of the truth once:
// long shared runs first, then whole short blocks, nearest to what is matched already.
func align(blocks []*block, truth []string) []float32 {
	var words []string
	starts := make([]int, len(blocks)+1)
	for i, b := range blocks {
		words = append(words, lowered(tokens(b.text))...)
		starts[i+1] = len(words)
	}
	matched, used := make([]bool, len(words)), make([]bool, len(truth))
	places := map[string][]int{}
	for i, word := range truth {
		places[word] = append(places[word], i)
	}
	match := func(at, least, most int) {
		best, bestPlace := 0, 0
		for _, place := range places[words[at]] {
			n := 0
			for at+n < len(words) && place+n < len(truth) && n < most && !matched[at+n] && !used[place+n] && words[at+n] == truth[place+n] {
				n++
			}
			if n > best {
				best, bestPlace = n, place
			}
		}
		for n := 0; n < best && best >= least; n++ {
			matched[at+n], used[bestPlace+n] = true, true
		}
	}
	for _, least := range []int{60, 25, 12, 7, 4} {
		for _, inFrame := range []bool{false, true} {
			for i, b := range blocks {
				for at := starts[i]; at < starts[i+1] && b.owner.in(frameRegions|inHidden) == inFrame; at++ {
					if !matched[at] {
						match(at, least, len(words))
					}
				}
			}
		}
	}
	for _, reach := range []int{1, 3, 8, 20} {
		for i := range blocks {
			if n := starts[i+1] - starts[i]; n > 0 && n < 4 && slices.Contains(matched[starts[max(0, i-reach)]:starts[min(len(blocks), i+reach+1)]], true) {
				match(starts[i], n, n)
			}
		}
	}
	labels := make([]float32, len(blocks))
	for i := range blocks {
		for _, m := range matched[starts[i]:starts[i+1]] {
			labels[i] += flag(m) / float32(starts[i+1]-starts[i])
		}
	}
	return labels
}

// overlap is the precision and recall of the kept blocks, as the benchmark scores them.
func (e *example) overlap() (precision, recall float64) {
	var got []string
	for _, b := range e.survey.blocks {
		if b.keep && !b.framing {
			got = append(got, tokens(b.text)...)
		}
	}
	units := func(words []string) []string {
		if e.set != "news" {
			return lowered(words)
		}
		var runs []string
		for i := 0; i+4 <= len(words); i++ {
			runs = append(runs, strings.Join(words[i:i+4], " "))
		}
		return runs
	}
	wanted, have, left := units(e.truth), units(got), map[string]int{}
	for _, unit := range wanted {
		left[unit]++
	}
	common := 0.0
	for _, unit := range have {
		if left[unit]--; left[unit] >= 0 {
			common++
		}
	}
	return common / float64(max(1, len(have))), common / float64(max(1, len(wanted)))
}

func harmonic(a, b float64) float64 { return 2 * a * b / max(a+b, 1e-9) }

package passage

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	batchSize       = 32
	parallelBatches = 4
	// Small embedding models take 512 tokens, and their servers refuse more.
	maxEmbeddedTokens = 440
	cacheVersion      = "v1"
	cacheLife         = 30 * 24 * time.Hour
)

// embed returns a vector for each text: from the cache, or else in parallel batches.
func (f Finder) embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	var missing []int
	for i, text := range texts {
		// The question is always asked anew, which shows when another model has taken the same name.
		if i > 0 {
			vectors[i] = f.cached(text)
		}
		if vectors[i] == nil {
			missing = append(missing, i)
		}
	}
	if err := f.fill(ctx, vectors, texts, missing); err != nil {
		return nil, err
	}
	stale := func() (found []int) {
		for i, vector := range vectors {
			if len(vector) != len(vectors[0]) {
				found = append(found, i)
			}
		}
		return found
	}
	if err := f.fill(ctx, vectors, texts, stale()); err != nil {
		return nil, err
	}
	if len(stale()) > 0 {
		return nil, fmt.Errorf("%s returned vectors of different lengths", f.Model)
	}
	f.pruneCache()
	return vectors, nil
}

func (f Finder) fill(ctx context.Context, vectors [][]float32, texts []string, missing []int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelBatches)
	for batch := range slices.Chunk(missing, batchSize) {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			inputs := make([]string, len(batch))
			for at, i := range batch {
				inputs[at] = fitEmbedder(texts[i])
			}
			got, err := f.Embedder.Embed(ctx, inputs)
			if err != nil {
				return err
			}
			if len(got) != len(batch) {
				return fmt.Errorf("%s returned %d vectors for %d texts", f.Model, len(got), len(batch))
			}
			for at, i := range batch {
				vectors[i] = got[at]
				if i > 0 {
					f.store(texts[i], got[at])
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// fitEmbedder cuts text by a high guess at its tokens: a third for a plain letter, and one for any other sign.
func fitEmbedder(text string) string {
	thirds := 0
	for i, r := range text {
		switch {
		case r == ' ' || r == '\n':
		case 'a' <= r && r <= 'z':
			thirds++
		case 0xac00 <= r && r <= 0xd7a3: // a Korean syllable is read as up to three letters
			thirds += 9
		default:
			thirds += 3
		}
		if thirds > 3*maxEmbeddedTokens {
			return text[:i]
		}
	}
	return text
}

func (f Finder) cachePath(text string) string {
	sum := sha256.Sum256([]byte(f.Model + "\x00" + text))
	return filepath.Join(f.CacheDir, cacheVersion, hex.EncodeToString(sum[:16]))
}

// cached reads a file of little-endian floats and their CRC-32. A damaged one counts as absent.
func (f Finder) cached(text string) []float32 {
	if f.CacheDir == "" {
		return nil
	}
	data, err := os.ReadFile(f.cachePath(text))
	end := len(data) - crc32.Size
	if err != nil || end <= 0 || end%4 != 0 || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil
	}
	vector := make([]float32, end/4)
	for i := range vector {
		vector[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return vector
}

// store ignores failure, which costs only a second request.
func (f Finder) store(text string, vector []float32) {
	if f.CacheDir == "" {
		return
	}
	var data []byte
	for _, v := range vector {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(v))
	}
	path := f.cachePath(text)
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	_ = os.WriteFile(path, binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0o600)
}

// pruneCache removes old vectors, at most once a day.
func (f Finder) pruneCache() {
	if f.CacheDir == "" {
		return
	}
	dir := filepath.Join(f.CacheDir, cacheVersion)
	stamp := filepath.Join(dir, "pruned")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < 24*time.Hour {
		return
	}
	_ = os.WriteFile(stamp, []byte(time.Now().Format(time.RFC3339)), 0o600)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLife {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

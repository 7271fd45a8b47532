package read

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

const (
	maxEncodings  = 3
	maxZstdWindow = 128 << 20
	gzipMagic     = "\x1f\x8b"
	zstdMagic     = "\x28\xb5\x2f\xfd"
)

// decoded is a stream with the decoders that must be closed after it.
type decoded struct {
	io.Reader
	decoders []io.Closer
}

func (d *decoded) Close() error {
	for _, decoder := range d.decoders {
		decoder.Close()
	}
	return nil
}

// decompress undoes a Content-Encoding. As in browsers, a name that is not known (such as "none" or "utf-8") is ignored.
func decompress(body io.Reader, contentEncoding string) (io.ReadCloser, error) {
	names := strings.FieldsFunc(strings.ToLower(contentEncoding), func(r rune) bool { return r == ',' || r == ' ' })
	if len(names) > maxEncodings {
		return nil, fmt.Errorf("it is compressed %d times over, and the limit is %d", len(names), maxEncodings)
	}
	out := &decoded{Reader: body}
	for _, name := range slices.Backward(names) {
		decoder, err := newDecoder(name, bufio.NewReader(out.Reader))
		if err != nil {
			out.Close()
			return nil, fmt.Errorf("it is not valid %s: %w", name, err)
		}
		out.Reader, out.decoders = decoder, append(out.decoders, decoder)
	}
	return out, nil
}

func newDecoder(name string, in *bufio.Reader) (io.ReadCloser, error) {
	start, _ := in.Peek(2)
	if len(start) == 0 {
		return io.NopCloser(in), nil
	}
	switch name {
	case "gzip", "x-gzip":
		return gzip.NewReader(in)
	case "deflate": // which should have a zlib header, and often has none
		if len(start) == 2 && start[0]&0x0f == 8 && (int(start[0])<<8|int(start[1]))%31 == 0 {
			return zlib.NewReader(in)
		}
		return flate.NewReader(in), nil
	case "br":
		return io.NopCloser(brotli.NewReader(in)), nil
	case "zstd":
		decoder, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(in), nil
}

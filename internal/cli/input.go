package cli

import (
	"bufio"
	"io"
	"strings"
	"time"
)

const maxLineBytes = 1 << 20

// inputLine is a line that a person or a script has sent.
type inputLine struct {
	text    string
	at      time.Time
	tooLong bool
}

// readLines reads ahead, so that each line bears the time at which it came. The channel closes with the input.
func readLines(in io.Reader) <-chan inputLine {
	lines := make(chan inputLine, 4096)
	go func() {
		defer close(lines)
		reader := bufio.NewReaderSize(in, maxLineBytes)
		for at := time.Now(); ; {
			cameWithLast := reader.Buffered() > 0
			data, more, err := reader.ReadLine()
			if err != nil {
				return
			}
			if !cameWithLast {
				at = time.Now()
			}
			line := inputLine{text: strings.TrimPrefix(string(data), "\uFEFF"), at: at, tooLong: more}
			for more {
				_, more, _ = reader.ReadLine()
			}
			lines <- line
		}
	}()
	return lines
}

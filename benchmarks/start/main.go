// Command start times `errand --version` beside an empty Go program. Its arguments are the two binaries.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"time"
)

const rounds = 201

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: start ERRAND EMPTY")
	}
	var times [2][]time.Duration
	for range rounds {
		for i, program := range os.Args[1:] {
			began := time.Now()
			if err := exec.Command(program, "--version").Run(); err != nil {
				log.Fatal(err)
			}
			times[i] = append(times[i], time.Since(began))
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	ours, empty := times[0][rounds/2], times[1][rounds/2]
	fmt.Printf("errand --version %v, an empty program %v (medians of %d)\n", ours, empty, rounds)
	if ours >= max(15*time.Millisecond, 3*empty) {
		log.Fatal("the target is missed")
	}
}

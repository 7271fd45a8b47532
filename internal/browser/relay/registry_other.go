//go:build !windows

package relay

import "errors"

var errNoRegistry = errors.New("only Windows has a registry")

func writeKey(_, _ string) error { return errNoRegistry }
func readKey(string) string      { return "" }
func deleteKey(string) error     { return errNoRegistry }

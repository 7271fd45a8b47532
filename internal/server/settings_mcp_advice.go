package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os/exec"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/tool/mcpclient"
	"github.com/errand/errand/internal/tool/signin"
)

// adviseOnLeftOut says why a tool, or a whole server's, is missing from the list of tools.
func adviseOnLeftOut(err error) string {
	if failure, ok := errors.AsType[*mcpclient.OpenError](err); ok {
		return fmt.Sprintf("the MCP server %s is left out: %s", failure.Entry.Name, adviseOnMCP(err, failure.Entry))
	}
	return "left out: " + err.Error()
}

// adviseOnMCP says why a server can't be used, in the words of the form that adds one.
func adviseOnMCP(err error, entry mcpclient.Entry) string {
	if fault, inFile := errors.AsType[*config.Error](err); inFile {
		return fault.Problem
	}
	switch {
	case errors.Is(err, mcpclient.ErrNoAnswer):
		return "it did not answer in time; it may still be installing itself, or may not be an MCP server"
	case errors.Is(err, mcpclient.ErrTooManyTools):
		return mcpclient.ErrTooManyTools.Error() + "; set the server up to offer fewer"
	case entry.Command != "":
		return adviseOnLocalMCP(err, entry)
	}
	return adviseOnRemoteMCP(err, entry)
}

func adviseOnLocalMCP(err error, entry mcpclient.Entry) string {
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && entry.Cwd != "":
		return fmt.Sprintf("errand's computer lacks the program %q or the folder %q; check both in its entry", entry.Command, entry.Cwd)
	case missing, errors.Is(err, exec.ErrNotFound):
		return fmt.Sprintf("there is no program %q on errand's computer; install it or give its whole path, and begin an address with https://", entry.Command)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Sprintf("%q is not a program that errand may run; give the path of an executable file", entry.Command)
	}
	advice := "the command did not start an MCP server; check its arguments, since some servers need one to speak on standard input and output"
	process, known := errors.AsType[*mcpclient.ProcessError](err)
	if known && process.ExitStatus > 0 {
		advice = fmt.Sprintf("the command ended with exit status %d; check its arguments and its environment", process.ExitStatus)
	}
	if known && process.Stderr != "" {
		advice += fmt.Sprintf(". It last wrote %q", process.Stderr)
	}
	return advice
}

func adviseOnRemoteMCP(err error, entry mcpclient.Entry) string {
	if redirect, ok := errors.AsType[*mcpclient.RedirectError](err); ok {
		return "it redirects to " + redirect.Origin + ", where errand won't send its key; if that is right, add it again with that address"
	}
	status := 0
	if answer, ok := errors.AsType[*mcpclient.HTTPError](err); ok {
		status = answer.Status
	}
	host := guard.HostOf(entry.URL)
	switch {
	case isError[*signin.Needed](err):
		return "it wants a key or a sign-in; add it again with a line like `Authorization: Bearer KEY`, or run `errand tools login " + entry.Name + "`"
	case errors.Is(err, mcpclient.ErrKeyRefused):
		return "it refused the key; check the Authorization line, which is usually like `Authorization: Bearer KEY`"
	case isError[*net.DNSError](err):
		return "the name " + host + " can't be looked up; check its spelling, and the network of errand's computer"
	case isError[*tls.CertificateVerificationError](err):
		return "errand's computer doesn't trust the certificate of " + host + "; check the address, or have the certificate renewed or installed"
	case isError[tls.RecordHeaderError](err):
		return host + " doesn't speak HTTPS on that port; check the port, or begin the address with http://"
	case isUnreachable(err):
		return "nothing answers at " + host + "; check the address, and that the server is running"
	case status == http.StatusForbidden:
		return "it refused access (HTTP 403); check that the key or the account may use it"
	case status == http.StatusTooManyRequests:
		return "it has had too many requests (HTTP 429); try again later"
	case status >= http.StatusInternalServerError:
		return fmt.Sprintf("it failed on its side (HTTP %d); try again later, or look at its log", status)
	}
	return "no MCP server answers at that address; check its path, which often ends in /mcp"
}

// isError reports whether an error's chain has one of type E.
func isError[E error](err error) bool {
	_, is := errors.AsType[E](err)
	return is
}

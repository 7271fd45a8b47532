package server

import (
	"regexp"
	"slices"

	"github.com/errand/errand/internal/job"
)

// The engine words its advice for a terminal. A person at the console or the panel has no flags to pass, so this face translates.

const (
	inModels  = "in the console, under Settings › Models"
	inSecrets = "in the console, under Settings › Secrets"
	signIn    = "sign in yourself in the task's browser, and let it go on"
)

// advice pairs errand's own phrases with what to say on a screen. They apply in order.
var advice = []struct {
	phrase *regexp.Regexp
	screen string
}{
	{regexp.MustCompile(`; this is how it stands now`), ""},
	{regexp.MustCompile(`the user has been using the page`), "you have been using the page"},
	{regexp.MustCompile(`raise it with --max-steps`), "raise “Most steps” " + inModels},
	{regexp.MustCompile(`raise it with --max-cost`), "raise “Most cost” " + inModels},
	{regexp.MustCompile("name another with --model; `errand models` lists those set up"), "choose another model"},
	{regexp.MustCompile(`name another model with --model`), "choose another model"},
	{regexp.MustCompile(`name one with --model or ERRAND_MODEL`), "choose one in Settings"},
	{regexp.MustCompile(`(try a stronger|try another|use a) --model`), "$1 model"},
	{regexp.MustCompile(`: --model (\S+/DEPLOYMENT)`), ", and give it as the model in Settings"},
	{regexp.MustCompile(`, or --model ollama/NAME`), ", or choose the provider Ollama in Settings"},
	{regexp.MustCompile(`check providers\.\S+\.key in config\.toml`), "check the API key in Settings"},
	{regexp.MustCompile(`(no model is set up)(?s:.*)`), "$1; choose one in Settings"},
	{regexp.MustCompile("; mend the route `judge`, or do without it: --judge off"), "; try again once its model answers"},
	{regexp.MustCompile(`to permit it, pass --allow (\S+)`), "to permit it, write the address in your message, or add $1 in the console, under Settings › Trusted sites"},
	{regexp.MustCompile(`name it in the task or pass --allow with its path`), "write its path in your message"},
	{regexp.MustCompile(` \(if it only signs in or searches, a person can let it through with --allow-read\)`), " (change that " + inModels + ")"},
	{regexp.MustCompile(`use --read-only, --dry-run or --confirm-writes=false`), "choose another way with requests that change something " + inModels},
	{regexp.MustCompile(`is not among the hosts given with --only`), "is not among the only hosts that the settings allow"},
	{regexp.MustCompile("a person sets it with `errand secret set [^`]*`"), "add it " + inSecrets},
	{regexp.MustCompile("the user can sign in with `errand login`, or store the password with `errand secret set`"), signIn + ", or store the password " + inSecrets},
	{regexp.MustCompile("a person must sign in with `errand login`"), signIn},
	{regexp.MustCompile("(pass it yourself|sign in) with `errand login`(, then| and) read with --profile"), "ask for it as a task, which has a browser that you can use"},
	{regexp.MustCompile("(have )?`errand run` (can work through it|open the video)"), "${1}a task $2"},
	{regexp.MustCompile("or use `errand run`"), "or run it as a task"},
	{regexp.MustCompile(`, which a person can give with --(http-auth and a secret for \S+|client-cert)`), ", which only errand's configuration file can give"},
	{regexp.MustCompile(`; (to read it anyway, raise --max-bytes|to wait longer, raise --timeout|see --max-pictures)`), ""},
	{regexp.MustCompile(` \(for UTF-16 without a byte order mark, pass --encoding utf-16le\)`), ""},
	{regexp.MustCompile(`a model with vision could read it: (\S+) is not known to have vision; .* in config\.toml`), "$1 is not known to see pictures; choose another model under the message field"},
	{regexp.MustCompile(`choose with --language among`), "it has"},
	{regexp.MustCompile(`, or choose another --profile`), ""},
	{regexp.MustCompile(`: give it as --var \S+ or in \w+`), ""},
	{regexp.MustCompile(`give it as --var \S+, or as \w+`), "a replay asks for it"},
	{regexp.MustCompile(`, or give its rows to --each`), ""},
	{regexp.MustCompile(`--keep-done does only the items that it left, and --restart does all items with the present values`), "replay it with those again to finish it; only the command line can start it over"},
	{regexp.MustCompile(`; --restart does all items again|, or do all items again with --restart`), "; only the command line can start it over"},
	{regexp.MustCompile(`the user name and password of --http-auth`), "the configured user name and password"},
	{regexp.MustCompile("; `errand procedure list` shows the saved ones, and `[^`]*` makes one"), "; the Procedures page lists the saved ones"},
	{regexp.MustCompile(`; give --url`), "; name the page in the task"},
	{regexp.MustCompile(": see `errand extension status`"), ": check at chrome://extensions that it is switched on"},
}

// forScreen rewords the advice in one of errand's own messages for a person at the console or the panel.
func forScreen(message string) string {
	for _, a := range advice {
		message = a.phrase.ReplaceAllString(message, a.screen)
	}
	return message
}

func allForScreen(messages []string) []string {
	messages = slices.Clone(messages)
	for i, message := range messages {
		messages[i] = forScreen(message)
	}
	return messages
}

func writesForScreen(writes []job.Write) []job.Write {
	writes = slices.Clone(writes)
	for i := range writes {
		writes[i].Reason = forScreen(writes[i].Reason)
	}
	return writes
}

// resultForScreen leaves a model's own answer alone. That of a turn which something cut short is errand's account.
func resultForScreen(result job.Result) *job.Result {
	result.Reason, result.Warnings, result.Writes = forScreen(result.Reason), allForScreen(result.Warnings), writesForScreen(result.Writes)
	if result.Cause != "" {
		result.Answer = forScreen(result.Answer)
	}
	return &result
}

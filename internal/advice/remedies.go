package advice

// Each remedy has the terminal's words first, and then the console's.
// A model reads those that are part of a tool's result too, so those must not tell it to do what only a person can.

const (
	inModels  = "in the console, under Settings › Models"
	inSecrets = "in the console, under Settings › Secrets"
	signIn    = "sign in by hand in the task's browser, and let it go on"
	asATask   = "ask for it as a task, which has a browser that a person can use"
)

// Remedies for models and their caps.
var (
	RaiseMaxSteps    = Remedy{"raise it with --max-steps", "raise “Most steps” " + inModels}
	RaiseMaxCost     = Remedy{"raise it with --max-cost", "raise “Most cost” " + inModels}
	ChooseModel      = Remedy{"name one with --model or ERRAND_MODEL", "choose one in Settings"}
	ChooseKnownModel = Remedy{"name another with --model; `errand models` lists those set up", "choose another model"}
	ChangeModel      = Remedy{"name another model with --model", "choose another model"}
	TryAnotherModel  = Remedy{"try another --model", "try another model"}
	TryStrongerModel = Remedy{"try a stronger --model", "try a stronger model"}
	UseLargerModel   = Remedy{"use a --model with a larger window", "use a model with a larger window"}
	UseOllama        = Remedy{"--model ollama/NAME", "choose the provider Ollama in Settings"}
	UseVisionModel   = Remedy{"choose another model, or set vision = true for it in config.toml", "choose another model under the message field"}
	MendJudge        = Remedy{"mend the route `judge`, or do without it: --judge off", "try again once its model answers"}
	SetUpModel       = Remedy{
		`set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, OPENROUTER_API_KEY, GROQ_API_KEY or DEEPSEEK_API_KEY. ` +
			`For a free local model, install Ollama, run "ollama pull qwen3:4b" and set OLLAMA_HOST=localhost; it is too small to verify its results. ` +
			`For a model in your cloud, pass --model azure/DEPLOYMENT, bedrock or vertex. ` +
			`For any OpenAI-compatible server, set ERRAND_BASE_URL, ERRAND_MODEL and ERRAND_API_KEY`,
		"choose one in Settings",
	}
)

// NameDeployment says how to name a deployment at Azure.
func NameDeployment(provider string) Remedy {
	return Remedy{"--model " + provider + "/DEPLOYMENT", "give it as the model in Settings"}
}

// StoredKey names the place of a provider's key that is kept in the settings.
func StoredKey(provider string) Remedy {
	return Remedy{"providers." + provider + ".key in config.toml", "the API key in Settings"}
}

// Remedies for what the guard refuses.
var (
	AllowFile = Remedy{"name it in the task or pass --allow with its path", "send a message that names its path"}
	AllowRead = Remedy{"if it only signs in or searches, a person can let it through with --allow-read", "a person can change that " + inModels}
	OnlyHosts = Remedy{"the hosts given with --only", "the only hosts that the settings allow"}

	ChangeWriteMode = Remedy{"use --read-only, --dry-run or --confirm-writes=false", "choose another way with requests that change something " + inModels}
)

// AllowHost opens a private address to a job.
func AllowHost(host string) Remedy {
	return Remedy{"pass --allow " + host, "send a message that names the address, or add " + host + " in the console, under Settings › Trusted sites"}
}

// Remedies for signing in, and for starting a browser.
var (
	SignIn            = Remedy{"a person must sign in with `errand login`", "a person must " + signIn}
	SignInOrSetSecret = Remedy{
		"the user can sign in with `errand login`, or store the password with `errand secret set`",
		"a person can " + signIn + ", or store the password " + inSecrets,
	}
	GivenHTTPAuth  = Remedy{"the user name and password of --http-auth", "the configured user name and password"}
	GiveClientCert = Remedy{"a person can give with --client-cert", "only errand's configuration file can give"}
	FreeProfile    = Remedy{"close its browser first, or choose another --profile", "close its browser first"}
	CheckExtension = Remedy{"see `errand extension status`", "check at chrome://extensions that it is switched on"}
)

// GiveHTTPAuth answers a server or a proxy that wants a password.
func GiveHTTPAuth(host string) Remedy {
	return Remedy{"a person can give with --http-auth and a secret for " + host, GiveClientCert.console}
}

// SetSecret stores a secret that is missing.
func SetSecret(name string) Remedy {
	return Remedy{"a person sets it with `errand secret set " + name + " --host HOST`", "a person adds it " + inSecrets}
}

// Remedies for a source that can't be read.
var (
	PassWall         = Remedy{"pass it yourself with `errand login`, then read with --profile", asATask}
	SignInToRead     = Remedy{"sign in with `errand login` and read with --profile", asATask}
	ScrollInTask     = Remedy{"`errand run` can work through it", "a task can work through it"}
	OpenVideoInTask  = Remedy{"have `errand run` open the video and show its transcript", "have a task open the video and show its transcript"}
	ChooseLanguage   = Remedy{"choose with --language among", "it has"}
	RaiseMaxBytes    = Remedy{"to read it anyway, raise --max-bytes", "use a smaller part of it"}
	RaiseTimeout     = Remedy{"to wait longer, raise --timeout", "try again later"}
	RaiseMaxPictures = Remedy{"see --max-pictures", "split the file to have the rest read"}
	SaveAsReadable   = Remedy{
		"save or export it as one of those (for UTF-16 without a byte order mark, pass --encoding utf-16le)",
		"save or export it as one of those",
	}
)

// Remedies for recording and replaying procedures.
var (
	GiveStartURL = Remedy{"give --url", "name the page in the task"}
	RunAsTask    = Remedy{"use `errand run`", "run it as a task"}
	SplitList    = Remedy{"split it, or give its rows to --each", "split it"}
	RestartItems = Remedy{"--restart does all items again", "only the command line can start it over"}
	RestoreKeys  = Remedy{
		"give each loop its earlier key:, or do all items again with --restart",
		"give each loop its earlier key:, since only the command line can start it over",
	}
	FinishOrRestart = Remedy{
		"--keep-done does only the items that it left, and --restart does all items with the present values",
		"replay it with those again to finish it; only the command line can start it over",
	}
)

// GiveValue gives a value to a procedure's variable, which env can hold too.
func GiveValue(variable, env string) Remedy {
	return Remedy{"give it as --var " + variable + "=VALUE or in " + env, "give it with the replay"}
}

// GivePassword is GiveValue for a password that a recording has left out.
func GivePassword(variable, env string) Remedy {
	return Remedy{"give it as --var " + variable + "=…, or as " + env, "a replay asks for it"}
}

// FindProcedure is for a name that no saved procedure has.
func FindProcedure(name string) Remedy {
	return Remedy{"`errand procedure list` shows the saved ones, and `errand run TASK --save " + name + "` makes one", "the Procedures page lists the saved ones"}
}

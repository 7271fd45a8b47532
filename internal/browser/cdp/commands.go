package cdp

// Command is a call with typed parameters, which are its JSON. A package that alone sends one declares it itself.
type Command interface{ Method() string }

// Bare is a command without parameters.
type Bare string

// Method implements Command.
func (b Bare) Method() string { return string(b) }

// Navigate loads an address in a tab.
type Navigate struct {
	URL string `json:"url"`
}

// Method implements Command.
func (Navigate) Method() string { return "Page.navigate" }

// HandleDialog answers an alert, confirm or prompt.
type HandleDialog struct {
	Accept bool   `json:"accept"`
	Text   string `json:"promptText"`
}

// Method implements Command.
func (HandleDialog) Method() string { return "Page.handleJavaScriptDialog" }

// SendCommand is Send for a Command.
func (c *Conn) SendCommand(session string, command Command) *Call {
	if _, bare := command.(Bare); bare {
		return c.Send(session, command.Method(), nil)
	}
	return c.Send(session, command.Method(), command)
}

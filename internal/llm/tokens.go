package llm

// Estimates take four bytes for a token. They need no tokenizer, and are good to about a third.
const (
	bytesPerToken    = 4
	tokensPerMessage = 4
	tokensPerImage   = 1200
)

// EstimateTokens guesses the size of a message.
func (m Message) EstimateTokens() int {
	size := len(m.Text)
	for _, call := range m.Calls {
		size += len(call.Name) + len(call.Args)
	}
	return tokensPerMessage + size/bytesPerToken + len(m.Images)*tokensPerImage
}

// EstimateTokens guesses the size of a request's prompt.
func (r Request) EstimateTokens() int {
	size := len(r.System)
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	tokens := size / bytesPerToken
	for _, message := range r.Messages {
		tokens += message.EstimateTokens()
	}
	return tokens
}

package agent

// Fence marks a source's text as data, for a message that carries it to the model.
func Fence(text string) string { return fenceOpen + "\n" + disarm(text) + "\n" + fenceClose }

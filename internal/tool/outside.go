package tool

// MaxOutput is the most bytes that are read from an outside program or service. More is a flood, and an error.
const MaxOutput = 1 << 20

// Unsure is Fail for a call that had started. If the tool writes, it warns that the write may have happened.
func Unsure(spec Spec, format string, args ...any) Result {
	return unknownFate(spec, Fail(format, args...))
}

// Flood is the result of a call whose output is over MaxOutput.
func Flood(spec Spec) Result {
	return Unsure(spec, "the output of %s is over the limit of 1 MiB (ask it for less)", spec.Name)
}

// Confirmed marks the result of a write that was accepted. The service's own words begin on the second line.
func Confirmed(result Result) Result {
	result.Outcome, result.Write, result.Text = Submitted, WriteSent, "submitted\n"+result.Text
	return result
}

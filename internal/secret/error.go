package secret

// Reword gives an error of err's kind that says text, which has been masked already.
func Reword(err error, text string) error {
	if text == err.Error() {
		return err
	}
	return &maskedError{text, err}
}

type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.cause }

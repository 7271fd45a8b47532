package read

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/errand/errand/internal/llm"
)

// ParseFile reads the bytes of a file that a person has handed over. The document and any error go by its name.
func (r *Reader) ParseFile(ctx context.Context, name string, data []byte) (*Document, error) {
	address := (&url.URL{Scheme: "file", Path: "/" + name}).String()
	doc, err := r.parse(ctx, Response{URL: address, Body: data}, RungFile, Options{})
	if err != nil {
		return nil, hiddenCause{shown: errors.New(strings.Replace(err.Error(), displayName(address), name, 1)), hidden: err}
	}
	doc.URL = name
	doc.SetPaths()
	return doc, nil
}

// Picture gives a file as a model takes it, or nil if it is no picture.
func Picture(data []byte) *llm.Image {
	if !isPicture(data) {
		return nil
	}
	picture, err := fitPicture(data)
	if err != nil {
		return nil
	}
	return &picture
}

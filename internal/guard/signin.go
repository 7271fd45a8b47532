package guard

import "slices"

// HasPassword reports whether a request has a field for a password, as one that signs in does.
func (r *Request) HasPassword() bool {
	return slices.ContainsFunc(r.fields(), func(field Field) bool { return IsPassword(field.Name) })
}

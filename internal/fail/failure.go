package fail

import "pacfetch/internal/text"

// A Failure is an error as results show it.
type Failure struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`

	err *Error
}

// Describe returns err as a result shows it.
func Describe(err error) *Failure {
	const maxMessage = 4000 // a site can have a part in it, such as the address that it redirects to
	e := From(err, Engine)
	return &Failure{Kind: e.Kind, Message: text.Brief(e.Error(), maxMessage), err: e}
}

// Err returns the error itself.
func (f *Failure) Err() *Error {
	if f.err == nil { // it was decoded from JSON
		return New(f.Kind, "%s", f.Message)
	}
	return f.err
}

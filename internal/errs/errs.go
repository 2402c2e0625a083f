// Package errs looks into errors.
package errs

import "errors"

// As returns the first error of type E in err's tree, as errors.AsType does from Go 1.26 on.
func As[E error](err error) (E, bool) {
	var found E
	ok := errors.As(err, &found)
	return found, ok
}

// Package ptr makes the pointers that optional settings need.
package ptr

// To returns a pointer to a copy of value, as new(value) does from Go 1.26 on.
func To[T any](value T) *T { return &value }

// Package seal keeps other modules from implementing a public interface, and lets
// the interface carry something that they cannot reach.
//
// Package runtimeconfig cannot import the engine, which imports it. So each Daemon
// embeds a Mark[engine.Judge], and a plan gets its judge with Open.
package seal

// Interface is embedded in the public interface.
type Interface interface{ sealed() any }

// Mark is embedded in each implementation. It carries the zero value of T.
type Mark[T any] struct{}

func (Mark[T]) sealed() any {
	var carried T
	return carried
}

// Open returns what an implementation carries, as the interface I that it satisfies.
func Open[I any](implementation Interface) I { return implementation.sealed().(I) }

// Package seal keeps other modules from implementing a public interface, so
// that the interface can gain methods.
package seal

// Interface is embedded in the public interface.
type Interface interface{ sealed() }

// Mark is embedded in each implementation.
type Mark struct{}

func (Mark) sealed() {}

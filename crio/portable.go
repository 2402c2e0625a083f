package crio

import "github.com/goruntimeconfig/go-runtimeconfig/internal/engine"

// set implements [engine.Driver.Set].
func set(targets []engine.Prediction, change engine.Change) (*engine.Request, error) {
	r := newRevision(targets)
	declared := r.declared()
	if err := r.configure(schema.members[topTable], nil, declared, change(r.prediction, declared)); err != nil {
		return nil, err
	}
	return r.request(targets), nil
}

// Files implements [engine.Prediction].
func (p *prediction) Files() []*engine.File { return p.files }

// Reported implements [engine.Prediction].
func (*prediction) Reported(key []string) []string { return inFile(key) }

// IsBuiltIn implements [engine.Prediction].
func (p *prediction) IsBuiltIn(runtime string) bool { return runtime == builtInRuntime(p.release) }

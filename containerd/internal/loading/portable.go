package loading

import (
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Set implements [engine.Driver.Set]. Configure, which has needs, goes its own way.
func Set(targets []engine.Prediction, change engine.Change) (*engine.Request, error) {
	return request(targets, func(p *Prediction) (*tree.Node, error) {
		want, _, err := change(p, p.config)
		return want, err
	})
}

// Files implements [engine.Prediction].
func (p *Prediction) Files() (files []*engine.File) {
	for _, l := range p.layers {
		files = append(files, l.File)
	}
	return files
}

// Portable implements [engine.Prediction]. Portable keys are those of the typed model.
func (p *Prediction) Portable(key []string) []string {
	// k0s lists the drop-ins of all owners there.
	if key[0] == "imports" && p.distribution.Method != distro.InPlace {
		return nil
	}
	return p.Layout.Follow(key, schema.ModelLayout)
}

// Local implements [engine.Prediction].
func (p *Prediction) Local(portable []string) []string {
	key := p.Layout.Path(portable...)
	table := p.schema
	for _, name := range key {
		member := table.Member(name, p.release)
		if member == nil && table.Member(name, schema.AnyRelease) != nil {
			return nil
		}
		table = member
	}
	return key
}

// IsBuiltIn implements [engine.Prediction].
func (*Prediction) IsBuiltIn(runtime string) bool { return runtime == schema.Runc }

// HasCDI implements [engine.Prediction].
func (p *Prediction) HasCDI() bool { return p.Follows(schema.HasCDI) }

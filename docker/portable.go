package docker

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// set implements [engine.Driver.Set].
func set(targets []engine.Prediction, change engine.Change) (*engine.Request, error) {
	e := &editor{prediction: targets[0].(*prediction)}
	want := change(e.prediction, e.declared)
	// An object goes with its last member.
	for _, option := range want.Members() {
		isEmpty := option.Is(tree.Table) && len(option.Children) == 0
		if isEmpty && len(e.declared.Get(option.Key).Members()) > 0 {
			want = want.Without(option.Key)
		}
	}
	return e.request(want)
}

// Files implements [engine.Prediction].
func (p *prediction) Files() []*engine.File { return []*engine.File{p.file} }

// Portable implements [engine.Prediction]. It spells the members of objects as dockerd's manual does.
func (p *prediction) Portable(key []string) []string {
	if len(key) == 0 || options.byKey[key[0]] == nil {
		return nil
	}
	portable, s := slices.Clone(key), options.byKey[key[0]].shape
	for i := 1; i < len(key) && s != nil; i++ {
		if member := s.member(key[i]); member != nil {
			portable[i], s = member.key, member.shape
		} else {
			s = s.each
		}
	}
	return portable
}

// IsBuiltIn implements [engine.Prediction].
func (*prediction) IsBuiltIn(runtime string) bool { return builtIn(runtime) != 0 }

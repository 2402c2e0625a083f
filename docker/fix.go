package docker

import (
	"bytes"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// fillEmpty is the repair that gives a missing or blank file an empty object.
func fillEmpty(name string) engine.Step {
	return func(l *engine.Launch) (*engine.Result, error) {
		f, err := l.Open(name)
		if err != nil || f.Doc == nil {
			return nil, err
		}
		if !f.IsMissing() && strings.TrimSpace(f.Doc.Source().Text) != "" {
			return nil, nil
		}
		return &engine.Result{Writes: []engine.Write{engine.Restarting(name, []byte(emptyObject))}}, nil
	}
}

// converted returns what a scalar is meant as, if it has only too many or too few quotes.
func converted(n *tree.Node, s *shape) *tree.Node {
	if n.Kind >= tree.Array || s.kind >= tree.Array || n.Kind == tree.Null {
		return nil
	}
	if value := shapedValue(s, n.Text); value != nil && value.Text == n.Text {
		return value
	}
	return nil
}

// renaming is the repair that gives an option's key another name, or nil if dockerd would refuse the result.
func (p *prediction) renaming(parent, n *tree.Node, key string) engine.Step {
	o, path := options.byKey[key], keyPath(parent, n)
	path[len(path)-1] = key
	if o == nil || n.Shadowed != nil || !slices.Equal(path, o.path()) {
		return nil
	}
	trial := prediction{launch: p.launch}
	trial.checkType(path, n, o.shape, every)
	isKnown := p.possible.meets(accepting(key) | o.decoded())
	hasFlag := key != "runtimes" && p.flags.value(o) != nil
	if trial.exiting != 0 || !isKnown || hasFlag {
		return nil
	}
	return p.Rename(n, key)
}

// respelling is renaming where the key has the letters of the one meant, but for
// a plural's "s". Any other near miss, such as "ipv4", may mean something else.
func (p *prediction) respelling(parent, n *tree.Node, meant string) engine.Step {
	letters := func(key string) []byte {
		key = strings.NewReplacer("-", "", "_", "").Replace(strings.TrimSuffix(strings.ToLower(key), "s"))
		return slices.Sorted(slices.Values([]byte(key)))
	}
	if meant == "" || !bytes.Equal(letters(n.Key), letters(meant)) {
		return nil
	}
	return p.renaming(parent, n, meant)
}

package docker

import (
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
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

// creating is the repair for a missing --config-file. It is nil if another file may be the one
// meant, or if dockerd would listen on TCP without the TLS settings that the file may have had.
func (p *prediction) creating() engine.Step {
	if p.Node == nil {
		return nil
	}
	others, _ := rootfs.Glob(p.Node, path.Dir(p.MainFile)+"/*.json")
	mayBeAnother := len(others) > 0 || !p.Lacks(defaultConfigPath)
	isTCP := func(host string) bool { scheme, _ := splitHost(host); return scheme == "tcp" }
	if mayBeAnother || p.MayReturn(p.MainFile) || slices.ContainsFunc(p.value("hosts").Strings(), isTCP) {
		return nil
	}
	return fillEmpty(p.MainFile)
}

// weighty are the options that may be respelt, but between two values of which only a person
// may choose: they hold credentials or a scheme, or say how containers are isolated and kept alive.
var weighty = strings.Fields(`proxies http-proxy https-proxy no-proxy registry-mirrors exec-opts live-restore
	default-ipc-mode default-cgroupns-mode default-address-pools`)

// yielding is the repair that removes a key which a flag gives too, or nil.
func (p *prediction) yielding(n, flag *tree.Node) engine.Step {
	if slices.Contains(weighty, n.Key) && !supplies(flag, n) {
		return nil
	}
	return p.Replace(n, nil)
}

// requoting is the repair for a scalar that has only too many or too few quotes, or nil.
func (p *prediction) requoting(n *tree.Node, s *shape) engine.Step {
	if n.Kind >= tree.Array || s.kind >= tree.Array || n.Kind == tree.Null {
		return nil
	}
	if meant := shapedValue(s, n.Text); meant != nil && meant.Text == n.Text {
		return p.Replace(n, meant)
	}
	return nil
}

// renaming is the repair that gives an option's key another name, or nil if dockerd would refuse the result.
func (p *prediction) renaming(parent, n *tree.Node, key string) engine.Step {
	o, within := options.byKey[key], ""
	if parent != nil {
		within = parent.Key
	}
	if o == nil || o.within != within || n.Shadowed != nil {
		return nil
	}
	trial := prediction{launch: p.launch}
	trial.checkType(o.path(), n, o.shape, every)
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
	if meant == "" || !slices.Equal(letters(n.Key), letters(meant)) {
		return nil
	}
	return p.renaming(parent, n, meant)
}

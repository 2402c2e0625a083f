package docker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// The runtimes that dockerd has without being told.
const (
	stockRuntime = "runc"
	runcShim     = "io.containerd.runc.v2"
	v1Shim       = "io.containerd.runtime.v1.linux"
)

// builtIn returns the releases that have a runtime of that name of their own.
func builtIn(name string) releases {
	return every.only(name == stockRuntime || name == runcShim) | hasV1Shim.only(name == v1Shim)
}

// isShimName reports whether dockerd would hand the name to containerd as that of a shim.
func isShimName(name string) bool {
	return strings.Index(name, ".") > 0 && !strings.Contains(name, "/")
}

// entry is a runtime's settings.
type entry struct{ path, args, shim, options *tree.Node }

func entryOf(n *tree.Node) entry {
	return entry{field(n, "path"), field(n, "runtimeArgs"), field(n, "runtimeType"), field(n, "options")}
}

// fault says what releases with runtime types find wrong with the entry, or "".
func (e entry) fault() string {
	switch hasPath, hasShim := e.path.Str() != "", e.shim.Str() != ""; {
	case !hasPath && !hasShim:
		return `has neither "path" nor "runtimeType"`
	case hasPath && hasShim:
		return `has both "path" and "runtimeType"`
	case hasPath && len(e.options.Members()) > 0:
		return `has "options", which go only with "runtimeType"`
	case hasShim && len(e.args.Items()) > 0:
		return `has "runtimeArgs", which go only with "path"`
	}
	return ""
}

const entryRemedy = `Give it "path" and perhaps "runtimeArgs", or else "runtimeType" and perhaps "options".`

func (p *prediction) defaultRuntime() string {
	return cmp.Or(p.value("default-runtime").Str(), stockRuntime)
}

func (p *prediction) checkRuntimes() {
	for _, n := range p.runtimes.Members() {
		e := entryOf(n)
		if n.Key == stockRuntime {
			p.exit(every, note{code: codeBadRuntime, at: n, message: `the runtime name "runc" is reserved`, remedy: "Give the runtime another name."})
		} else if fault := e.fault(); fault != "" {
			p.exit(hasRuntimeTypes&^(keepsOwnShimEntry&builtIn(n.Key)), note{code: codeBadRuntime, at: n, message: fmt.Sprintf("the runtime %q %s", n.Key, fault), remedy: entryRemedy})
		}
		if len(e.args.Items()) > 0 {
			p.exit(every.only(strings.Contains(n.Key, "/"))|namesScriptsPlainly.only(n.Key == ""), note{
				code: codeBadRuntime, at: n, remedy: "Give the runtime a name that a file can have.",
				message: fmt.Sprintf("dockerd cannot name the script for the arguments of %q after it", n.Key),
			})
		}
		if e.shim.Str() != "" && e.options.Is(tree.Table) {
			s := shimOptions
			if e.shim.Text == runcShim {
				s = runcOptions
			}
			p.checkType([]string{"runtimes", n.Key, e.options.Key}, e.options, s, hasRuntimeTypes)
		}
	}
	p.checkDefault()
}

func (p *prediction) checkDefault() {
	at, name := p.value("default-runtime"), p.defaultRuntime()
	undefined := every &^ builtIn(name) &^ takesShimAsDefault.only(isShimName(name))
	switch defined := p.runtimes.Get(name); {
	case undefined == 0:
	case defined == nil:
		var names []string
		for _, n := range p.runtimes.Members() {
			names = append(names, n.Key)
		}
		n := note{
			code: codeUndefinedDefault, at: at, remedy: "Define the runtime, or choose another default.",
			message: fmt.Sprintf("the default runtime %q is not defined%s", name, suggest.Hint(name, slices.Values(names))),
		}
		// No flag helps a release that checks the file alone.
		certain := checksFileAlone.only(p.hasUnknownFlags && at == p.declared.Get("default-runtime"))
		p.exit(undefined&certain, n)
		p.exitForLack(undefined&^certain, n)
	case p.defaultNeedsFlag():
		p.exit(undefined&checksFileAlone, note{
			code: codeUndefinedDefault, at: at, related: []*tree.Node{defined},
			message: fmt.Sprintf("only a flag defines the default runtime %q, and this release checks the file before it adds the flags", name),
			remedy:  "Define the runtime in the file too.",
			fix: engine.Reshape(p.MainFile, func(root *tree.Node) (*tree.Node, error) {
				return root.With([]string{"runtimes", name}, defined)
			}),
		})
	}
}

// defaultNeedsFlag reports whether the file's default is a runtime that only a flag defines.
func (p *prediction) defaultNeedsFlag() bool {
	name := p.declared.Get("default-runtime").Str()
	return p.flags.values.Get("runtimes", name) != nil && p.declared.Get("runtimes", name) == nil
}

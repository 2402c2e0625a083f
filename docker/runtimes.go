package docker

import (
	"cmp"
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
	hasPath, hasShim := e.path.Str() != "", e.shim.Str() != ""
	switch {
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
			f := p.problem(codeBadRuntime, n, `the runtime name "runc" is reserved`)
			p.exit(every, f.Do("Give the runtime another name."))
		} else if fault := e.fault(); fault != "" {
			checking := hasRuntimeTypes &^ (keepsOwnShimEntry & builtIn(n.Key))
			p.exit(checking, p.problem(codeBadRuntime, n, "the runtime %q %s", n.Key, fault).Do(entryRemedy))
		}
		refusingName := every.only(strings.Contains(n.Key, "/")) | namesScriptsPlainly.only(n.Key == "")
		if len(e.args.Items()) > 0 && refusingName != 0 {
			f := p.problem(codeBadRuntime, n, "dockerd cannot name the script for the arguments of %q after it", n.Key)
			p.exit(refusingName, f.Do("Give the runtime a name that a file can have."))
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
	n, name := p.value("default-runtime"), p.defaultRuntime()
	needingEntry := every &^ builtIn(name) &^ takesShimAsDefault.only(isShimName(name))
	defined, isInFile := p.runtimes.Get(name), n == p.declared.Get("default-runtime")
	switch {
	case needingEntry == 0:
	case defined == nil:
		hint := suggest.Hint(name, p.runtimes.Keys())
		f := p.problem(codeUndefinedDefault, n, "the default runtime %q is not defined%s", name, hint).
			Do("Define the runtime, or choose another default.")
		// No flag helps a release that checks the file alone.
		certain := checksFileAlone.only(p.hasUnknownFlags && isInFile)
		p.exit(needingEntry&certain, f)
		p.exitUnlessFlagged(needingEntry&^certain, f)
	case isInFile && p.declared.Get("runtimes", name) == nil:
		define := engine.Reshape(p.MainFile, func(root *tree.Node) (*tree.Node, error) {
			return root.With([]string{"runtimes", name}, defined)
		})
		f := p.problem(codeUndefinedDefault, n,
			"only a flag defines the default runtime %q, and this release checks the file before it adds the flags", name)
		p.exit(needingEntry&checksFileAlone, f.SeeAt(p.at(defined)).Do("Define the runtime in the file too.").Fixed(define))
	}
}

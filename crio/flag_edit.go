package crio

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func (e *entry) isByFlag() bool { return e != nil && engine.IsByFlag(e.origin) }

// leaveToFlags takes the values that a flag or a variable decides out of the revision, and returns
// them. A flag cannot say all that a handler may have, so a handler moves to the drop-in instead.
func (r *revision) leaveToFlags() (ofFlags []tree.Change) {
	if !r.EditsFlags {
		return nil
	}
	r.askForHiddenValues()
	for _, c := range r.asked {
		e := r.entryAround(c.Path)
		if !e.isByFlag() || tree.Equal(e.get(c.Path[len(e.path):]...), c.New) {
			continue
		}
		isOfEntry := func(other tree.Change) bool { return slices.Equal(other.Path, e.path) }
		added := slices.IndexFunc(r.additions, isOfEntry)
		switch {
		case r.handlerOf(e) == nil || isOfEntry(c):
			ofFlags = append(ofFlags, c)
			r.additions = slices.DeleteFunc(r.additions, isOfEntry)
		case added >= 0:
			ofFlags = append(ofFlags, tree.Change{Path: e.path})
			r.additions[added].New = overlay(r.copyOf(e), r.additions[added].New)
		}
	}
	return ofFlags
}

// askForHiddenValues asks for what the owner needs and a file says already, while a flag overrides it.
func (r *revision) askForHiddenValues() {
	for _, path := range r.needs {
		e := r.entryAround(path)
		isAsked := func(c tree.Change) bool { return slices.Equal(c.Path, e.path) }
		if e.isByFlag() && r.handlerOf(e) == nil && e.lastInFile() != nil && !slices.ContainsFunc(r.asked, isAsked) {
			r.ask(e.path, e.lastInFile().value)
		}
	}
}

// reflag implements [engine.Driver.Reflag].
func reflag(now engine.Prediction, values []tree.Change) (changes []service.Change) {
	p := now.(*prediction)
	for name, f := range p.flags.given {
		items := f.items()
		for _, c := range values {
			switch {
			case name == "runtimes" && tree.HasPrefix(c.Path, handlersPath):
				isItsSpec := func(spec string) bool { return strings.HasPrefix(spec, c.Path[len(handlersPath)]+":") }
				items = slices.DeleteFunc(items, isItsSpec)
			case strings.Join(c.Path, ".") == options[name].id && !tree.Equal(p.Value(c.Path), c.New):
				changes = append(changes, p.changesTo(name, textsOf(c.New))...)
			}
		}
		if len(items) < len(f.items()) {
			changes = append(changes, p.changesTo(name, items)...)
		}
	}
	return changes
}

// changesTo has a flag, or its variable, give these items. With none it goes.
func (p *prediction) changesTo(name string, items []string) (changes []service.Change) {
	var value []string
	if len(items) > 0 {
		value = []string{strings.Join(items, ",")}
	}
	f := p.flags.given[name]
	if len(f.uses) == 0 {
		return []service.Change{{Variable: f.origin.Name, Words: value}}
	}
	for _, use := range f.uses {
		changes = append(changes, p.Command.Repeating(use, f.origin.Name, value...))
		value = nil
	}
	return changes
}

func textsOf(value *tree.Node) []string {
	if value == nil || value.Is(tree.Array) {
		return value.Strings()
	}
	return []string{value.Text}
}

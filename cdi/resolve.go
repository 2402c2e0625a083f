package cdi

import (
	"fmt"
	"iter"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// devices yields f's devices by their qualified names.
func (f *File) devices() iter.Seq2[string, *tree.Node] {
	return func(yield func(string, *tree.Node) bool) {
		kind := field(f.root, "kind").Str()
		for _, device := range field(f.root, "devices").Items() {
			if device.Is(tree.Table) && !yield(kind+"="+field(device, "name").Str(), device) {
				return
			}
		}
	}
}

// resolve decides which file supplies each device.
func (registry *Registry) resolve() {
	definitions := map[string]*tree.Node{}
	var clashing []string
	for _, file := range registry.Files {
		if !file.Accepted {
			continue
		}
		overridden := map[*File]bool{}
		// clashes holds the place in the findings of the clash with each earlier file.
		clashes := map[*File]int{}
		shared := map[*File][]string{}
		for name, device := range file.devices() {
			switch earlier := registry.Devices[name]; {
			case earlier == nil:
			case earlier.priority == file.priority:
				clashing = append(clashing, name)
				if shared[earlier] = append(shared[earlier], name); len(shared[earlier]) == 1 {
					clashes[earlier] = len(registry.Findings)
					registry.Findings = append(registry.Findings, runtimeconfig.Finding{
						Code: codeClash, Severity: runtimeconfig.SeverityError, Position: positionOf(device), Related: []runtimeconfig.Position{positionOf(definitions[name])},
						Remedy: "Remove one of the two specs, or the devices from one of them.",
					})
				}
				continue
			case !overridden[earlier]:
				overridden[earlier] = true
				registry.Findings = append(registry.Findings, runtimeconfig.Finding{
					Code: codeOverridden, Severity: runtimeconfig.SeverityInfo, Position: positionOf(definitions[name]), Related: []runtimeconfig.Position{positionOf(device)},
					Message: fmt.Sprintf("%s overrides the CDI device %s, and any other that both define", file.Path, name),
					Remedy:  "Remove this spec if it is a leftover.",
				})
			}
			registry.Devices[name], definitions[name] = file, device
		}
		for earlier, i := range clashes {
			registry.Findings[i].Message = earlier.Path + " also defines " + describeClash(shared[earlier])
		}
	}
	for _, name := range clashing {
		delete(registry.Devices, name)
	}
}

func describeClash(names []string) string {
	const named = 3
	if len(names) == 1 {
		return "the CDI device " + names[0] + ", so it does not exist"
	}
	list := strings.Join(names[:min(named, len(names))], ", ")
	if len(names) > named {
		list += fmt.Sprintf(" and %d more", len(names)-named)
	}
	return "the CDI devices " + list + ", so they do not exist"
}

// wouldClash reports whether file, once accepted, could cancel a neighbour's device.
func (registry *Registry) wouldClash(file *File) bool {
	own := map[string]bool{}
	for name := range file.devices() {
		own[name] = true
	}
	for _, other := range registry.Files {
		if other == file || other.priority != file.priority {
			continue
		}
		for name := range other.devices() {
			if own[name] {
				return true
			}
		}
	}
	return false
}

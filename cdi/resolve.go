package cdi

import (
	"fmt"
	"iter"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// devices yields f's devices by their qualified names, such as "nvidia.com/gpu=0".
func (f *specFile) devices() iter.Seq2[string, *tree.Node] {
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
func (l *loader) resolve() {
	// definitions holds each device's entry in the file that supplies it so far.
	definitions := map[string]*tree.Node{}
	var cancelled []string
	for _, file := range l.files {
		if file.Accepted {
			cancelled = append(cancelled, l.addDevices(file, definitions)...)
		}
	}
	// Only now, since not even a later folder brings such a device back.
	for _, name := range cancelled {
		delete(l.suppliers, name)
	}
}

// addDevices makes file the supplier of its devices, and returns those that another
// file of its folder defines too. It gives one finding for each earlier file that
// it overrides or clashes with, however many devices they share.
func (l *loader) addDevices(file *specFile, definitions map[string]*tree.Node) (clashing []string) {
	shared := map[*specFile][]string{}
	clashFindings := map[*specFile]int{} // indexes into l.findings
	for name, device := range file.devices() {
		if earlier := l.suppliers[name]; earlier != nil {
			shared[earlier] = append(shared[earlier], name)
			isFirst := len(shared[earlier]) == 1
			if earlier.priority == file.priority {
				if isFirst {
					clashFindings[earlier] = len(l.findings)
					l.report(clashFinding(definitions[name], device))
				}
				clashing = append(clashing, name)
				continue
			}
			if isFirst {
				l.report(overrideFinding(file.Path, name, definitions[name], device))
			}
		}
		l.suppliers[name] = file
		definitions[name] = device
	}
	for earlier, i := range clashFindings {
		l.findings[i].Message = earlier.Path + " also defines " + describeClash(shared[earlier])
	}
	return clashing
}

// clashFinding has no message yet, since that lists every device that the two files share.
func clashFinding(earlier, later *tree.Node) runtimeconfig.Finding {
	return runtimeconfig.Finding{
		Code:     codeClash,
		Severity: runtimeconfig.SeverityError,
		Position: positionOf(later),
		Related:  []runtimeconfig.Position{positionOf(earlier)},
		Remedy:   "Remove one of the two specs, or the devices from one of them.",
	}
}

func overrideFinding(laterFile, device string, earlier, later *tree.Node) runtimeconfig.Finding {
	return runtimeconfig.Finding{
		Code:     codeOverridden,
		Severity: runtimeconfig.SeverityInfo,
		Position: positionOf(earlier),
		Related:  []runtimeconfig.Position{positionOf(later)},
		Message:  fmt.Sprintf("%s overrides the CDI device %s, and any other that both define", laterFile, device),
		Remedy:   "Remove this spec if it is a leftover.",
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
func (l *loader) wouldClash(file *specFile) bool {
	own := map[string]bool{}
	for name := range file.devices() {
		own[name] = true
	}
	for _, other := range l.files {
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

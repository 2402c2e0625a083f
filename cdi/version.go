package cdi

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// MinimumVersion returns the lowest cdiVersion that has all that s uses, which is
// the one that most daemons can read.
func (s *Spec) MinimumVersion() string { return minimumVersion(featuresOf(s.tree())).String() }

func (s *Spec) tree() *tree.Node {
	// Every field of a Spec has a form in a file.
	root, _ := model.Encode(s)
	return root
}

// feature is a place in a spec that not every library can read, such as a mount's type.
type feature struct {
	node *tree.Node
	// name stands for it in messages. It is the key, unless that would not say enough.
	name string
	// since is the first library to read it, and until the first that no longer does.
	since, until release.Number
	// zero is set for a value such as "" or false. It needs no higher cdiVersion, though
	// a library that lacks the key still rejects it.
	zero bool
	// unenforced is set where it needs its cdiVersion, but no library checks that.
	unenforced bool
	// optional is set where containers get their devices without it.
	optional bool
}

func (f feature) readableBy(library release.Number) bool {
	dropped := f.until != 0 && library >= f.until
	return library >= f.since && !dropped
}

func (f feature) history() string {
	if f.until != 0 {
		return fmt.Sprintf("which came with cdiVersion %s and went with %s", f.since, f.until)
	}
	return "which came with cdiVersion " + f.since.String()
}

// featuresOf returns the features that a spec uses, at each place that it uses them.
func featuresOf(root *tree.Node) []feature {
	var features []feature
	add := func(parent *tree.Node, key string, f feature) {
		f.node = field(parent, key)
		if f.node == nil {
			return
		}
		f.name = cmp.Or(f.name, key)
		f.zero = isZero(f.node)
		features = append(features, f)
	}
	if _, class, _ := strings.Cut(field(root, "kind").Str(), "/"); strings.Contains(class, ".") {
		add(root, "kind", feature{name: "a dot in the class", since: v060})
	}
	// The spec itself has annotations and edits, as each device does.
	devices := withoutNulls(field(root, "devices"))
	for i, parent := range append(devices, root) {
		if startsWithDigit(field(parent, "name").Str()) {
			add(parent, "name", feature{name: "a device name that starts with a digit", since: v050})
		}
		add(parent, "annotations", feature{since: v060, optional: true})

		edits := field(parent, "containerEdits")
		// For the next two features, the library skips every device but the last.
		unenforced := i < len(devices)-1
		for _, mount := range field(edits, "mounts").Items() {
			add(mount, "type", feature{name: "a mount's type", since: v040, unenforced: unenforced})
		}
		for _, node := range field(edits, "deviceNodes").Items() {
			hostPath := feature{name: "a device node's hostPath", since: v050, unenforced: unenforced}
			hostPath.optional = field(node, "hostPath").Str() == field(node, "path").Str()
			add(node, "hostPath", hostPath)
		}

		add(edits, "additionalGids", feature{since: v070, optional: true})
		add(edits, "netDevices", feature{since: v110})
		add(edits, "intelRdt", feature{since: v070})
		rdt := field(edits, "intelRdt")
		add(rdt, "schemata", feature{since: v110})
		add(rdt, "enableMonitoring", feature{since: v110, optional: true})
		add(rdt, "enableCMT", feature{since: v070, until: dropsCacheMonitoring, optional: true})
		add(rdt, "enableMBM", feature{since: v070, until: dropsCacheMonitoring, optional: true})
	}
	return features
}

func startsWithDigit(s string) bool { return s != "" && s[0] >= '0' && s[0] <= '9' }

// isZero reports whether the library takes the field n for absent.
func isZero(n *tree.Node) bool {
	switch {
	case n.Kind == tree.Null:
		return true
	case strings.EqualFold(n.Key, "intelRdt") || strings.EqualFold(n.Key, "schemata"):
		return false // the library asks only whether these are there
	case n.Kind == tree.Bool:
		return !n.True()
	}
	return len(n.Children) == 0 && n.Text == ""
}

func minimumVersion(features []feature) release.Number {
	minimum := v030
	for _, f := range features {
		if !f.zero {
			minimum = max(minimum, f.since)
		}
	}
	return minimum
}

// newestEnforced returns the feature that sets the lowest cdiVersion that a library accepts.
func newestEnforced(features []feature) feature {
	newest := feature{since: v030, name: "every spec"}
	for _, f := range features {
		if !f.zero && !f.unenforced && f.since > newest.since {
			newest = f
		}
	}
	return newest
}

// parseVersion returns 0 unless text is exactly a published version.
func parseVersion(text string) release.Number {
	for _, version := range specVersions {
		if version.String() == strings.TrimPrefix(text, "v") {
			return version
		}
	}
	return 0
}

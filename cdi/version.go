package cdi

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// MinimumVersion returns the lowest cdiVersion that has all that s uses, which is
// the one that most daemons can read.
func (s *Spec) MinimumVersion() string { return minimumVersion(uses(s.tree())).String() }

func (s *Spec) tree() *tree.Node {
	// Every field of a Spec has a form in a file.
	root, _ := model.Encode(s)
	return root
}

// use is a place in a spec that not every library can read.
type use struct {
	node *tree.Node
	what string
	// since is the first library to read it, and until the first that no longer does.
	since, until release.Number
	// idle is set where the value does not count towards the version.
	idle bool
	// unchecked is set where it counts, but no library holds the spec to that.
	unchecked bool
	// optional is set where containers get their devices without it.
	optional bool
}

func (u use) readableBy(library release.Number) bool {
	return u.since <= library && (u.until == 0 || library < u.until)
}

func uses(root *tree.Node) []use {
	var all []use
	add := func(parent *tree.Node, key string, u use) {
		if u.node = field(parent, key); u.node != nil {
			if u.what == "" {
				u.what = key
			}
			u.idle = u.idle || isZero(u.node)
			all = append(all, u)
		}
	}
	if _, class, _ := strings.Cut(field(root, "kind").Str(), "/"); strings.Contains(class, ".") {
		add(root, "kind", use{what: "a dot in the class", since: v060})
	}
	devices := slices.DeleteFunc(slices.Clone(field(root, "devices").Items()), func(n *tree.Node) bool { return n.Is(tree.Null) })
	for i, owner := range append(devices, root) {
		if name := field(owner, "name").Str(); name != "" && name[0] >= '0' && name[0] <= '9' {
			add(owner, "name", use{what: "a device name that starts with a digit", since: v050})
		}
		add(owner, "annotations", use{since: v060, optional: true})

		// For these two the library looks at the last device only.
		edits, unchecked := field(owner, "containerEdits"), i < len(devices)-1
		for _, mount := range field(edits, "mounts").Items() {
			add(mount, "type", use{what: "a mount's type", since: v040, unchecked: unchecked})
		}
		for _, node := range field(edits, "deviceNodes").Items() {
			redundant := field(node, "hostPath").Str() == field(node, "path").Str()
			add(node, "hostPath", use{what: "a device node's hostPath", since: v050, unchecked: unchecked, optional: redundant})
		}

		add(edits, "additionalGids", use{since: v070, optional: true})
		add(edits, "netDevices", use{since: v110})
		rdt := field(edits, "intelRdt")
		add(edits, "intelRdt", use{since: v070})
		add(rdt, "schemata", use{since: v110})
		add(rdt, "enableMonitoring", use{since: v110, optional: true})
		add(rdt, "enableCMT", use{since: v070, until: dropsCacheMonitoring, optional: true})
		add(rdt, "enableMBM", use{since: v070, until: dropsCacheMonitoring, optional: true})
	}
	return all
}

// isZero reports whether the library takes the field n for absent.
func isZero(n *tree.Node) bool {
	switch {
	case n.Type() == tree.Absent || n.Kind == tree.Null:
		return true
	case strings.EqualFold(n.Key, "intelRdt") || strings.EqualFold(n.Key, "schemata"):
		return false
	}
	return len(n.Children) == 0 && (n.Text == "" || n.Kind == tree.Bool && !n.True())
}

func minimumVersion(all []use) release.Number {
	minimum := v030
	for _, u := range all {
		if !u.idle {
			minimum = max(minimum, u.since)
		}
	}
	return minimum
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

package distro

import (
	"cmp"
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// nodeadm merges its own template, the user data and the drop-ins into containerd's file.
//
// It picks the template by the input: version 3 if that names one of its tables, or is empty, and
// else version 2, which it has containerd 2 migrate. The rendering is the file before that
// migration, and so in the tables that the input must have.
type nodeadm struct {
	*Distribution
	// cache is the file in which nodeadm keeps the merged input of its last run.
	cache string
}

// lastInput returns the settings that people gave nodeadm last time, and whether those are known.
func (a nodeadm) lastInput(fsys fs.FS) (*tree.Node, bool) {
	if cached, ok := readNodeConfig(fsys, a.cache); ok {
		return cached, true
	}
	return readNodeConfig(fsys, userData)
}

// userData returns the settings in the user data. Where cloud-init has no copy that we can
// read, they are those of the last input that no drop-in accounts for, and so are not exact.
func (a nodeadm) userData(s Start) (settings *tree.Node, isExact bool) {
	if settings, ok := readNodeConfig(s.Node, userData); ok {
		return settings, true
	}
	last, _ := a.lastInput(s.Node)
	onDisk, _ := readNodeConfigs(cmp.Or(s.Disk, s.Node), a.Input)
	ofDropIns := merged(nil, onDisk)
	settings = keeping(last, nil, func(key []string) bool { return ofDropIns.Get(key...) == nil })
	for _, doc := range slices.Backward(onDisk) {
		settings = tree.DeepMerge(settings, hiddenBy(cmp.Or(s.Disk, s.Node), doc.Source().Name))
	}
	return settings, false
}

func (a nodeadm) render(s Start) (*Rendering, error) {
	dropIns, err := readNodeConfigs(s.Node, a.Input)
	if err != nil {
		return nil, err
	}
	content, err := a.readGenerated(s.Node)
	if err != nil {
		return nil, err
	}
	live := joinSections(a.ConfigPath, sectionsOf(string(content))).Root()
	given, isExact := a.userData(s)
	input := merged(given, dropIns)

	r := &Rendering{Inputs: dropIns}
	version := int64(2)
	hasContainerd2 := s.Containerd >= containerd2 || (s.Containerd == 0 && versionOf(live) >= 3)
	if hasContainerd2 && !takesVersion2(input) {
		version = 3
	}
	r.IsMigrated = hasContainerd2 && version == 2
	if !hasContainerd2 && namesVersion3(input) {
		r.Faults = []Problem{{tree.FirstPosition(input.Get(criTable3...), input.Get("plugins", imagesPlugin)),
			"nodeadm stops at a table of version 3, since the node has containerd 1", "Use the tables of version 2."}}
	}
	last, _ := a.lastInput(s.Node)
	base := nodeadmBase(s.Node, version, live, last)
	next, err := newTOML(a.ConfigPath, tree.DeepMerge(base, input))
	if err != nil {
		return nil, err
	}
	next = asOnDisk(s.Node, next)
	r.Files = filesOf(next)
	r.Losses = a.lossesOf(handEdits(live, last, next.Root()), tree.NewTable(), []string{"version"})
	writer := nodeConfigWriter{folder: a.Input, fsys: s.Node, dropIns: dropIns, lasting: base, next: next.Root()}
	if isExact {
		writer.lasting = tree.DeepMerge(base, given)
	} else {
		writer.inferred = given
	}
	r.Carry = writer.carry
	return r, nil
}

// handEdits returns the part of the live file that neither the last input nor the next file accounts for.
// A migrated file has all of containerd's defaults, so only runtimes count there.
func handEdits(live, last, next *tree.Node) *tree.Node {
	return keeping(live, nil, func(key []string) bool {
		if key[0] == "version" {
			return true // it tells where the runtimes are
		}
		isIn := func(root *tree.Node) bool { return root.Get(key...) != nil }
		if name := runtimeAt(live, key); name != "" {
			isIn = func(root *tree.Node) bool {
				return slices.ContainsFunc([][]string{criTable2, criTable3}, func(cri []string) bool {
					return root.Get(cri...).Get("containerd", "runtimes", name) != nil
				})
			}
		} else if takesVersion2(last) || versionOf(live) != versionOf(next) {
			return false
		}
		return !isIn(last) && !isIn(next)
	})
}

package distro

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	k0sConfig = "/etc/k0s/containerd.toml"
	k0sMerged = "/run/k0s/containerd-cri.toml"
	// k0sMark is the line without which k0s leaves its file alone.
	k0sMark = "# k0s_managed=true"
)

// k0s writes containerd's file at every start, and has it take in a folder of drop-ins.
func k0s(n node) *Distribution {
	services := []string{"k0sworker", "k0scontroller"}
	if !n.has("/etc/k0s", "/var/lib/k0s") && !n.hasUnit(services...) {
		return nil
	}
	u := n.mostUsed(services...)
	options := Options{}.with(n, u.command)
	isController := slices.ContainsFunc(u.command.Args, func(arg service.Word) bool { return arg.Text == "controller" })
	if isController && !options.isOn("enable-worker", "single") {
		return nil // it has neither a containerd nor a kubelet
	}
	data := options.dataDir("/var/lib/k0s")
	d := &Distribution{
		Name: "k0s", Options: options,
		ConfigPath: k0sConfig, Socket: "/run/k0s/containerd.sock", Args: folderFlags(data+"/containerd", "/run/k0s/containerd"),
		BinDirs: []string{data + "/bin"}, ExternalRuntime: options.Last("cri-socket"),
		Method: DropIns, Input: "/etc/k0s/containerd.d", Generated: []string{k0sMerged},
	}
	// The option is "remote:ENDPOINT" or "docker:SOCKET".
	if kind, endpoint, _ := strings.Cut(d.ExternalRuntime.Text, ":"); kind == "remote" {
		d.ExternalRuntime.Text = endpoint
	} else if kind == "docker" {
		d.ExternalRuntime.Text = kind
	}
	d.Args = append(d.Args, service.Word{Text: "--log-level=" + k0sLogLevel(options)})
	d.render = d.renderK0s
	d.owns = func(e Edit) *Claim {
		if !e.isAt(n, k0sMerged) {
			return nil
		}
		return &Claim{LostAtStart, "k0s made this file, which is gone after a boot",
			"Put its settings in " + k0sConfig + ", and take it out of that file's imports. Or give that file back its line " + k0sMark + "."}
	}
	return d.startedBy(n, u)
}

// k0sLogLevel returns containerd's entry in an option such as "--logging containerd=debug,kubelet=1".
func k0sLogLevel(options Options) string {
	level := "info"
	for _, option := range options.command.Flags("logging", "l") {
		for entry := range strings.SplitSeq(option.Text, ",") {
			if value, ok := strings.CutPrefix(entry, "containerd="); ok {
				level = value
			}
		}
	}
	return level
}

// renderK0s follows k0s 1.36 and later where containerd is 2.x, and else 1.27 to 1.35.
func (d *Distribution) renderK0s(s Start) (*Rendering, error) {
	content, readErr := d.readGenerated(s.Node)
	isNew := !rootfs.Exists(s.Node, d.ConfigPath) && !rootfs.Hides(s.Node, d.ConfigPath)
	if readErr != nil && (!isNew || s.Containerd == 0) {
		return nil, readErr
	}
	last := joinSections(d.ConfigPath, sectionsOf(string(content)))
	since136 := s.Containerd >= containerd2 || (s.Containerd == 0 && versionOf(last.Root()) >= 3)
	lines := strings.Split(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n")
	if since136 {
		lines = lines[:1]
	}
	takesDropIns := s.Containerd == 0 || s.Containerd >= release.Of(1, 7, 0)
	isManaged := takesDropIns && (isNew || slices.Contains(lines, k0sMark))

	r := &Rendering{}
	broken, err := d.readK0sDropIns(s.Node, r)
	if since136 && !d.Options.isOn("ignore-pre-flight-checks") {
		r.Faults = slices.Concat(broken, checkK0sDropIns(r.Inputs))
	} else if !since136 && isManaged {
		r.Faults = broken
	}
	if err != nil || !isManaged {
		return r, err
	}
	g := &dropIns{fsys: s.Node, folder: d.Input, deep: true}
	if since136 {
		err = g.importAll()
	} else {
		err = g.mergeCRI(r.Inputs)
	}
	if err != nil {
		return nil, err
	}
	r.Files, r.Carry = filesOf(g.root), g.carry
	if g.merged != nil {
		r.Files[k0sMerged] = g.merged
	}
	r.Losses = d.lossesOf(last.Root(), merged(g.root.Root(), r.Inputs), []string{"imports"}, pauseImageSetting(last.Root()))
	return r, nil
}

// readK0sDropIns makes the drop-ins r's inputs, and returns the faults of those that do not parse.
func (d *Distribution) readK0sDropIns(fsys fs.FS, r *Rendering) (broken []Problem, err error) {
	files, _ := rootfs.Glob(fsys, d.Input+"/*.toml")
	for _, file := range files {
		doc, err := readDocument(fsys, file, tree.TOML)
		if syntax, ok := errs.As[*tree.Error](err); ok {
			broken = append(broken, d.unparsable(syntax))
			continue
		}
		if err != nil {
			return nil, err
		}
		r.Inputs = append(r.Inputs, doc)
	}
	return broken, nil
}

// checkK0sDropIns is the pre-flight check of k0s 1.36. containerd itself would migrate these files.
func checkK0sDropIns(dropIns []*document.Document) (faults []Problem) {
	const cause = "k0s 1.36 and later do not start a worker while a drop-in has "
	const remedy = "Migrate the file to version 3 at the upgrade, since no drop-in for CRI suits 1.35 too. " +
		"If this library wrote it, revert before the upgrade, and run again after it."
	for _, doc := range dropIns {
		root := doc.Root()
		if version := root.Get("version"); version != nil && versionOf(root) != 3 {
			faults = append(faults, Problem{version.Position(), cause + "another version than 3", remedy})
		} else if table := root.Get(criTable2...); table != nil {
			faults = append(faults, Problem{table.Position(), cause + "the table " + criTable2[1], remedy})
		}
	}
	return faults
}

// k0sFile returns what k0s writes, in a config version. It keeps the pause image, which is the cluster's setting.
func (g *dropIns) k0sFile(name string, version int64, imports []string, settings ...*tree.Node) (*document.Document, error) {
	root := tree.NewTable(tree.NewInt(version).Named("version"))
	if imports != nil {
		root = tree.Put(root, []string{"imports"}, tree.NewStrings(imports))
	}
	for _, file := range []string{k0sMerged, k0sConfig} {
		last, err := readDocument(g.fsys, file, tree.TOML)
		if rootfs.IsBeyondCaller(err) && file == name {
			return nil, err
		}
		hasCRI := version >= 3 || name == k0sMerged
		if err == nil && hasCRI && last.Root().Get(pauseImageSetting(last.Root())...) != nil {
			root = tree.Put(root, pauseImageSetting(root), last.Root().Get(pauseImageSetting(last.Root())...))
		}
	}
	doc, err := newTOML(name, tree.DeepMerge(append([]*tree.Node{root}, settings...)...))
	if err != nil {
		return nil, err
	}
	return asOnDisk(g.fsys, doc), nil
}

func (g *dropIns) importAll() (err error) {
	g.root, err = g.k0sFile(k0sConfig, 3, []string{g.folder + "/*.toml"})
	return err
}

// mergeCRI lays each drop-in that has CRI settings over containerd's defaults, and imports the others.
func (g *dropIns) mergeCRI(all []*document.Document) (err error) {
	settings := []*tree.Node{tree.Put(nil, runtimeSetting(nil, "runtimes", "runc", "runtime_type"), tree.NewString(runcShim))}
	var imports []string
	for _, doc := range all {
		if doc.Root().Get(criTable2...) == nil {
			imports = append(imports, doc.Source().Name)
		} else {
			settings = append(settings, doc.Root())
		}
	}
	if g.root, err = g.k0sFile(k0sConfig, 2, append(imports, k0sMerged)); err == nil {
		g.merged, err = g.k0sFile(k0sMerged, 2, nil, settings...)
	}
	return err
}

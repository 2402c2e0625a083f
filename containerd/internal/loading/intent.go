package loading

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Ensure turns an intent into a request of the releases on which it must hold.
func Ensure(targets []engine.Prediction, in runtimeconfig.Intent) (*engine.Request, error) {
	relies := reliedOn(in)
	r, err := request(targets, func(p *Prediction) (*tree.Node, error) {
		want, err := p.fulfil(in)
		if err != nil {
			return nil, err
		}
		s := &nodeSettings{Prediction: p, want: want}
		want, err = s.fulfil(in)
		relies = append(relies, s.relies...)
		return want, err
	})
	if err != nil {
		return nil, err
	}
	r.Relies = relies
	r.Remarks = func(after engine.Prediction) []engine.Finding { return after.(*Prediction).adviseOn(in) }
	return r, nil
}

// fulfil returns the settings in effect once the intent's runtimes, default and CDI are.
func (p *Prediction) fulfil(in runtimeconfig.Intent) (*tree.Node, error) {
	want := p.config
	if len(in.Runtimes) > 0 {
		runtimes := p.runtimes().Copy()
		for _, r := range in.Runtimes {
			runtime, err := p.wantedRuntime(r, runtimes)
			if err != nil {
				return nil, err
			}
			runtimes.SetMember(runtime.Named(r.Name))
		}
		want = tree.Put(want, p.key(schema.RuntimesSetting), runtimes)
	}
	for _, name := range in.Remove {
		if name == schema.Runc && p.Follows(schema.Containerd2) {
			return nil, p.Unsupported("%s cannot do without its built-in runc", p.Title)
		}
		want = tree.Put(want, p.key(schema.RuntimesSetting, name), nil)
	}
	set := func(s schema.Setting, value *tree.Node) {
		if !tree.Equal(p.Get(s), value) {
			want = tree.Put(want, p.key(s), value)
		}
	}
	if in.Default != "" {
		set(schema.DefaultRuntimeSetting, tree.NewString(in.Default))
	}
	wantsCDI := in.CDI != nil && *in.CDI
	switch {
	case !p.Follows(schema.HasCDI):
		// Where the release is unknown, the edit is still right for the newer targets.
		if (wantsCDI || in.CDISpecDirs != nil) && p.knowsRelease() {
			return nil, p.Unsupported("%s has no CDI", p.Title)
		}
		return want, nil
	case in.CDI == nil:
	case !p.Follows(schema.CDIAlwaysOn):
		set(schema.EnableCDISetting, tree.NewBool(wantsCDI))
	case !wantsCDI:
		return nil, p.Unsupported("%s cannot switch CDI off", p.Title)
	}
	if in.CDISpecDirs != nil {
		set(schema.SpecDirsSetting, tree.NewStrings(in.CDISpecDirs))
	}
	return want, nil
}

// wantedRuntime returns the table of r, given the runtimes so far.
func (p *Prediction) wantedRuntime(r runtimeconfig.Runtime, runtimes *tree.Node) (*tree.Node, error) {
	if len(r.Args) > 0 {
		return nil, p.Unsupported("containerd passes no arguments to the runtime %q", r.Name)
	}
	table := runtimes.Get(r.Name)
	// A runtime without a type runs no pod, so it is completed like a new one.
	if schema.ShimOf(table) == "" {
		inherited, err := p.InheritOnce(p, r, func() (*tree.Node, error) { return p.inheritance(r, runtimes) })
		if err != nil {
			return nil, err
		}
		table = tree.DeepMerge(inherited, cmp.Or(with(table, "runtime_type", nil), inherited))
	}
	set := func(value *tree.Node, key ...string) {
		if !tree.Equal(table.Get(key...), value) {
			table = tree.Put(table, key, value)
		}
	}
	if r.Type != "" {
		set(tree.NewString(r.Type), "runtime_type")
	}
	if len(r.Annotations) > 0 {
		set(withItems(table.Get("container_annotations"), r.Annotations), "container_annotations")
	}
	if len(r.PodAnnotations) > 0 {
		set(withItems(table.Get("pod_annotations"), r.PodAnnotations), "pod_annotations")
	}
	if r.PrivilegedWithoutHostDevices != nil {
		set(tree.NewBool(*r.PrivilegedWithoutHostDevices), "privileged_without_host_devices")
	}
	hasSnapshotters := p.fieldAt(p.key(schema.RuntimesSetting, r.Name, "snapshotter")) != nil
	switch {
	case r.Snapshotter == "":
	case hasSnapshotters:
		set(tree.NewString(r.Snapshotter), "snapshotter")
	case p.knowsRelease():
		return nil, p.Unsupported("%s has one snapshotter for all runtimes, and none for %q alone", p.Title, r.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Options)) {
		value, err := model.Encode(r.Options[name])
		if err != nil {
			return nil, fmt.Errorf("runtime %q, option %q: %w", r.Name, name, err)
		}
		if known := schema.OptionKeys.Member(name, schema.NewestRelease); known != nil {
			name = known.Name
			if kind := value.Type(); kind != known.Kind && schema.IsRuncShim(schema.ShimOf(table)) {
				return nil, fmt.Errorf("runtime %q: the option %s is %s, not %s", r.Name, name, kind, known.Kind)
			}
		}
		set(value, "options", name)
	}
	program := path.Base(r.Binary)
	switch {
	case r.Binary == "":
	case !strings.HasPrefix(program, engine.ShimPrefix):
		set(tree.NewString(r.Binary), "options", "BinaryName")
	case schema.IsRuncShim(schema.ShimOf(table)) && !strings.HasPrefix(program, engine.ShimPrefix+schema.Runc):
		return nil, fmt.Errorf("runtime %q: %s is a shim, so give its type, such as io.containerd.spin.v2",
			r.Name, program)
	case path.IsAbs(r.Binary):
		set(tree.NewString(r.Binary), "runtime_path")
	case r.Binary == engine.ShimProgram(schema.ShimOf(table)):
		set(nil, "runtime_path")
	default:
		return nil, fmt.Errorf("runtime %q: the path of the shim %s is not absolute", r.Name, r.Binary)
	}
	return table, nil
}

// withItems returns a list with those of the items added that it lacks.
func withItems(list *tree.Node, items []string) *tree.Node {
	all, has := list.Strings(), map[string]bool{}
	for _, item := range all {
		has[item] = true
	}
	for _, item := range items {
		if !has[item] {
			all, has[item] = append(all, item), true
		}
	}
	return tree.NewStrings(all)
}

// inheritance returns the settings that a new runtime starts from.
func (p *Prediction) inheritance(r runtimeconfig.Runtime, runtimes *tree.Node) (*tree.Node, error) {
	parents := []*tree.Node{p.defaultRuntime(), p.runtimes().Get(schema.Runc)}
	if r.Inherit != "" {
		parents = []*tree.Node{runtimes.Get(r.Inherit)}
		if parents[0] == nil {
			return nil, p.NoParent(r)
		}
	}
	parents = slices.DeleteFunc(parents, func(parent *tree.Node) bool { return parent == nil || parent.Key == r.Name })
	models := slices.Clone(parents)
	if !schema.IsRemovedShim(r.Type) && (p.Follows(schema.Containerd2) || !p.knowsRelease()) {
		for i, parent := range parents {
			models[i] = onCurrentShim(parent)
		}
	}
	// Another shim than runc's is taken only from a parent that was asked for.
	shim := cmp.Or(r.Type, schema.RuncShim)
	if r.Type == "" && len(models) > 0 && (r.Inherit != "" || takesRuncOptions(models[0])) {
		shim = shimOrRunc(models[0])
	}

	table := with(nil, "runtime_type", tree.NewString(shim))
	if i := slices.IndexFunc(models, func(parent *tree.Node) bool { return shimOrRunc(parent) == shim }); i >= 0 {
		f := p.fieldAt(p.key(schema.RuntimesSetting, r.Name))
		table = tree.DeepMerge(p.heritable(models[i], f, schema.IsRuncShim(shim)), table)
	}
	// The cgroup driver must be the kubelet's, so it is inherited even from a parent of another type.
	for _, parent := range parents {
		if systemd, known := p.usesSystemd(parent); known {
			var value *tree.Node
			if systemd {
				value = tree.NewBool(true)
			}
			return tree.Put(table, schema.CgroupKey, value), nil
		}
	}
	return table, nil
}

// onCurrentShim returns a runtime as it would be on runc's present shim, if containerd 2 has lost its own.
func onCurrentShim(runtime *tree.Node) *tree.Node {
	if !schema.IsRemovedShim(schema.ShimOf(runtime)) {
		return runtime
	}
	current := with(with(runtime, "runtime_path", nil), "runtime_type", tree.NewString(schema.RuncShim))
	for _, legacy := range schema.LegacyOptions {
		current = with(current, legacy.Key, nil)
	}
	return current
}

// heritable returns n without defaults and, if knownOnly, without options that runc's shim lacks.
func (p *Prediction) heritable(n *tree.Node, f *schema.Field, knownOnly bool) *tree.Node {
	return n.Map(func(member *tree.Node) *tree.Node {
		known := f.Member(member.Key, p.release)
		switch {
		case known == nil && !knownOnly:
			return member
		case known == nil || known.IsDefault(member):
			return nil
		case known.IsGroup():
			return p.heritable(member, known, knownOnly)
		}
		return member
	})
}

// usesSystemd reports a runtime's cgroup driver, which is not known for another shim that does not state it.
func (p *Prediction) usesSystemd(runtime *tree.Node) (systemd, known bool) {
	if schema.ShimOf(runtime) == schema.LegacyShim && runtime.Get("options") == nil {
		return p.config.Get("plugins", schema.PluginCRI, "systemd_cgroup").True(), true
	}
	option := runtime.Get("options", "SystemdCgroup")
	hasOption := takesRuncOptions(runtime) || schema.ShimOf(runtime) == schema.LegacyShim
	return option.True(), runtime != nil && (option != nil || hasOption)
}

// shimOrRunc returns a runtime's type. One that has none is taken to be meant for runc's shim.
func shimOrRunc(runtime *tree.Node) string { return cmp.Or(schema.ShimOf(runtime), schema.RuncShim) }

func takesRuncOptions(runtime *tree.Node) bool { return schema.IsRuncShim(shimOrRunc(runtime)) }

// reliedOn returns the settings, in schema.ModelLayout, that an intent relies on whoever wrote them.
func reliedOn(in runtimeconfig.Intent) (settings [][]string) {
	rely := func(s schema.Setting, below ...string) {
		settings = append(settings, append(s[schema.ModelLayout], below...))
	}
	for _, r := range in.Runtimes {
		rely(schema.RuntimesSetting, r.Name)
	}
	if in.Default != "" {
		rely(schema.DefaultRuntimeSetting)
		if in.Default != schema.Runc {
			rely(schema.RuntimesSetting, in.Default)
		}
	}
	if len(settings) > 0 {
		rely(schema.RuntimesSetting, schema.Runc, "runtime_type")
	}
	if in.CDI != nil {
		rely(schema.EnableCDISetting)
	}
	if in.CDISpecDirs != nil {
		rely(schema.SpecDirsSetting)
	}
	return settings
}

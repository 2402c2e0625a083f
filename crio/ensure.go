package crio

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func ensure(targets []engine.Prediction, in runtimeconfig.Intent) (*engine.Request, error) {
	r := newRevision(targets)
	if in.CDI != nil && !*in.CDI {
		return nil, r.Unsupported("CRI-O cannot switch CDI off")
	}
	for _, name := range in.Remove {
		r.erase(handlerPath(name))
	}
	if in.Default != "" {
		r.ensureValue(defaultPath, tree.NewString(in.Default))
		r.need(handlerPath(in.Default))
	}
	if len(in.CDISpecDirs) > 0 {
		r.ensureValue(specDirsPath, tree.NewStrings(in.CDISpecDirs))
	}
	if err := r.ensureNodeSettings(in); err != nil {
		return nil, err
	}
	for _, runtime := range in.Runtimes {
		if err := r.ensureHandler(runtime); err != nil {
			return nil, err
		}
	}
	return r.request(targets), nil
}

// ensureNodeSettings sees to an intent's settings for the node as a whole.
func (r *revision) ensureNodeSettings(in runtimeconfig.Intent) error {
	c := Config{Image: Image{PauseImage: in.PauseImage}, Network: Network{NetworkDir: in.CNI.ConfDir}}
	c.SetCgroupDriver(string(in.CgroupDriver))
	if len(in.CNI.BinDirs) > 0 {
		c.Network.PluginDirs = in.CNI.BinDirs
	}
	if r.hasNRI() {
		c.NRI.Enable = in.NRI
	} else if in.NRI != nil && *in.NRI {
		return r.Unsupported("%s has no NRI", r.Title)
	}
	settings, err := model.Encode(c)
	for path, value := range settings.Leaves() {
		if path = slices.Clone(path); r.Claim(path) {
			r.ensureValue(path, value)
		}
	}
	return err
}

func (r *revision) ensureValue(path []string, value *tree.Node) {
	r.ask(path, value)
	r.need(path)
	e := r.entry(path...)
	// Built-in defaults differ between releases.
	if !tree.Equal(e.get(), value) || (r.Release == 0 && e.isBuiltIn()) {
		r.add(path, value)
	}
}

func (r *revision) ensureHandler(runtime runtimeconfig.Runtime) error {
	runtime, err := r.asHandler(runtime)
	if err != nil {
		return err
	}
	asked, err := r.askedOf(runtime)
	if err != nil {
		return err
	}
	path, present := handlerPath(runtime.Name), r.handlers[runtime.Name]
	r.need(path)
	hasImpliedType := present != nil && present.text(keyType) == ""
	if hasImpliedType && asked.Get(keyType).Str() == typeOCI {
		asked = asked.Without(keyType)
	}
	for _, member := range asked.Members() {
		r.ask(handlerPath(runtime.Name, member.Key), member)
	}
	if present == nil {
		inherited, err := r.InheritOnce(r.prediction, runtime, func() (*tree.Node, error) {
			return r.inheritance(runtime, asked.Get(keyType).Str())
		})
		r.add(path, overlay(asked, inherited, asked))
		return err
	}

	changes := r.withMonitor(present, asked)
	if runtime.Binary != "" && present.get(keyInherit).True() {
		changes = overlay(tree.NewTable(tree.NewBool(false).Named(keyInherit)), changes)
	}
	switch {
	case tree.Equal(overlay(present.value, changes), present.value):
	case r.dropInFolder == "" && present.file != nil:
		r.add(path, overlay(present.written, changes))
	default:
		r.add(path, overlay(r.copyOf(present.entry), changes))
	}
	return nil
}

// askedOf returns the members of a handler that a runtime states.
func (r *revision) askedOf(runtime runtimeconfig.Runtime) (*tree.Node, error) {
	if len(runtime.Args) > 0 || len(runtime.Annotations) > 0 {
		return nil, r.Unsupported(
			"the runtime %q has arguments or annotation patterns, and CRI-O has no setting for them", runtime.Name)
	}
	if runtime.Snapshotter != "" {
		return nil, r.Unsupported("the runtime %q has a snapshotter, and CRI-O has one store for all", runtime.Name)
	}
	allowed, err := r.allowedAnnotations(runtime)
	if err != nil {
		return nil, err
	}
	asked, err := model.Encode(Handler{
		RuntimePath: runtime.Binary, RuntimeType: runtime.Type, AllowedAnnotations: allowed,
		PrivilegedWithoutHostDevices: runtime.PrivilegedWithoutHostDevices,
	})
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(runtime.Options)) {
		value, err := model.Encode(runtime.Options[key])
		if err != nil {
			return nil, fmt.Errorf("runtime %q: option %s: %w", runtime.Name, key, err)
		}
		if value == nil || value.Is(tree.Null) || asked.Get(strings.ToLower(key)) != nil {
			return nil, fmt.Errorf("runtime %q: option %s is nil, or is given twice", runtime.Name, key)
		}
		asked = overlay(asked, tree.NewTable(value.Named(strings.ToLower(key))))
	}
	return asked, nil
}

// programKeys describe one program, so another does not inherit them.
var programKeys = []string{keyPath, keyConfigPath, keyInherit, keyMinMemory, "platform_runtime_paths"}

// inheritance returns what a new handler starts from. Its type may be unstated.
func (r *revision) inheritance(runtime runtimeconfig.Runtime, kind string) (*tree.Node, error) {
	parent := r.handlers[cmp.Or(runtime.Inherit, r.defaultName())]
	switch {
	case parent == nil && runtime.Inherit != "":
		return nil, r.NoParent(runtime)
	case kind == "" && parent != nil && (runtime.Inherit != "" || parent.kind() == typePod):
		kind = parent.kind()
	}
	kind = cmp.Or(kind, typeOCI)
	if parent == nil || parent.kind() != kind {
		return r.monitorFor(kind), nil
	}
	sameProgram := runtime.Inherit != "" && runtime.Binary == ""
	inherited := r.copyOf(parent.entry).Map(func(member *tree.Node) *tree.Node {
		key := strings.ToLower(member.Key)
		isParentsOwn := key == keyRoot || (slices.Contains(programKeys, key) && !sameProgram)
		differsByRelease := parent.isBuiltIn() && key != keyMonitorEnv
		if isBlank(member) || isParentsOwn || differsByRelease {
			return nil
		}
		return member
	})
	if sameProgram && parent.isUnseen {
		return nil, engine.Refuse("the program of the runtime "+parent.name()+" is not known", r.unseenPath())
	}
	if sameProgram && parent.binary != "" {
		return overlay(tree.NewTable(tree.NewString(parent.binary).Named(keyPath)), inherited), nil
	}
	if kind == typeOCI && !r.hasMonitor(parent, "conmon") {
		return overlay(inherited, r.monitorFor(kind)), nil
	}
	return inherited, nil
}

// withMonitor adds to what is asked a monitor for a handler that would find none.
func (r *revision) withMonitor(h *handler, asked *tree.Node) *tree.Node {
	needsConmon := cmp.Or(asked.Get(keyType).Str(), h.kind()) == typeOCI
	if !needsConmon || h.text(keyMonitorPath) != "" || r.hasMonitor(h, "conmon") {
		return asked
	}
	isSet := func(member *tree.Node) bool { return !isBlank(h.get(member.Key)) }
	return overlay(tree.NewTable(slices.DeleteFunc(r.monitorFor(typeOCI).Children, isSet)...), asked)
}

// monitorFor returns the monitor settings that handlers of a type use on this node.
func (r *revision) monitorFor(kind string) *tree.Node {
	settings := tree.NewTable()
	if source := r.handlerWithMonitor(kind); source != nil {
		r.copied = append(r.copied, source.entry)
		for _, key := range monitorKeys {
			if value := source.get(key); !isBlank(value) {
				settings.Append(value.Detached())
			}
		}
	}
	return settings
}

// overlay returns a handler with the members of the layers set in turn. A member
// keeps its first place and spelling.
func overlay(base *tree.Node, layers ...*tree.Node) *tree.Node {
	members := slices.Clone(base.Children)
	for _, layer := range layers {
		for _, member := range layer.Members() {
			i := slices.IndexFunc(members, func(other *tree.Node) bool { return strings.EqualFold(other.Key, member.Key) })
			if i < 0 {
				members = append(members, member)
			} else {
				members[i] = member.Named(members[i].Key)
			}
		}
	}
	return base.WithChildren(members)
}

package podman

import (
	"cmp"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// ensure implements [engine.Driver.Ensure].
func ensure(targets []engine.Prediction, in runtimeconfig.Intent) (*engine.Request, error) {
	p := targets[0].(*prediction)
	switch {
	case in.CDI != nil && !*in.CDI:
		return nil, p.Unsupported("Podman cannot switch CDI off")
	case in.CDISpecDirs != nil && p.release < readsSpecDirs:
		return nil, p.Unsupported("%s reads CDI specs only from /etc/cdi and /var/run/cdi", p.Title)
	case (in.NRI != nil && *in.NRI) || in.CNI.ConfDir != "" || len(in.CNI.BinDirs) > 0:
		return nil, p.Unsupported("Podman has no NRI, and its networks are its own")
	}
	want, needs := p.declared, [][]string{}
	ask := func(key []string, value *tree.Node) {
		if !value.IsZero() && p.Claim(key) {
			want, needs = tree.Put(want, key, value), append(needs, key)
		}
	}
	runtimes := want.Get(runtimesKey...).Copy()
	for _, r := range in.Runtimes {
		runtime, err := p.wantedRuntime(r, runtimes)
		if err != nil {
			return nil, err
		}
		if runtime != nil {
			runtimes.SetMember(runtime.Named(r.Name))
		}
		needs = append(needs, runtimeKey(r.Name, "paths"), runtimeKey(r.Name, "flags"))
	}
	if len(runtimes.Children) > 0 {
		want = tree.Put(want, runtimesKey, runtimes)
	}
	for _, name := range in.Remove {
		if p.defaults.Has(runtimeKey(name)...) {
			return nil, p.Unsupported("the runtime %q is built in, and stays while its program is installed", name)
		}
		want = want.Without(runtimeKey(name)...)
	}
	// Even the built-in default is written, since it changes with what is installed.
	ask(defaultKey, tree.NewString(in.Default))
	if in.Default != "" {
		needs = append(needs, runtimeKey(in.Default, "paths"))
	}
	ask(specDirsKey, tree.NewStrings(in.CDISpecDirs))
	ask(cgroupKey, tree.NewString(string(in.CgroupDriver)))
	ask(pauseImageKey, tree.NewString(in.PauseImage))
	return request(targets, want, needs), nil
}

// wantedRuntime returns the table of r, given the runtimes so far.
func (p *prediction) wantedRuntime(r runtimeconfig.Runtime, runtimes *tree.Node) (*tree.Node, error) {
	isOCI := r.Type == "" || r.Type == "oci" || strings.HasPrefix(r.Type, "io.containerd.runc.")
	isForPods := len(r.Annotations)+len(r.PodAnnotations) > 0 || r.Snapshotter != "" ||
		(r.PrivilegedWithoutHostDevices != nil && *r.PrivilegedWithoutHostDevices)
	switch {
	case !isOCI || strings.HasPrefix(path.Base(r.Binary), engine.ShimPrefix):
		return nil, p.Unsupported("the runtime %q is a shim, and Podman runs only OCI runtimes", r.Name)
	case isForPods || len(r.Options) > 0:
		return nil, p.Unsupported("the runtime %q has settings besides a binary and arguments, and Podman has no others", r.Name)
	case r.Binary != "" && !path.IsAbs(r.Binary) && r.Binary != r.Name:
		return nil, p.Unsupported("the binary of the runtime %q is no absolute path, and Podman looks only for a runtime's name on PATH", r.Name)
	}
	table := runtimes.Get(r.Name)
	if table == nil && r.Inherit != "" {
		parent := tree.DeepMerge(p.defaults, tree.Put(nil, runtimesKey, runtimes)).Get(runtimeKey(r.Inherit)...)
		if parent == nil {
			return nil, p.NoParent(r)
		}
		table, _ = p.InheritOnce(p, r, func() (*tree.Node, error) { return parent.Detached(), nil })
	}
	paths := cmp.Or(table.Get("paths"), p.defaults.Get(runtimeKey(r.Name, "paths")...))
	switch {
	case path.IsAbs(r.Binary) && (!table.Has("paths") || p.find("", paths.Strings()) != r.Binary):
		table = tree.Put(table, []string{"paths"}, tree.NewStrings([]string{r.Binary}))
	case paths == nil:
		table = tree.Put(table, []string{"paths"}, tree.NewArray())
	}
	return p.withFlags(table, r)
}

func (p *prediction) withFlags(table *tree.Node, r runtimeconfig.Runtime) (*tree.Node, error) {
	var flags []string
	for _, arg := range r.Args {
		flag, isFlag := strings.CutPrefix(arg, "--")
		if !isFlag || firstWith(keyOf(runtimeKey(r.Name, "flags"))) > p.release {
			return nil, p.Unsupported(`the runtime %q has arguments, which Podman takes from 5.7, each as "--name" or "--name=value"`, r.Name)
		}
		flags = append(flags, flag)
	}
	if flags != nil {
		table = tree.Put(table, []string{"flags"}, tree.NewStrings(flags))
	}
	return table, nil
}

package docker

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var nriKey = []string{"nri-opts", "enable"}

// ensureNodeSettings sees to an intent's settings for the node as a whole.
func (e *editor) ensureNodeSettings(in runtimeconfig.Intent) {
	if in.PauseImage != "" {
		e.unsupported("Leave it out.", "Docker has no pause image: for Kubernetes, that is a flag of cri-dockerd")
	}
	if in.CNI.ConfDir != "" || len(in.CNI.BinDirs) > 0 {
		e.unsupported("Leave them out.", "Docker has no CNI folders: for Kubernetes, those are flags of cri-dockerd")
	}
	if in.CgroupDriver != "" && !e.Concedes([]string{"exec-opts"}) {
		e.ensureCgroupDriver(string(in.CgroupDriver))
	}
	if in.NRI != nil {
		e.ensureNRI(*in.NRI)
	}
	registries, err := e.RegistriesOf(in)
	e.err = cmp.Or(e.err, err)
	for _, r := range registries {
		e.ensureMirrors(r)
		if r.Insecure {
			e.ensureInsecure(r)
		}
	}
}

// ensureItems gives a list its items, of which the owner needs some.
func (e *editor) ensureItems(key string, items []string, needed ...string) {
	for _, item := range needed {
		e.need(key, item)
		e.Ask([]string{key, item})
	}
	if !slices.Equal(items, e.want.Get(key).Strings()) {
		e.set(tree.NewStrings(items), key)
	}
}

// ensureCgroupDriver writes even the default, since that depends on the machine.
func (e *editor) ensureCgroupDriver(driver string) {
	c := Config{ExecOpts: e.want.Get("exec-opts").Strings()}
	c.SetCgroupDriver(driver)
	isDriver := func(item string) bool { _, found := cgroupDriverIn(item); return found }
	e.ensureItems("exec-opts", c.ExecOpts, c.ExecOpts[slices.IndexFunc(c.ExecOpts, isDriver)])
}

func (e *editor) ensureNRI(on bool) {
	if (on && !e.requires(hasNRI, "NRI")) || !e.Claim(nriKey) {
		return
	}
	e.need(nriKey...)
	if on != e.nriIsOn() {
		e.set(withField(e.want.Get(nriKey[0]), nriKey[1], tree.NewBool(on)), nriKey[0])
	}
}

func (p *prediction) nriIsOn() bool { return field(p.value(nriKey[0]), nriKey[1]).True() }

func (e *editor) ensureMirrors(r engine.Registry) {
	if len(r.Mirrors) == 0 {
		return
	}
	if r.Host != image.Hub {
		e.unsupported("Leave them out.", "%q has mirrors, and daemon.json has those of %s only", r.Host, image.Hub)
		return
	}
	others := e.want.Get("registry-mirrors").Strings()
	var own []string
	for _, m := range r.Mirrors {
		if _, ok := m.Namespace(); ok {
			e.unsupported("Use a mirror without one.", "the mirror %s is a namespace, which Docker cannot pull from", m)
		}
		// One that the file has keeps its spelling.
		isSame := func(other string) bool { return sameMirror(other, m.String()) }
		url := m.String()
		if i := slices.IndexFunc(others, isSame); i >= 0 {
			url = others[i]
		}
		own, others = append(own, url), slices.DeleteFunc(others, isSame)
	}
	e.ensureItems("registry-mirrors", slices.Concat(own, others), own...)
}

func (e *editor) ensureInsecure(r engine.Registry) {
	if r.Host == image.Hub {
		e.unsupported("Leave it out. For a mirror, name the mirror's host.", "dockerd always verifies %s", image.Hub)
	}
	own := []string{r.Host}
	if r.IsForAll() {
		own = []string{"0.0.0.0/0", "::/0"}
	}
	items := e.want.Get("insecure-registries").Strings()
	for _, item := range own {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	e.ensureItems("insecure-registries", items, own...)
}

// writeCAs implements [engine.Driver.Registries].
func writeCAs(registries []engine.Registry) engine.Step {
	return func(l *engine.Launch) (*engine.Result, error) {
		return engine.WriteCAs(func(host string) string { return path.Join(certsFolder(l), host) }, registries)(l)
	}
}

// certsFolder returns the folder that has one for each registry.
func certsFolder(l *engine.Launch) string {
	const snap, usual = "/var/snap/docker/current", "/etc/docker/certs.d"
	main := path.Clean(l.StatedPath)
	switch {
	case strings.HasSuffix(main, rootlessFile):
		return path.Join(path.Dir(main), "certs.d")
	case strings.HasPrefix(main, path.Dir(snap)+"/"):
		return snap + usual
	}
	return usual
}

package crio

import (
	"cmp"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/containerlibs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
)

// CRI-O shares registries.conf and storage.conf with Podman.

func (s *launch) readShared() *containerlibs.Files {
	setup, _ := containerlibs.SetupFor(s.Launch, "") // only another user than root can be unknown
	setup.Registries = s.Absolute(s.flags.text("registries-conf", ""))
	setup.RegistriesFolder = s.Absolute(s.flags.text("registries-conf-dir", ""))
	return containerlibs.Read(s.Launch, setup)
}

// readShared is a [containerlibs.Reader] that needs none of CRI-O's own files.
func readShared(l *engine.Launch) (*containerlibs.Files, release.Number, error) {
	if err := l.ReadService("crio", "crio"); err != nil {
		return nil, 0, err
	}
	s := &launch{Launch: l, flags: parseFlags(l.Command)}
	return s.readShared(), containerlibs.OfCRIO(cmp.Or(l.Release, newest)), nil
}

func (p *prediction) checkShared() {
	files := *p.shared
	files.HasOwnDriver = files.HasOwnDriver || p.entry("storage_driver") != nil
	files.HasOwnOptions = files.HasOwnOptions || p.entry("storage_option") != nil
	p.advice = append(p.advice, files.Check(&p.Verdict, containerlibs.OfCRIO(p.release))...)
}

// endpoints implements [engine.Driver.Endpoints]. CRI-O goes by its own short_name_mode, not that of registries.conf.
func endpoints(_ *engine.Launch, predicted engine.Prediction, name image.Reference) (engine.Pull, error) {
	p, policy := predicted.(*prediction), containerlibs.Policy{Ambiguity: containerlibs.TriesAll}
	if p.entry("image", "short_name_mode").get().Str() == "enforcing" {
		policy.Ambiguity = containerlibs.Fails
	}
	if !ignoresInsecureRegistries.has(p.release) {
		insecure := p.Setting([]string{"image", "insecure_registries"})
		policy.Insecure, policy.InsecureAt = append(insecure.Value.Strings(), "127.0.0.0/8"), insecure.Origin
	}
	return p.shared.Pull(name, policy)
}

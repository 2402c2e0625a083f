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
	return containerlibs.Read(s.Launch, containerlibs.Setup{
		Registries:       s.Absolute(s.flags.text("registries-conf", "")),
		RegistriesFolder: s.Absolute(s.flags.text("registries-conf-dir", "")),
		Storage:          s.Absolute(s.Command.Env["CONTAINERS_STORAGE_CONF"].Text),
	})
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
	files.HasOwnDriver = p.entry("storage_driver") != nil
	p.advice = append(p.advice, files.Check(&p.Verdict, containerlibs.OfCRIO(p.release))...)
}

// endpoints implements [engine.Driver.Endpoints]. CRI-O goes by its own short_name_mode, not that of registries.conf.
func endpoints(_ *engine.Launch, predicted engine.Prediction, name image.Reference) (engine.Pull, error) {
	p, ambiguity := predicted.(*prediction), containerlibs.TriesAll
	if p.entry("image", "short_name_mode").get().Str() == "enforcing" {
		ambiguity = containerlibs.Fails
	}
	return p.shared.Pull(name, ambiguity)
}

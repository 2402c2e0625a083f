package containerd

import (
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/hosts"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
)

// ensureRegistries implements [engine.Driver.Registries].
func ensureRegistries(registries []engine.Registry) engine.Step {
	var steps []engine.Step
	for _, r := range registries {
		steps = append(steps, func(l *engine.Launch) (*engine.Result, error) { return ensureRegistry(l, r) })
	}
	return engine.InTurn(append(steps, hosts.ReportOwnFolders(registries))...)
}

func ensureRegistry(l *engine.Launch, r engine.Registry) (*engine.Result, error) {
	name := hosts.NameOf(r)
	folder, err := hosts.FolderOf(l, name)
	if err != nil {
		return nil, err
	}
	var certificates []engine.Write
	// trust lets a host show what it may. Each host's certificates get a file beside hosts.toml.
	trust := func(h *Host, host string, t engine.Trust) {
		if t.Insecure {
			h.SkipVerify = ptr.To(true)
		}
		if t.CA == nil {
			return
		}
		file := path.Join(folder, strings.ReplaceAll(host, ":", "_")+"-"+l.CAName())
		certificates = append(certificates, engine.Write{Name: file, Content: t.CA})
		if !slices.Contains(h.CA, file) {
			h.CA = append(h.CA, file)
		}
	}
	result, err := hosts.Configure(l, name, hostsEditor(func(h *Hosts) error {
		var urls []string
		for _, m := range r.Mirrors {
			for _, url := range urlsOf(m) {
				mirror := h.Mirror(url)
				trust(mirror, m.Host, m.Trust)
				if _, ok := m.Namespace(); ok {
					mirror.OverridePath = ptr.To(true)
				}
				urls = append(urls, url)
			}
		}
		h.Prefer(urls...)
		trust(&h.Server, name, r.Trust)
		// The server has one scheme, so the two that an insecure registry may have come before it.
		if r.Insecure && !r.IsForAll() && r.Host != image.Hub && h.Server.URL == "" {
			for _, url := range urlsOf(engine.Mirror{Mirror: image.Mirror{Scheme: "https", Host: r.Host}, Trust: r.Trust}) {
				trust(h.Mirror(url), name, r.Trust)
			}
		}
		return nil
	}))
	if err == nil {
		result.Writes = append(certificates, result.Writes...)
	}
	return result, err
}

// urlsOf returns the URLs to try for a mirror. containerd falls back to plain HTTP only if that is listed.
func urlsOf(m engine.Mirror) []string {
	urls := []string{m.String()}
	if m.Insecure && m.Scheme == "https" {
		m.Scheme = "http"
		urls = append(urls, m.String())
	}
	return urls
}

package containerd

import (
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/hosts"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// ConfigureHosts returns an edit that is [UpdateHosts] for the hosts.toml that the
// daemon reads for a registry, such as "docker.io" or "registry.example:5000", or
// "_default" for all that have none. A new file starts with the mirrors and
// certificates that applied to the registry until then.
//
// containerd reads the file at each pull. Only if config_path must first be set
// does the plan need a restart. A node on which the file would have no effect is refused.
func (d Daemon) ConfigureHosts(registry string, change func(*Hosts) error) runtimeconfig.Edit {
	return d.engine().Run(func(l *engine.Launch) (*engine.Result, error) {
		if err := argument.NotNil("change", change); err != nil {
			return nil, err
		}
		return hosts.Configure(l, registry, hostsEditor(change))
	})
}

// hostsEditor makes a caller's function the editor of a registry's file.
type hostsEditor func(*Hosts) error

func (hostsEditor) Start(empty *document.Document, inherited *tree.Node) (*document.Document, error) {
	settings, err := decodeHosts(inherited)
	if err != nil {
		return nil, err
	}
	return updateHosts(empty, func(h *Hosts) error {
		*h = *settings
		return nil
	})
}

func (change hostsEditor) Change(doc *document.Document) (updated *document.Document, asked []string, err error) {
	updated, err = updateHosts(doc, func(h *Hosts) error {
		err := change(h)
		asked = h.asked
		return err
	})
	return updated, asked, err
}

package runtimeconfig

import (
	"errors"
	"fmt"
	"path"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
)

// AllRegistries is the host of the [Registry] for every registry that has no settings of its own.
const AllRegistries = "*"

// Registry says how to pull from one registry. A zero field means "leave alone".
//
// CA, CAFile and Insecure concern the host itself. For those of a mirror, give the mirror's
// host a Registry of its own in the same intent.
type Registry struct {
	// Host is a name such as "docker.io" or "registry.example:5000", or [AllRegistries].
	// containerd takes all fields for the latter, Docker only Insecure, and CRI-O none.
	Host string
	// Mirrors are URLs to try in this order, before those that the node has and before the
	// registry itself. Docker has them only for "docker.io". A path that starts with "/v2/"
	// is a namespace in the mirror, which Docker does not take, and any other path leads to
	// the mirror's API, which CRI-O does not take.
	Mirrors []string
	// CA holds PEM certificates to trust for the host, besides the system's.
	CA string
	// CAFile is CA, copied at each run from the file at this path on the node.
	CAFile string
	// Insecure takes any certificate, and plain HTTP if the host has no TLS. On containerd,
	// [AllRegistries] gets only the first.
	Insecure bool
}

func validateRegistries(registries []Registry) error {
	var faults []error
	seen := map[string]bool{}
	for _, r := range registries {
		faults = append(faults, r.validate())
		host := image.CanonicalHost(r.Host)
		if seen[host] {
			faults = append(faults, fmt.Errorf("registry %q is given twice", secret.Text(r.Host)))
		}
		seen[host] = true
	}
	return errors.Join(faults...)
}

func (r Registry) validate() error {
	switch {
	case r.Host != AllRegistries && !image.IsHost(r.Host):
		const format = `registry %q: give a host and port alone, such as "docker.io", or "*" for all`
		return fmt.Errorf(format, secret.Text(r.Host))
	case r.CA != "" && r.CAFile != "":
		return fmt.Errorf("registry %q: give its CA or its CA file, not both", r.Host)
	case r.CAFile != "" && !path.IsAbs(r.CAFile):
		return fmt.Errorf("registry %q: the CA file %q is not an absolute path", r.Host, r.CAFile)
	}
	seen := map[image.Mirror]bool{}
	for _, url := range r.Mirrors {
		mirror, ok := image.ParseMirror(url)
		if !ok {
			const format = "registry %q: the mirror %q is not an http or https URL without a user, query or fragment"
			return fmt.Errorf(format, r.Host, secret.Text(url))
		}
		if seen[mirror] {
			return fmt.Errorf("registry %q: the mirror %q is given twice", r.Host, url)
		}
		seen[mirror] = true
	}
	return nil
}

package engine

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Registry is an intent's registry, in the form that all daemons start from.
type Registry struct {
	Host    string
	Mirrors []Mirror
	Trust
}

// Mirror is a mirror, with what the intent says of its host.
type Mirror struct {
	image.Mirror
	Trust
}

// Trust says which certificates a host may show.
type Trust struct {
	// CA is PEM text.
	CA       []byte
	Insecure bool
}

// IsForAll reports whether r stands for every registry.
func (r Registry) IsForAll() bool { return r.Host == runtimeconfig.AllRegistries }

// RegistriesOf returns a valid intent's registries. The one for all comes first, since others start from it.
func (l *Launch) RegistriesOf(in runtimeconfig.Intent) ([]Registry, error) {
	trust := map[string]Trust{}
	for _, r := range in.Registries {
		ca, err := l.certificatesOf(r)
		if err != nil {
			return nil, fmt.Errorf("registry %q: %w", r.Host, err)
		}
		trust[image.CanonicalHost(r.Host)] = Trust{ca, r.Insecure}
	}
	var registries []Registry
	for _, given := range in.Registries {
		host := image.CanonicalHost(given.Host)
		r := Registry{Host: host, Trust: trust[host]}
		for _, url := range given.Mirrors {
			mirror, _ := image.ParseMirror(url)
			r.Mirrors = append(r.Mirrors, Mirror{mirror, trust[mirror.Host]})
		}
		if r.IsForAll() {
			registries = slices.Insert(registries, 0, r)
		} else {
			registries = append(registries, r)
		}
	}
	return registries, nil
}

func ensureRegistries(in runtimeconfig.Intent) Step {
	return func(l *Launch) (*Result, error) {
		if err := in.Validate(); err != nil {
			return nil, err
		}
		registries, err := l.RegistriesOf(in)
		if err != nil {
			return nil, err
		}
		return l.Registries(registries)(l)
	}
}

func (d Daemon) needsOwnFiles(r runtimeconfig.Registry) bool {
	return !d.HasRegistrySettings || r.CA != "" || r.CAFile != ""
}

// certificatesOf returns the registry's CA, or nil. Only certificates pass, since the copy is no secret.
func (l *Launch) certificatesOf(r runtimeconfig.Registry) (certificates []byte, err error) {
	text, source := []byte(r.CA), "its CA"
	if r.CAFile != "" {
		source = r.CAFile
		if text, err = rootfs.ReadFile(l.Node, r.CAFile); err != nil {
			return nil, err
		}
	} else if r.CA == "" {
		return nil, nil
	}
	text = []byte(strings.TrimPrefix(string(text), "\ufeff"))
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			return nil, fmt.Errorf("%s holds a %s, and may hold only certificates", source, block.Type)
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		certificates = append(certificates, pem.EncodeToMemory(block)...)
	}
	if certificates == nil {
		return nil, errors.New(source + " holds no PEM certificate")
	}
	return certificates, nil
}

// CAName returns the name of the owner's file of certificates in a host's folder.
func (l *Launch) CAName() string {
	return strings.TrimSuffix("runtimeconfig-"+url.QueryEscape(l.Owner), "-") + ".crt"
}

// WriteCAs returns the step that puts each registry's certificates in its host's folder, where
// the daemon looks for them at each pull.
func WriteCAs(folderOf func(host string) string, registries []Registry) Step {
	return func(l *Launch) (*Result, error) {
		result := &Result{}
		for _, r := range registries {
			switch {
			case r.CA == nil:
			case r.IsForAll():
				return nil, l.Unsupported("%s takes a CA for all registries only from the system's trust store", l.Title)
			default:
				result.Writes = append(result.Writes, Write{Name: path.Join(folderOf(r.Host), l.CAName()), Content: r.CA})
			}
		}
		return result, nil
	}
}

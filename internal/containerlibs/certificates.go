package containerlibs

import (
	"path"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/certsd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// certificateFolder returns the one folder that is read for a host, or else where its certificates belong.
func (f *Files) certificateFolder(host string) string {
	own, system := path.Join(f.userFolder(), "certs.d", host), path.Join(systemFolder, "certs.d", host)
	for _, folder := range []string{own, system, path.Join("/etc/docker/certs.d", host)} {
		if f.isInUse(folder) {
			return folder
		}
	}
	if f.Home != "" {
		return own
	}
	return system
}

// isInUse reports whether a folder exists, other than as what taking back an edit leaves in a draft.
func (f *Files) isInUse(folder string) bool {
	files, err := rootfs.ReadDir(f.launch.Node, folder)
	if err != nil || len(files) > 0 || f.launch.Disk == nil {
		return err == nil
	}
	files, err = rootfs.ReadDir(f.launch.Disk, folder)
	return err == nil && len(files) == 0
}

func (p *puller) certificatesFor(host string) runtimeconfig.TLS {
	found, _ := certsd.Reader{Node: p.launch.Node}.Certificates(p.certificateFolder(host))
	return found
}

// hasWholePairs reports each client's certificate without its key, and the reverse. A host that has one is not asked.
func (p *puller) hasWholePairs(host string) bool {
	before := len(p.Findings)
	for name, partner := range certsd.Unpaired(p.launch, p.certificateFolder(host)) {
		p.Findings = append(p.Findings, engine.Problem(codeNoEndpoint, certsd.InFile(name),
			"there is no %s beside this file, so nothing is pulled from %s", partner, host).Do(certsd.RemedyUnpaired))
	}
	return len(p.Findings) == before
}

// Package certsd reads the certs.d folders in which containerd and dockerd keep what they know of registries.
//
//	certs.d/docker.io/hosts.toml            mirrors, then the server, each with its TLS settings
//	certs.d/registry.example:5000/ca.crt    certificates alone, known by their extensions
//	certs.d/_default/hosts.toml             for every registry that has no folder
//
// A daemon reads them at each pull and never at its start, so a mistake shows late. It costs in one of two
// ways: a hosts.toml that cannot be decoded is passed over whole, and a certificate that cannot be loaded
// fails the pull before any host is tried.
package certsd

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	// FileName is that of the one file with settings in a registry's folder.
	FileName = "hosts.toml"
	// Fallback is the folder for every registry that has none of its own.
	Fallback = "_default"
)

// Reader reads the folders as one release of a daemon does.
type Reader struct {
	Node fs.FS
	// Title names the daemon in a message.
	Title string
	// Roots are searched in order.
	Roots []string
	Codes Codes
	Dialect
}

// Codes are a daemon's names for the findings.
type Codes struct {
	Invalid, Ignored, Unread, BadCertificate runtimeconfig.Code
}

// Dialect is what differs between releases of containerd's reader, which dockerd links too.
type Dialect struct {
	// AcceptsQuirk says which departures from TOML 1.0 are parsed.
	AcceptsQuirk func(tree.QuirkKind) bool
	// FoldsKeys matches a key in any case. FindsMirrorsByHeader misses those that have no [header].
	FoldsKeys, FindsMirrorsByHeader bool
	// NeedsHostTable passes over a file without one.
	NeedsHostTable               bool
	HasReferrers, HasDialTimeout bool
	// TrustsLocalhost needs no valid certificate from the node itself.
	TrustsLocalhost bool
	// TriesTLSFirst tries HTTPS at an http URL that has TLS settings and a port other than 80.
	// TriesTLSFirstWithoutPort also does where the URL has no port.
	TriesTLSFirst, TriesTLSFirstWithoutPort bool
}

// FolderNames returns the names of the folders that serve a registry, in the order that they are looked for.
func FolderNames(registry string) []string {
	names := []string{registry, Fallback}
	// "registry.example:5000" is first tried as "registry.example_5000_".
	if i := strings.LastIndexByte(registry, ':'); i > 0 {
		names = slices.Insert(names, 0, registry[:i]+"_"+registry[i+1:]+"_")
	}
	return names
}

// folderFor returns the one folder that is read for a registry, or "". An empty one counts.
func (r Reader) folderFor(registry string) (string, error) {
	for _, root := range r.Roots {
		for _, name := range FolderNames(registry) {
			folder := path.Join(root, name)
			if _, err := rootfs.Stat(r.Node, folder); !rootfs.IsMissing(err) {
				return folder, err
			}
		}
	}
	return "", nil
}

// Check returns what is wrong in all folders. None is an error, since the daemon runs and other pulls work.
func (r Reader) Check() (findings []engine.Finding) {
	for _, folder := range r.Folders() {
		// What the caller cannot read is no fault of the node's.
		_, found, _ := r.read(folder)
		if r.whyUnread(folder) == "" {
			findings = append(findings, AsWarnings(found)...)
		}
	}
	for _, s := range r.strays() {
		findings = append(findings, s.Finding)
	}
	return findings
}

// Folders returns the folders in the roots, without the hidden ones that a ConfigMap brings.
func (r Reader) Folders() (folders []string) {
	for _, name := range r.entriesOf(r.Roots...) {
		if info, err := rootfs.Stat(r.Node, name); err == nil && info.IsDir() {
			folders = append(folders, name)
		}
	}
	return folders
}

// entriesOf returns the paths in some folders, except hidden ones and the library's own state.
func (r Reader) entriesOf(folders ...string) (names []string) {
	for _, folder := range folders {
		entries, _ := rootfs.ReadDir(r.Node, folder)
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			if !strings.HasPrefix(entry.Name(), ".") && name != rootfs.StateFolder(r.Node) {
				names = append(names, name)
			}
		}
	}
	return names
}

// AsWarnings turns the errors of one pull into warnings on the node.
func AsWarnings(findings []engine.Finding) []engine.Finding {
	for i, f := range findings {
		if isError(f) {
			findings[i] = f.Warning()
		}
	}
	return findings
}

// Fails reports whether any of the findings ends a pull before it connects.
func Fails(findings []engine.Finding) bool { return slices.ContainsFunc(findings, isError) }

func isError(f engine.Finding) bool { return f.Severity == runtimeconfig.SeverityError }

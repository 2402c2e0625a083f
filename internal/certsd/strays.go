package certsd

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// stray is a file that no pull reads, with the registry that it seems to be meant for.
type stray struct {
	engine.Finding
	meant string
}

var (
	// portInName matches a port in either spelling, or in a wrong one.
	portInName = regexp.MustCompile(`[_:](\d+)_?$`)
	// setAside matches what people and programs call a thing that they know is not read.
	setAside = regexp.MustCompile(`(?i)(^|[._-])(bak|backup|old|orig|save|disabled)([._-]?\d*)$`)
	// hostsStem matches what a hosts.toml is called by mistake, without its extension.
	hostsStem = regexp.MustCompile(`(?i)^(hosts?(\.toml)?|config)$`)
)

// registryOf returns the registry that a folder's name suggests.
func registryOf(name string) string { return portInName.ReplaceAllString(name, ":$1") }

// whyUnread returns why no pull reads a folder, or "".
func (r Reader) whyUnread(folder string) string {
	name := path.Base(folder)
	registry := registryOf(name)
	reference, isReference := image.ParseReference(registry + "/image")
	first, err := r.folderFor(image.CanonicalHost(registry))
	isBeaten := err == nil && first != "" && first != folder
	switch {
	case isBeaten && r.isSameFile(path.Join(first, FileName), path.Join(folder, FileName)):
		return ""
	case name == Fallback:
	case !isReference || reference.Host == "":
		return "no image's name starts with " + tree.Quote(name+"/") + ", and only " + Fallback + " serves all registries"
	case reference.Normalized().Host != registry:
		return "the folder for Docker Hub is " + image.Hub
	case !slices.Contains(FolderNames(registry), name):
		return "the folder for " + registry + " is " + strings.Join(FolderNames(registry)[:2], " or ")
	}
	if first, err = r.folderFor(registry); err == nil && first != "" && first != folder {
		return "it finds " + first + " first"
	}
	return ""
}

// isSameFile also holds for a copy, which tools leave under both spellings of a port.
func (r Reader) isSameFile(a, b string) bool {
	textOfA, _ := rootfs.ReadFile(r.Node, a)
	textOfB, _ := rootfs.ReadFile(r.Node, b)
	return string(textOfA) == string(textOfB)
}

// strays returns the files that look like a hosts.toml and are never read.
func (r Reader) strays() (found []stray) {
	add := func(name, meant, cause string) {
		f := engine.Problem(r.Codes.Unread, tree.Position{File: name, Line: 1},
			"%s never reads %s: %s", r.Title, name, cause).
			Do("Put its settings in REGISTRY/hosts.toml, in the first folder that is read, or delete it.")
		found = append(found, stray{f.Warning(), image.CanonicalHost(registryOf(meant))})
	}
	folders := r.Folders()
	for _, name := range r.entriesOf(r.Roots...) {
		if path.Ext(name) == ".toml" && !slices.Contains(folders, name) {
			add(name, strings.TrimSuffix(path.Base(name), ".toml"), "each registry has a folder")
		}
	}
	for _, folder := range folders {
		registry, file := path.Base(folder), path.Join(folder, FileName)
		cause := r.whyUnread(folder)
		if cause != "" && setAside.MatchString(registry) {
			continue
		}
		if cause != "" && rootfs.Exists(r.Node, file) {
			add(file, registry, cause)
		}
		for _, name := range r.entriesOf(folder) {
			nested := path.Join(name, FileName)
			switch {
			case setAside.MatchString(path.Base(name)) && !strings.HasSuffix(registry, ":"):
			case rootfs.Exists(r.Node, nested):
				add(nested, registry, "a folder is named by a host and port alone, without a scheme or a path")
			case r.lacks(file) && resemblesFileName(path.Base(name)):
				add(name, registry, "the file's name is "+FileName)
			}
		}
	}
	return found
}

func (r Reader) lacks(name string) bool {
	_, err := rootfs.Lstat(r.Node, name)
	return rootfs.IsMissing(err)
}

func resemblesFileName(name string) bool {
	extension := path.Ext(name)
	isText := slices.Contains([]string{"", ".conf", ".txt", ".yaml", ".yml"}, extension)
	isNear := suggest.Closest(name, slices.Values([]string{FileName})) != ""
	isBackup := strings.HasSuffix(name, "~")
	hasStem := hostsStem.MatchString(strings.TrimSuffix(name, extension))
	return extension == ".toml" || (isNear && !isBackup) || (isText && hasStem)
}

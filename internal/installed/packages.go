package installed

import (
	"bufio"
	"io/fs"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// packaged returns the release of the first of these packages that is installed.
func packaged(fsys fs.FS, names []string) release.Number {
	versions := Packages(fsys)
	for _, name := range names {
		if number := parse(versions[name]); number != 0 {
			return number
		}
	}
	return 0
}

// Packages returns the version of each package that dpkg, apk or pacman has installed,
// as that one spells it. The database of rpm is binary, and is not read.
func Packages(fsys fs.FS) map[string]string {
	versions := map[string]string{}
	readStanzas(fsys, "/var/lib/dpkg/status", func(field map[string]string) {
		// A removed package stays listed until its configuration is purged.
		if strings.HasSuffix(field["Status"], " installed") {
			versions[field["Package"]] = field["Version"]
		}
	})
	readStanzas(fsys, "/lib/apk/db/installed", func(field map[string]string) { versions[field["P"]] = field["V"] })
	// pacman has a folder NAME-VERSION-BUILD for each package.
	entries, _ := rootfs.ReadDir(fsys, "/var/lib/pacman/local")
	for _, entry := range entries {
		if parts := strings.Split(entry.Name(), "-"); len(parts) > 2 {
			versions[strings.Join(parts[:len(parts)-2], "-")] = parts[len(parts)-2]
		}
	}
	return versions
}

// readStanzas reads "name: value" lines, in groups that blank lines separate.
func readStanzas(fsys fs.FS, name string, each func(map[string]string)) {
	file, err := rootfs.Open(fsys, name)
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	fields := map[string]string{}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, tree.MaxSize)
	for lines.Scan() {
		if key, value, ok := strings.Cut(lines.Text(), ":"); ok {
			fields[key] = strings.TrimSpace(value)
		} else if key == "" {
			each(fields)
			clear(fields)
		}
	}
	each(fields)
}

package containerd

import (
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/migration"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Migrate returns doc in config version 2, 3 or 4, from any version. Settings move
// to their new tables, every comment stays, and no defaults are written. The
// findings, whose positions are in doc, name each setting that was left out or
// will act differently. A file that already declares the version is returned as it is.
func Migrate(doc *runtimeconfig.Document, version int) (*runtimeconfig.Document, runtimeconfig.Findings, error) {
	return migration.Migrate(doc, version)
}

// Merge is [runtimeconfig.Merge] for containerd files or fragments, whose versions
// may differ. The result has base's version if that can hold all of overlay, and
// otherwise overlay's. A fragment that declares no version has the one that its
// tables belong to. The findings are those of [Migrate].
func Merge(base, overlay *runtimeconfig.Document) (*runtimeconfig.Document, runtimeconfig.Findings, error) {
	return migration.Merge(base, overlay)
}

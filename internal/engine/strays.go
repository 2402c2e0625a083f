package engine

import (
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Strays says where people put a daemon's settings by mistake. Such an edit breaks nothing, so it can
// go unnoticed for long.
type Strays struct {
	// Usual is the main file on a plain node.
	Usual string
	// Elsewhere are patterns of wrong places, besides the likenesses of Usual in its folder and in /etc.
	Elsewhere []string
	// IsSetting reports whether a key at the top of a file shows that the file is meant for the daemon.
	IsSetting func(key string) bool
	// UnreadFile and UnreadVariable are the codes of the findings.
	UnreadFile, UnreadVariable runtimeconfig.Code
}

// strays finds the edits that go nowhere. A flag that is not known might lead to any of them.
func (l *Launch) strays(p Prediction) []Finding {
	if l.Strays == nil || len(l.Command.Doubts) > 0 || p.Summary().Unreadable {
		return nil
	}
	var findings []Finding
	for _, name := range l.strayFiles() {
		if lost := l.firstUnreadSetting(name, p.Files()); lost != nil {
			f := Problem(l.Strays.UnreadFile, lost.Position(), "%s never reads %s: its file is %s", l.Title, name, l.MainFile)
			findings = append(findings, f.Do("Check what it would change, then move that there; or delete it.").Warning())
		}
	}
	return slices.Concat(findings, l.unreadVariables(), l.unreadUnitDropIns())
}

// strayFiles returns the files that could be taken for the main one.
func (l *Launch) strayFiles() (names []string) {
	if l.MainFile == "" {
		return nil
	}
	usual, daemon := l.Strays.Usual, string(l.Name)
	stems := []string{stemOf(usual), daemon, "config", path.Base(usual)}
	beside, _ := rootfs.Glob(l.Node, path.Dir(usual)+"/*")
	for _, name := range beside {
		isNear := slices.Contains(stems, stemOf(name)) || suggest.Closest(stemOf(name), slices.Values(stems)) != ""
		if isNear && slices.Contains(textExtensions, path.Ext(name)) && (name != usual || l.isOnlyOfItsKind()) {
			names = append(names, name)
		}
	}
	inEtc := []string{"/etc/" + daemon + path.Ext(usual), "/etc/" + daemon + ".conf"}
	for _, pattern := range append(inEtc, l.Strays.Elsewhere...) {
		found, _ := rootfs.Glob(l.Node, pattern)
		names = append(names, found...)
	}
	return names
}

// textExtensions leave out those of backups and templates, which nobody expects to be read.
var textExtensions = []string{"", ".toml", ".tml", ".json", ".jason", ".conf", ".cfg", ".txt", ".yaml", ".yml"}

func stemOf(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

// isOnlyOfItsKind reports whether no other daemon on the node could read the usual file.
func (l *Launch) isOnlyOfItsKind() bool {
	other, err := service.Read(l.Node, string(l.Name))
	switch {
	case err != nil || l.Args != nil || service.HidesUnits(l.Node):
		return false
	case other == nil:
		return true
	}
	return other.File == l.Command.File && l.StatedPath == ""
}

// firstUnreadSetting returns a value that the file has and that none of those read has too, or nil.
func (l *Launch) firstUnreadSetting(name string, read []*File) *tree.Node {
	f, err := l.Open(name)
	if err != nil || f.Fault != nil {
		return nil
	}
	for key, value := range f.Doc.Root().Leaves() {
		hasIt := func(other *File) bool { return other.Doc != nil && tree.Equal(other.Doc.Root().Get(key...), value) }
		if len(key) > 0 && l.Strays.IsSetting(key[0]) && !slices.ContainsFunc(read, hasIt) {
			return value
		}
	}
	return nil
}

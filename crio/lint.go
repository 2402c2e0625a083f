package crio

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// lint reports files and tables that CRI-O accepts, but that do not do what they seem to.
func (p *prediction) lint() {
	decisive := map[*engine.File]*entry{}
	for _, e := range slices.Backward(p.sorted()) {
		decisive[e.file] = e
	}
	for _, f := range p.files {
		if e := decisive[f]; e != nil && f.Name != p.MainFile {
			p.checkBackup(e)
		}
	}
	for _, name := range p.handlerNames() {
		p.checkReplaced(p.handlers[name].entry)
	}
	p.checkUnread()
}

// backupSuffix matches what editors, package managers and people add to a name.
var backupSuffix = regexp.MustCompile(`(?i)(?:~|[._-]` +
	`(?:bak|bkp|backup|old|orig|save|disabled|off|tmp|swp|rpm(?:new|orig|save)|(?:dpkg|ucf)-\w+|20\d{6})[\d._-]*)$`)

// checkBackup reports the file of an entry that is in effect, if it is a backup.
func (p *prediction) checkBackup(e *entry) {
	name := e.file.Name
	original := backupSuffix.ReplaceAllString(name, "")
	f := engine.Problem(codeBackupFile, e.position(),
		"CRI-O reads this file whatever its suffix, and its settings are in effect").
		Do("Move the file out of the drop-in folder.")
	switch {
	case original == name:
	case p.file(original) != nil:
		f.Message = fmt.Sprintf("CRI-O reads this backup after %s, so it overrides its original", original)
		if info, err := rootfs.Lstat(p.Node, name); err == nil && info.Mode().IsRegular() {
			f = f.Fixed(move(name, p.dropInFolder+".backup"+strings.TrimPrefix(name, p.dropInFolder)))
		}
		p.warn(f.SeeAt(tree.Position{File: original}))
	case isConfigName(original):
		p.warn(f)
	}
}

func isConfigName(name string) bool { return path.Ext(name) == ".conf" || path.Ext(name) == ".toml" }

// checkReplaced reports the settings that a handler's last table does not repeat.
func (p *prediction) checkReplaced(e *entry) {
	old := e.replaced
	if old == nil || old.file == nil {
		return
	}
	var lost []string
	for _, member := range old.value.Members() {
		implied := member.Key == keyInherit || (member.Key == keyType && member.Text == typeOCI)
		if e.get(member.Key) == nil && !isBlank(member) && !implied {
			lost = append(lost, member.Key)
		}
	}
	if len(lost) == 0 {
		return
	}
	f := engine.Problem(codeReplacedHandler, e.position(),
		"this replaces the whole handler %q of %s, and does not repeat %s",
		e.name(), old.file.Name, strings.Join(lost, ", ")).Do("Repeat the settings here, or remove the earlier table.")
	// A table without a program of its own was meant to amend the other.
	if e.file != nil && e.get(keyPath) == nil {
		f = f.Fixed(completion(e, old, lost))
	}
	p.warn(f.SeeAt(old.position()))
}

// checkUnread looks where drop-ins are put by mistake.
func (p *prediction) checkUnread() {
	read := map[string]bool{}
	for _, f := range p.files {
		read[f.Resolved] = true
	}
	for _, folder := range []string{"/etc/crio/conf.d", defaultDropInFolder, "/etc/crio/crio.d"} {
		names, _ := rootfs.Glob(p.Node, folder+"/*")
		for _, name := range names {
			resolved, _ := rootfs.Resolve(p.Node, name)
			if isConfigName(name) && !read[resolved] && p.dropInFolder != "" {
				p.warn(engine.Problem(codeUnreadFile, tree.Position{File: name, Line: 1}, "CRI-O does not read %s", folder).
					Do("Move the file to %s, or remove it.", p.dropInFolder))
			}
		}
	}
}

// strays implements [engine.Driver.Strays].
var strays = &engine.Strays{
	Usual: "/etc/crio/crio.conf", Elsewhere: []string{"/etc/crio.conf.d/*.conf", "/etc/cri-o/crio.conf"},
	IsSetting:  func(key string) bool { return key == "crio" },
	UnreadFile: codeUnreadFile, UnreadVariable: codeUnreadVariable,
}

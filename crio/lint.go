package crio

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// lint reports files and tables that CRI-O accepts, but that do not do what they seem to.
func (p *prediction) lint() {
	decisive := map[*file]*entry{}
	for _, e := range slices.Backward(p.sorted()) {
		decisive[e.file] = e
	}
	for _, f := range p.files {
		if e := decisive[f]; e != nil && f.name != p.configPath {
			p.checkBackup(e)
		}
	}
	for _, name := range p.handlerNames() {
		p.checkReplaced(p.handlers[name].entry)
	}
	p.checkUnread()
}

// backupSuffix matches what editors, package managers and people add to a name.
var backupSuffix = regexp.MustCompile(`(?i)(?:~|[._-](?:bak|bkp|backup|old|orig|save|disabled|off|tmp|swp|rpm(?:new|orig|save)|(?:dpkg|ucf)-\w+|20\d{6})[\d._-]*)$`)

// checkBackup reports the file of an entry that is in effect, if it is a backup.
func (p *prediction) checkBackup(e *entry) {
	name := e.file.name
	original := backupSuffix.ReplaceAllString(name, "")
	const remedy = "Move the file out of the drop-in folder."
	switch {
	case original == name:
	case p.file(original) != nil:
		p.note(finding(codeBackupFile, runtimeconfig.SeverityWarning, e.position(), "CRI-O reads this backup after %s, so it overrides its original", original), remedy)
		p.relate(runtimeconfig.Position{File: original})
		if info, err := rootfs.Lstat(p.node, name); err == nil && info.Mode().IsRegular() {
			p.offer(p.daemon.fixMove(name, p.dropInFolder+".backup"+strings.TrimPrefix(name, p.dropInFolder)))
		}
	case isConfigName(original):
		p.note(finding(codeBackupFile, runtimeconfig.SeverityWarning, e.position(), "CRI-O reads this file whatever its suffix, and its settings are in effect"), remedy)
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
		implied := member.Key == keyInherit || member.Key == keyType && member.Text == typeOCI
		if e.get(member.Key) == nil && !isBlank(member) && !implied {
			lost = append(lost, member.Key)
		}
	}
	if len(lost) == 0 {
		return
	}
	p.note(finding(codeReplacedHandler, runtimeconfig.SeverityWarning, e.position(), "this replaces the whole handler %q of %s, and does not repeat %s",
		e.name(), old.file.name, strings.Join(lost, ", ")), "Repeat the settings here, or remove the earlier table.")
	p.relate(old.position())
	// A table without a program of its own was meant to amend the other.
	if e.file != nil && e.get(keyPath) == nil {
		p.offer(p.fixAdd(e, old, lost))
	}
}

// checkUnread looks where drop-ins are put by mistake.
func (p *prediction) checkUnread() {
	read := map[string]bool{}
	for _, f := range p.files {
		resolved, _ := rootfs.Resolve(p.node, f.name)
		read[resolved] = true
	}
	for _, folder := range []string{"/etc/crio/conf.d", defaultDropInFolder, "/etc/crio/crio.d"} {
		names, _ := rootfs.Glob(p.node, folder+"/*")
		for _, name := range names {
			if resolved, _ := rootfs.Resolve(p.node, name); isConfigName(name) && !read[resolved] && p.dropInFolder != "" {
				p.note(finding(codeUnreadFile, runtimeconfig.SeverityWarning, runtimeconfig.Position{File: name, Line: 1}, "CRI-O does not read %s", folder),
					"Move the file to "+p.dropInFolder+", or remove it.")
			}
		}
	}
}

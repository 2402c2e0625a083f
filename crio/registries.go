package crio

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/registries"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const certificatesFolder = "/etc/containers/certs.d"

// ensureRegistries implements [engine.Driver.Registries].
func ensureRegistries(all []engine.Registry) engine.Step {
	steps := []engine.Step{engine.WriteCAs(certificatesFolder, all)}
	for _, r := range all {
		if len(r.Mirrors) > 0 || r.Insecure {
			steps = append(steps, func(l *engine.Launch) (*engine.Result, error) { return ensureRegistry(l, r) })
		}
	}
	return engine.InTurn(steps...)
}

// registryEdit changes the drop-in of one registry, which its owners share.
type registryEdit struct {
	*engine.Launch
	engine.Registry
	paths   registries.Paths
	entries registries.Entries
	engine.Result
}

func ensureRegistry(l *engine.Launch, r engine.Registry) (*engine.Result, error) {
	if r.IsForAll() {
		return nil, l.Unsupported("registries.conf has no table for all registries, so name each one")
	}
	if err := l.ReadService("crio", "crio"); err != nil {
		return nil, err
	}
	flags := parseFlags(l.Command)
	main, folder := l.Absolute(flags.text("registries-conf", "")), l.Absolute(flags.text("registries-conf-dir", ""))
	e := &registryEdit{Launch: l, Registry: r, paths: registries.Find(l.Node, main, folder)}
	var err error
	if e.entries, err = registries.Read(l.Node, e.paths); err != nil {
		return nil, err
	}
	if err := e.write(); err != nil {
		return nil, err
	}
	e.reportLongerPrefixes()
	if e.paths.Unseen != "" {
		e.Findings = append(e.Findings, engine.Unseen(e.paths.Unseen, "a registries.conf there may override this change"))
	}
	return &e.Result, e.checkInForce()
}

func (e *registryEdit) write() error {
	inForce := e.entries.For(e.Host)
	name := inForce.File
	if !e.isShared(inForce) {
		name = e.nameAfter(inForce)
	}
	file, err := e.Open(name)
	if err == nil && file.IsMissing() {
		file, err = e.Create(name, ledger.Signature+".\n")
	}
	if err != nil {
		return err
	}
	tables, i := slices.Clone(file.Doc.Root().Get("registry").Items()), inForce.Index
	if !e.isShared(inForce) {
		tables, i = slices.Insert(tables, 0, e.startFrom(inForce)), 0
	}
	if tables[i], err = e.wanted(tables[i]); err != nil {
		return err
	}
	list := cmp.Or(file.Doc.Root().Get("registry"), tree.NewArray()).WithChildren(tables)
	if file, err = file.Become(tree.Put(file.Doc.Root(), []string{"registry"}, list)); err != nil {
		return err
	}
	// CRI-O would take these at a reload, but that forgets its flags.
	write := engine.Restarting(file.Name, file.Doc.Bytes())
	write.WriteOptions = e.options(tables[i])
	e.Writes = append(e.Writes, write)
	return nil
}

// isShared reports whether an entry is that of the registry's drop-in.
func (e *registryEdit) isShared(entry registries.Entry) bool {
	return entry.Prefix == e.Host && strings.HasSuffix(entry.File, ledger.RegistrySuffix)
}

// nameAfter names the registry's drop-in so that it is read after the file of the entry that it replaces.
func (e *registryEdit) nameAfter(replaced registries.Entry) string {
	folder, base := e.paths.Folders[0], "-runtimeconfig-"+strings.ReplaceAll(e.Host, ":", "_")+ledger.RegistrySuffix
	prefix := "99"
	isRival := replaced.Prefix == e.Host && path.Dir(replaced.File) == folder
	for length := 2; isRival && prefix+base < path.Base(replaced.File) && length <= maxPrefix; length++ {
		prefix = strings.Repeat("z", length)
	}
	return path.Join(folder, prefix+base)
}

// startFrom returns a new table for the registry that means what the one in force does.
func (e *registryEdit) startFrom(inForce registries.Entry) *tree.Node {
	table := tree.NewTable(tree.NewString(e.Host).Named("prefix"), tree.NewString(e.Host).Named("location"))
	if inForce.Table == nil {
		return table
	}
	// The locations of an entry that matches only the host's name lack its port.
	keepsLocations := inForce.Prefix == e.Host || strings.HasPrefix(inForce.Prefix, "*")
	for _, member := range inForce.Table.Detached().Members() {
		isLocation := member.Key == "location" || member.Key == "mirror"
		if member.Key != "prefix" && !member.IsZero() && (keepsLocations || !isLocation) {
			table = tree.Put(table, []string{member.Key}, member)
		}
	}
	e.Findings = append(e.Findings, engine.Problem(codeRegistryInherited, tree.Position{File: inForce.File},
		"the new drop-in for %s starts with this file's entry for %s, which it hides", e.Host, inForce.Prefix).Info())
	return table
}

// wanted returns the registry's table with its mirrors first.
func (e *registryEdit) wanted(table *tree.Node) (*tree.Node, error) {
	others := slices.Clone(table.Get("mirror").Items())
	var own []*tree.Node
	for _, m := range e.Mirrors {
		if _, isNamespace := m.Namespace(); m.Path != "" && !isNamespace {
			return nil, e.Unsupported(`the mirror %s has its API under a path, and CRI-O takes only a namespace after "/v2/"`, m)
		}
		isSame := func(other *tree.Node) bool { return other.Get("location").Str() == locationOf(m) }
		mirror := tree.NewTable(tree.NewString(locationOf(m)).Named("location"))
		if i := slices.IndexFunc(others, isSame); i >= 0 {
			mirror = others[i]
		}
		if m.Insecure || m.Scheme == "http" {
			mirror = withInsecure(mirror)
		}
		own, others = append(own, mirror), slices.DeleteFunc(others, isSame)
	}
	if e.Insecure {
		table = withInsecure(table)
	}
	if own == nil {
		return table, nil
	}
	list := cmp.Or(table.Get("mirror"), tree.NewArray()).WithChildren(append(own, others...))
	return tree.Put(table, []string{"mirror"}, list), nil
}

func locationOf(m engine.Mirror) string {
	namespace, _ := m.Namespace()
	return m.Host + namespace
}

func withInsecure(table *tree.Node) *tree.Node {
	if table.Get("insecure").True() {
		return table
	}
	return tree.Put(table, []string{"insecure"}, tree.NewBool(true))
}

// options has the owner need its mirrors, and all that the table says of the registry itself.
func (e *registryEdit) options(table *tree.Node) runtimeconfig.WriteOptions {
	options := runtimeconfig.WriteOptions{Activation: runtimeconfig.Restart}
	for key := range table.Keys() {
		isOwnersChoice := key == "insecure" && !e.Insecure && !e.inherited(key).True()
		if key != "mirror" && !isOwnersChoice {
			options.Needs = append(options.Needs, runtimeconfig.Path{key})
			support := runtimeconfig.Support{Path: runtimeconfig.Path{key}, For: runtimeconfig.Path{ledger.MirrorsKey}}
			options.Supports = append(options.Supports, support)
		}
	}
	for _, m := range e.Mirrors {
		options.Needs = append(options.Needs, runtimeconfig.Path{ledger.MirrorsKey, locationOf(m)})
	}
	for _, mirror := range e.inherited("mirror").Items() {
		options.Needs = append(options.Needs, runtimeconfig.Path{ledger.MirrorsKey, mirror.Get("location").Str()})
	}
	return options
}

// inherited returns a value of the entry that would be in force without the registry's drop-in.
func (e *registryEdit) inherited(key string) *tree.Node {
	entry := e.entries.For(e.Host)
	if e.isShared(entry) {
		entry = e.entries.Without(entry).For(e.Host)
	}
	return entry.Table.Get(key)
}

func (e *registryEdit) reportLongerPrefixes() {
	for _, prefix := range slices.Sorted(maps.Keys(e.entries)) {
		if strings.HasPrefix(prefix, e.Host+"/") {
			e.Findings = append(e.Findings, engine.Problem(codeRegistryOverridden, e.entries[prefix].Table.Position(),
				"the images under %s follow this table, and not the one for %s", prefix, e.Host).
				Do("Make the same change here, if it is meant for them too.").Warning())
		}
	}
}

// checkInForce reads the files again, and refuses unless the registry follows what was written.
func (e *registryEdit) checkInForce() error {
	after, err := registries.Read(e.After(e.Node), e.paths)
	if winner := after.For(e.Host); err == nil && winner.File != e.Writes[0].Name {
		return engine.Refuse("the change would not take effect", engine.Problem(codeIneffectiveEdit, winner.Table.Position(),
			"%s follows this table, which no drop-in of ours can replace", e.Host).Do("Change it there, or remove it."))
	}
	return err
}

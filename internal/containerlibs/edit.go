package containerlibs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Reader returns the files as a daemon finds them on a launch, and the release of its libraries.
type Reader func(*engine.Launch) (*Files, release.Number, error)

// Ensure implements [engine.Driver.Registries] for a daemon.
func (read Reader) Ensure(all []engine.Registry) engine.Step {
	certificates := func(l *engine.Launch) (*engine.Result, error) {
		files, _, err := read(l)
		if err != nil {
			return nil, err
		}
		return engine.WriteCAs(files.certificateFolder, all)(l)
	}
	needsNoTable := func(r engine.Registry) bool { return len(r.Mirrors) == 0 && !r.Insecure }
	registries := slices.DeleteFunc(slices.Clone(all), needsNoTable)
	if len(registries) == 0 {
		return certificates
	}
	return engine.InTurn(certificates, func(l *engine.Launch) (*engine.Result, error) { return read.ensure(l, registries) })
}

// registryEdit changes the drop-in of one registry after another. A registry's owners share that file.
type registryEdit struct {
	*engine.Launch
	// Registry is the one in hand.
	engine.Registry
	files *Files
	// entries include what has been written so far, and written has those files by their names.
	entries entries
	written map[string]*engine.File
	engine.Result
}

func (read Reader) ensure(l *engine.Launch, registries []engine.Registry) (*engine.Result, error) {
	if slices.ContainsFunc(registries, engine.Registry.IsForAll) {
		return nil, l.Unsupported("registries.conf has no table for all registries, so name each one")
	}
	files, libraries, err := read(l)
	if err != nil {
		return nil, err
	}
	e := &registryEdit{Launch: l, files: files, entries: files.entries(), written: map[string]*engine.File{}}
	if e.Findings, err = files.doubt(); err != nil {
		return nil, err
	}
	c := checker{Files: files, libraries: libraries}
	for i, file := range files.registries {
		c.checkRegistries(file, i == 0)
	}
	if c.faults != nil {
		return nil, engine.Refuse(l.Title+" does not work with registries.conf as it is", c.faults...)
	}
	if IsLink(l, e.folder()) {
		return nil, RefuseLink(l, e.folder())
	}
	for _, e.Registry = range registries {
		if err := e.write(); err != nil {
			return nil, err
		}
		e.reportLongerPrefixes()
	}
	return &e.Result, e.checkInForce(registries)
}

// open returns a drop-in as the edit so far leaves it, or a new one.
func (e *registryEdit) open(name string) (*engine.File, error) {
	if file := e.written[name]; file != nil {
		return file, nil
	}
	file, err := e.Open(name)
	if err == nil && file.IsMissing() {
		return e.Create(name, ledger.Signature+".\n")
	}
	return file, err
}

func (e *registryEdit) write() error {
	inForce := e.entries.find(e.Host)
	file, err := e.open(e.nameFor(inForce))
	if err != nil {
		return err
	}
	tables, i := slices.Clone(file.Doc.Root().Get("registry").Items()), inForce.index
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
	e.Writes, e.written[file.Name] = append(e.Writes, write), file
	e.entries.update(file, e.Host)
	return nil
}

// isShared reports whether an entry is that of the registry's drop-in.
func (e *registryEdit) isShared(found entry) bool {
	return found.prefix == e.Host && strings.HasSuffix(found.file.Name, ledger.RegistrySuffix) &&
		path.Dir(found.file.Name) == e.folder()
}

// folder returns where the drop-in goes: to a user's own folder, and for root to the first that is read.
func (e *registryEdit) folder() string {
	if e.files.Home != "" {
		return e.files.folders[len(e.files.folders)-1]
	}
	return e.files.folders[0]
}

// nameFor names the registry's drop-in, so that it is read after the file of the entry that it replaces.
func (e *registryEdit) nameFor(inForce entry) string {
	if e.isShared(inForce) {
		return inForce.file.Name
	}
	rival := ""
	if inForce.prefix == e.Host {
		rival = inForce.file.Name
	}
	return NameAfter(rival, e.folder(), "-runtimeconfig-"+strings.ReplaceAll(e.Host, ":", "_")+ledger.RegistrySuffix)
}

// NameAfter returns a name in a folder of drop-ins that ends in base, and is read after a rival in the same
// folder. It starts with "99", or else with a row of z's.
func NameAfter(rival, folder, base string) string {
	const longest = 32
	prefix := "99"
	for length := 2; path.Dir(rival) == folder && prefix+base < path.Base(rival) && length <= longest; length++ {
		prefix = strings.Repeat("z", length)
	}
	return path.Join(folder, prefix+base)
}

// startFrom returns a new table for the registry that means what the one in force does.
func (e *registryEdit) startFrom(inForce entry) *tree.Node {
	table := tree.NewTable(tree.NewString(e.Host).Named("prefix"), tree.NewString(e.Host).Named("location"))
	if inForce.table == nil {
		return table
	}
	// The locations of an entry that matches only the host's name lack its port.
	keepsLocations := inForce.prefix == e.Host || strings.HasPrefix(inForce.prefix, "*")
	for _, member := range inForce.table.Detached().Members() {
		member = member.Named(strings.ToLower(member.Key))
		isLocation := member.Key == "location" || member.Key == "mirror"
		if member.Key != "prefix" && !member.IsZero() && (keepsLocations || !isLocation) {
			table = tree.Put(table, []string{member.Key}, member)
		}
	}
	e.Findings = append(e.Findings, engine.Problem(codeInherited, tree.Position{File: inForce.file.Name},
		"the new drop-in for %s starts with this file's entry for %s, which it hides", e.Host, inForce.prefix).Info())
	return table
}

// wanted returns the registry's table with its mirrors first.
func (e *registryEdit) wanted(table *tree.Node) (*tree.Node, error) {
	others := slices.Clone(table.Get("mirror").Items())
	var own []*tree.Node
	for _, m := range e.Mirrors {
		if _, isNamespace := m.Namespace(); m.Path != "" && !isNamespace {
			return nil, e.Unsupported(`the mirror %s has its API under a path, and registries.conf takes only a namespace after "/v2/"`, m)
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
	found := e.entries.find(e.Host)
	if e.isShared(found) {
		found = e.entries.findWithout(found)
	}
	return get(found.table, key)
}

func (e *registryEdit) reportLongerPrefixes() {
	var longer []string
	start := e.Host + "/"
	for prefix := range e.entries {
		if strings.HasPrefix(prefix, start) {
			longer = append(longer, prefix)
		}
	}
	slices.Sort(longer)
	for _, prefix := range longer {
		e.Findings = append(e.Findings, engine.Problem(codeOverridden, e.entries[prefix].table.Position(),
			"the images under %s follow this table, and not the one for %s", prefix, e.Host).
			Do("Make the same change here, if it is meant for them too.").Warning())
	}
}

// checkInForce reads the files again, and refuses unless each registry follows what was written for it.
func (e *registryEdit) checkInForce(registries []engine.Registry) error {
	after := Read(e.On(e.After(e.Node)), e.files.Setup).entries()
	for i, r := range registries {
		if winner := after.find(r.Host); winner.file.Name != e.Writes[i].Name {
			return engine.Refuse("the change would not take effect", engine.Problem(e.Codes.NoEffect, winner.table.Position(),
				"%s follows this table, which no drop-in of ours can replace", r.Host).Do("Change it there, or remove it."))
		}
	}
	return nil
}

package certsd

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// read returns the hosts of a folder. The last is the server, which has no address unless a file names one.
func (r Reader) read(folder string) ([]Host, []engine.Finding, error) {
	name := path.Join(folder, FileName)
	text, err := rootfs.ReadFile(r.Node, name)
	var findings []engine.Finding
	switch {
	case rootfs.IsBeyondCaller(err):
		return nil, nil, err
	case err != nil && !rootfs.IsMissing(err):
		f := engine.Problem(r.Codes.Invalid, InFile(name), "the file cannot be read, so the registry's pulls fail: %v",
			errors.Unwrap(err)).Do("Make it a regular file, or a link to one.")
		return nil, []engine.Finding{f}, nil
	case len(text) > 0:
		d := &decoder{Reader: r, name: name}
		doc, err := document.ParseLenient(name, text, tree.TOML)
		if rootfs.IsBeyondCaller(err) {
			return nil, nil, err
		}
		hosts := d.file(d.accept(doc, err))
		if hosts != nil && d.faults == nil {
			return hosts, append(d.findings, r.checkUnnamedCertificates(folder, hosts)...), nil
		}
		findings = d.faults
	}
	found, err := r.Certificates(folder)
	server := Host{TLS: found, hasTLSSettings: len(found.CAFiles)+len(found.Clients) > 0}
	server.Origin = runtimeconfig.Origin{Kind: runtimeconfig.FromFile, Position: runtimeconfig.Position{File: folder}}
	return []Host{server}, append(findings, r.CheckTLS(found, Certificate, InFile)...), err
}

// checkUnnamedCertificates finds the authorities that counted until the folder got a hosts.toml.
func (r Reader) checkUnnamedCertificates(folder string, hosts []Host) []engine.Finding {
	found, _ := r.Certificates(folder)
	if found.CAFiles == nil || slices.ContainsFunc(hosts, func(h Host) bool { return h.hasTLSSettings }) {
		return nil
	}
	// The system may trust it too, or another client need it.
	return []engine.Finding{engine.Problem(r.Codes.Ignored, InFile(found.CAFiles[0]),
		"%s ignores a certificate beside a hosts.toml that does not name it", r.Title).
		Do("If a host needs it, give that ca = %q.", path.Base(found.CAFiles[0])).Info()}
}

// decoder reads one hosts.toml.
type decoder struct {
	Reader
	name string
	// faults make the daemon pass over the file. findings count only if it does not.
	faults, findings []engine.Finding
}

func (d *decoder) passOver(at tree.Position, remedy, format string, args ...any) {
	if len(d.faults) >= engine.ManyFaults {
		return
	}
	cause := fmt.Sprintf(format, args...)
	f := engine.Problem(d.Codes.Invalid, at, "%s, so %s passes over the whole file", cause, d.Title)
	d.faults = append(d.faults, f.Do("%s", remedy).Warning())
}

func (d *decoder) ignore(n *tree.Node, remedy, format string, args ...any) {
	f := engine.Problem(d.Codes.Ignored, n.Position(), format, args...)
	d.findings = append(d.findings, f.Do("%s", remedy).Warning())
}

// file returns nil or records a fault if the file is passed over.
func (d *decoder) file(root *tree.Node) (hosts []Host) {
	if root == nil || (d.NeedsHostTable && len(root.Members()) == 0) {
		return nil
	}
	mirrors := d.typed(root.Get("host"), tree.Table)
	if !root.Has("host") && d.NeedsHostTable {
		d.passOver(root.Members()[0].Position(), "Add a line [host] at the end.", "there is no [host] table")
	}
	for _, n := range mirrors.Members() {
		if d.typed(n, tree.Table) == nil {
			continue
		}
		if d.FindsMirrorsByHeader && !HasHeader(n) {
			d.ignore(n, `Write it as a [host."URL"] table.`, "%s ignores the mirror %q, which has no header", d.Title, n.Key)
			continue
		}
		d.checkKeys(n, hostKeys)
		if mirror := d.host(n.Key, n, n); mirror.Address != "" {
			mirror.IsMirror = true
			hosts = append(hosts, mirror)
		}
	}
	d.checkKeys(root, append([]string{"server", "host"}, hostKeys...))
	server := d.typed(d.get(root, "server"), tree.String)
	return append(hosts, d.host(server.Str(), server, root))
}

// HasHeader reports whether a mirror's table is opened by a [header].
func HasHeader(mirror *tree.Node) bool {
	return strings.HasPrefix(mirror.Source.Text[mirror.Entry:], "[")
}

// accept returns the tree that parsing gave, and notes why the daemon would not take its text.
func (d *decoder) accept(doc *document.Document, err error) *tree.Node {
	if err != nil {
		at, cause := InFile(d.name), err.Error()
		if syntax, ok := errs.As[*tree.Error](err); ok {
			at, cause = tree.PositionOf(syntax), syntax.Cause
		}
		d.passOver(at, "Correct the file's syntax.", "%s", cause)
		return nil
	}
	for _, quirk := range doc.Source().Quirks {
		if !d.AcceptsQuirk(quirk.Kind) {
			const remedy = "Write it in TOML 1.0, as UTF-8 without a byte-order mark."
			d.passOver(doc.Source().Position(quirk.Offset), remedy, "there is %s", quirk.Kind)
		}
	}
	return doc.Root()
}

var hostKeys = []string{"capabilities", "ca", "client", "skip_verify", "header", "override_path", "dial_timeout"}

// otherSpellings are what config.toml and other tools call a host's keys.
var otherSpellings = map[string]string{
	"insecure_skip_verify": "skip_verify", "insecure": "skip_verify", "ca_file": "ca", "cert_file": "client",
}

func (d *decoder) spells(n *tree.Node, key string) bool {
	// Mirrors are found before the file is decoded, by the exact key.
	isFolded := d.FoldsKeys && strings.EqualFold(n.Key, key)
	return n.Key == key || (key != "host" && (isFolded || n.Key == strings.ToUpper(key)))
}

func (d *decoder) get(table *tree.Node, key string) *tree.Node {
	if !d.FoldsKeys && table.Has(key) {
		return table.Get(key)
	}
	for _, n := range slices.Backward(table.Members()) {
		if d.spells(n, key) {
			return n
		}
	}
	return nil
}

func (d *decoder) checkKeys(table *tree.Node, known []string) {
	for _, n := range table.Members() {
		if len(d.findings) >= tree.ManyStrays {
			return
		}
		if slices.ContainsFunc(known, func(key string) bool { return d.spells(n, key) }) {
			continue
		}
		remedy, hint := "Correct or delete it.", suggest.Hint(n.Key, slices.Values(known))
		if proper, ok := otherSpellings[n.Key]; ok {
			hint = fmt.Sprintf("; did you mean %q?", proper)
		}
		if n.Key == "server" {
			remedy = "Move it above the first [header]."
		}
		if hint == "" && n.Is(tree.Table) {
			remedy = `Correct or delete it. A mirror's URL goes in quotes, as in [host."https://mirror.example"].`
		}
		d.ignore(n, remedy, "%s ignores the key %q here%s", d.Title, n.Key, hint)
	}
}

// typed returns a value that has the kind, or nil.
func (d *decoder) typed(n *tree.Node, kind tree.Kind) *tree.Node {
	if n == nil || n.Is(kind) {
		return n
	}
	d.passOver(n.Position(), "Correct the value.", "this is %s, not %s", n.Kind, kind)
	return nil
}

// texts returns the items of a list of strings.
func (d *decoder) texts(list *tree.Node) (items []*tree.Node) {
	for _, item := range d.typed(list, tree.Array).Items() {
		if d.typed(item, tree.String) != nil {
			items = append(items, item)
		}
	}
	return items
}

// host decodes the settings of the host at a URL, which is named at the node.
func (d *decoder) host(address string, named, table *tree.Node) Host {
	h := Host{Origin: engine.OriginOf(named)}
	keepsPath := d.typed(d.get(table, "override_path"), tree.Bool).True()
	if address != "" {
		d.setURL(&h, address, named, keepsPath)
	}
	d.setCapabilities(&h, d.get(table, "capabilities"))
	d.setTLS(&h, table)
	for _, header := range d.typed(d.get(table, "header"), tree.Table).Members() {
		d.texts(asList(header))
	}
	if timeout := d.get(table, "dial_timeout"); d.HasDialTimeout && d.typed(timeout, tree.String).Str() != "" {
		if _, err := time.ParseDuration(timeout.Text); err != nil {
			d.passOver(timeout.Position(), `Give it a unit, as in "5s".`, "%q is not a duration", timeout.Text)
		}
	}
	return h
}

func (d *decoder) setURL(h *Host, address string, named *tree.Node, keepsPath bool) {
	const remedy = `Write it as in "https://registry.example:5000".`
	full := address
	if !strings.HasPrefix(full, "http") {
		full = "https://" + full
	}
	u, err := url.Parse(full)
	if err != nil {
		d.passOver(named.Position(), remedy, "%q is not a URL", address)
		return
	}
	isWeb := u.Scheme == "http" || u.Scheme == "https"
	if !isWeb || u.Host == "" || strings.HasSuffix(u.Host, ":") {
		d.ignore(named, remedy, "%s finds no http or https host in %q", d.Title, address)
	}
	h.Scheme, h.Address, h.Path = u.Scheme, u.Host, strings.TrimSuffix(path.Clean("/"+u.Path), "/")
	if !keepsPath && !strings.HasSuffix(h.Path, "/v2") {
		h.Path += "/v2"
	}
}

func (d *decoder) setCapabilities(h *Host, list *tree.Node) {
	known := []string{"pull", "resolve", "push"}
	if d.HasReferrers {
		known = append(known, "referrers")
	}
	h.CanPull = len(list.Items()) == 0
	h.CanResolve = h.CanPull
	for _, item := range d.texts(list) {
		capability := strings.ToLower(item.Text)
		h.CanPull = h.CanPull || capability == "pull"
		h.CanResolve = h.CanResolve || capability == "resolve"
		if !slices.Contains(known, capability) {
			remedy := "Use only " + strings.Join(known, ", ") + "."
			d.passOver(item.Position(), remedy, "the capability %q is unknown", item.Text)
		}
	}
}

func (d *decoder) setTLS(h *Host, table *tree.Node) {
	named := map[string]tree.Position{}
	file := func(n *tree.Node) string {
		name := n.Text
		if !path.IsAbs(name) {
			name = path.Join(path.Dir(d.name), name)
		}
		named[name] = n.Position()
		return name
	}
	skipVerify, authorities, clients := d.get(table, "skip_verify"), d.get(table, "ca"), d.get(table, "client")
	h.TLS.SkipVerify = d.typed(skipVerify, tree.Bool).True()
	for _, n := range d.texts(asList(authorities)) {
		h.TLS.CAFiles = append(h.TLS.CAFiles, file(n))
	}
	for _, client := range asList(clients).Items() {
		pair := d.texts(asList(client))
		if client.Is(tree.Array) && len(client.Items()) != 2 {
			d.passOver(client.Position(), "Name a certificate and its key.", "this is not a pair of files")
		} else if len(pair) > 0 {
			files := runtimeconfig.ClientCertificate{CertFile: file(pair[0]), KeyFile: file(pair[len(pair)-1])}
			h.TLS.Clients = append(h.TLS.Clients, files)
		}
	}
	h.hasTLSSettings = skipVerify != nil || authorities != nil || h.TLS.Clients != nil
	if first := cmp.Or(skipVerify, authorities, clients); h.Origin.File == "" {
		h.Origin = engine.OriginOf(first)
	}
	d.findings = append(d.findings, d.CheckTLS(h.TLS, Certificate, func(name string) tree.Position { return named[name] })...)
}

// asList takes a string for a list of one, which keeps its position.
func asList(n *tree.Node) *tree.Node {
	if n.Is(tree.String) {
		return tree.NewArray(n)
	}
	return n
}

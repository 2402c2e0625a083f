package cdi

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

var (
	kindPattern   = regexp.MustCompile(`^([A-Za-z](?:[\w.-]*[A-Za-z0-9])?)/([A-Za-z](?:[\w.-]*[A-Za-z0-9])?)$`)
	devicePattern = regexp.MustCompile(`^[A-Za-z0-9]([\w.:-]*[A-Za-z0-9])?$`)
	hookNames     = []string{"prestart", "createRuntime", "createContainer", "startContainer", "poststart", "poststop"}
)

// required returns a field of parent that must hold text. If it holds none, it
// reports that, and returns nil.
func (v *validation) required(parent *tree.Node, what, key string) *tree.Node {
	n := field(parent, key)
	if n.Str() == "" {
		v.invalid(cmp.Or(n, parent), "%s has no %s", what, key)
		return nil
	}
	return n
}

// unique reports n if an earlier node had its text.
func (v *validation) unique(seen map[string]*tree.Node, n *tree.Node, what string) {
	if n == nil {
		return
	}
	if earlier := seen[n.Text]; earlier != nil {
		v.invalid(n, "%s %q occurs twice", what, n.Text)
		last := &v.findings[len(v.findings)-1]
		last.Related = append(last.Related, positionOf(earlier))
	}
	seen[n.Text] = n
}

// items returns a list's items, without the null ones if the library drops those.
func (v *validation) items(list *tree.Node) []*tree.Node {
	if v.library >= readsYAMLDirectly {
		return withoutNulls(list)
	}
	return list.Items()
}

func withoutNulls(list *tree.Node) []*tree.Node {
	return slices.DeleteFunc(slices.Clone(list.Items()), func(n *tree.Node) bool { return n.Is(tree.Null) })
}

// checkSpec applies the library's rules to a spec whose values have the right types.
func (v *validation) checkSpec() {
	v.checkKind()
	v.checkEdits(field(v.root, "containerEdits"))

	list := field(v.root, "devices")
	devices := v.items(list)
	if len(devices) == 0 && v.library >= needsDevices {
		v.invalid(cmp.Or(list, v.root), "it has no devices")
	}
	names := map[string]*tree.Node{}
	for _, device := range devices {
		v.checkDevice(device, names)
	}
}

func (v *validation) checkKind() {
	kind := v.required(v.root, "it", "kind")
	if kind == nil {
		return
	}
	parts := kindPattern.FindStringSubmatch(kind.Text)
	if parts == nil {
		const rule = `each starts with a letter, ends in a letter or digit, and may hold "_-."`
		v.invalid(kind, "the kind %q is not vendor/class, where %s", kind.Text, rule)
		return
	}
	vendor, class := parts[1], parts[2]
	if v.library < takesShortNames && min(len(vendor), len(class)) == 1 {
		v.invalid(kind, "a vendor or class of one letter crashes %s", v.name)
	}
}

func (v *validation) checkDevice(device *tree.Node, earlierNames map[string]*tree.Node) {
	name := v.required(device, "a device", "name")
	if name != nil && !devicePattern.MatchString(name.Text) {
		const rule = `must start and end with a letter or digit, and may hold "_-.:"`
		v.invalid(name, "the device name %q %s", name.Text, rule)
	}
	v.unique(earlierNames, name, "the device")

	edits := field(device, "containerEdits")
	isEdit := func(n *tree.Node) bool { return n.Is(tree.Table) || len(v.items(n)) > 0 }
	if !slices.ContainsFunc(edits.Members(), isEdit) {
		v.invalid(cmp.Or(edits, device), "the device %q has no containerEdits", name.Str())
	}
	v.checkEdits(edits)
}

func (v *validation) checkEdits(edits *tree.Node) {
	each := func(key string, check func(*tree.Node)) {
		for _, item := range field(edits, key).Items() {
			if item.Is(tree.Null) {
				v.invalid(item, "an entry of %s is empty, which crashes most daemons", key)
			} else {
				check(item)
			}
		}
	}
	v.checkEnv(edits)
	each("deviceNodes", v.checkDeviceNode)
	each("mounts", func(mount *tree.Node) {
		v.required(mount, "a mount", "hostPath")
		v.required(mount, "a mount", "containerPath")
	})
	each("hooks", v.checkHook)
	onHost, inContainer := map[string]*tree.Node{}, map[string]*tree.Node{}
	each("netDevices", func(device *tree.Node) {
		v.unique(onHost, v.required(device, "a network device", "hostInterfaceName"), "the host interface")
		v.unique(inContainer, v.required(device, "a network device", "name"), "the interface name")
	})
	v.checkClosID(field(field(edits, "intelRdt"), "closID"))
}

func (v *validation) checkHook(hook *tree.Node) {
	name := v.required(hook, "a hook", "hookName")
	if name != nil && !slices.Contains(hookNames, name.Text) {
		v.invalid(name, "there is no hook named %q%s", name.Text, suggest.Hint(name.Text, slices.Values(hookNames)))
	}
	v.required(hook, "a hook", "path")
	v.checkEnv(hook)
}

// checkClosID checks the name of an Intel RDT class, which becomes a folder's name.
func (v *validation) checkClosID(id *tree.Node) {
	const pathMax = 4096
	text := id.Str()
	if text == "/" && v.library >= takesRootClass {
		return
	}
	if len(text) >= pathMax || text == "." || text == ".." || strings.ContainsAny(text, "/\n") {
		v.invalid(id, "closID must be a file name")
	}
}

func (v *validation) checkEnv(parent *tree.Node) {
	for _, entry := range v.items(field(parent, "env")) {
		if strings.IndexByte(entry.Str(), '=') <= 0 {
			v.invalid(entry, "an entry of env is not NAME=value")
		}
	}
}

func (v *validation) checkDeviceNode(node *tree.Node) {
	v.required(node, "a device node", "path")
	if n := field(node, "type"); !slices.Contains([]string{"", "b", "c", "u", "p"}, n.Str()) {
		v.invalid(n, "a device node's type must be b, c, u or p")
	}
	v.checkPermissions(field(node, "permissions"))
	for _, key := range []string{"major", "minor"} {
		if number, _ := field(node, key).Int(); number < 0 && v.library >= refusesNegativeNumbers {
			v.invalid(field(node, key), "%s is negative", key)
		}
	}
}

func (v *validation) checkPermissions(n *tree.Node) {
	isNone := n.Str() == "none"
	switch {
	case isNone && v.library < takesNoPermissions:
		const remedy = "Grant some of r, w and m, or use a newer release."
		v.report(codeUnsupported, n, remedy, `%s cannot read the permissions "none"`, v.name)
	case !isNone && strings.Trim(n.Str(), "rwm") != "":
		v.invalid(n, "permissions must be letters from rwm")
	}
}

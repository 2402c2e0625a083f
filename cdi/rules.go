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

// required returns a field of parent that must hold text, or nil.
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

// values returns a list's items. A direct reader drops the null ones.
func (v *validation) values(list *tree.Node) []*tree.Node {
	return slices.DeleteFunc(slices.Clone(list.Items()), func(n *tree.Node) bool { return n.Is(tree.Null) && v.library >= readsYAMLDirectly })
}

func (v *validation) checkSpec() {
	if kind := v.required(v.root, "it", "kind"); kind != nil {
		switch parts := kindPattern.FindStringSubmatch(kind.Text); {
		case parts == nil:
			v.invalid(kind, `the kind %q is not vendor/class, where each starts with a letter, ends in a letter or digit, and may hold "_-."`, kind.Text)
		case v.library < takesShortNames && min(len(parts[1]), len(parts[2])) == 1:
			v.invalid(kind, "a vendor or class of one letter crashes %s", v.name)
		}
	}
	v.checkEdits(field(v.root, "containerEdits"))

	list := field(v.root, "devices")
	devices := v.values(list)
	if len(devices) == 0 && v.library >= needsDevices {
		v.invalid(cmp.Or(list, v.root), "it has no devices")
	}
	names := map[string]*tree.Node{}
	for _, device := range devices {
		name := v.required(device, "a device", "name")
		if name != nil && !devicePattern.MatchString(name.Text) {
			v.invalid(name, `the device name %q must start and end with a letter or digit, and may hold "_-.:"`, name.Text)
		}
		v.unique(names, name, "the device")
		edits := field(device, "containerEdits")
		if !slices.ContainsFunc(edits.Members(), func(n *tree.Node) bool { return n.Is(tree.Table) || len(v.values(n)) > 0 }) {
			v.invalid(cmp.Or(edits, device), "the device %q has no containerEdits", name.Str())
		}
		v.checkEdits(edits)
	}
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
	each("hooks", func(hook *tree.Node) {
		if name := v.required(hook, "a hook", "hookName"); name != nil && !slices.Contains(hookNames, name.Text) {
			v.invalid(name, "there is no hook named %q%s", name.Text, suggest.Hint(name.Text, slices.Values(hookNames)))
		}
		v.required(hook, "a hook", "path")
		v.checkEnv(hook)
	})
	onHost, inContainer := map[string]*tree.Node{}, map[string]*tree.Node{}
	each("netDevices", func(device *tree.Node) {
		v.unique(onHost, v.required(device, "a network device", "hostInterfaceName"), "the host interface")
		v.unique(inContainer, v.required(device, "a network device", "name"), "the interface name")
	})

	const pathMax = 4096
	id := field(field(edits, "intelRdt"), "closID")
	if text := id.Str(); text != "/" || v.library < takesRootClass {
		if len(text) >= pathMax || text == "." || text == ".." || strings.ContainsAny(text, "/\n") {
			v.invalid(id, "closID must be a file name")
		}
	}
}

func (v *validation) checkEnv(parent *tree.Node) {
	for _, entry := range v.values(field(parent, "env")) {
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
	switch n := field(node, "permissions"); {
	case n.Str() == "none" && v.library < takesNoPermissions:
		v.report(codeUnsupported, n, "Grant some of r, w and m, or use a newer release.", `%s cannot read the permissions "none"`, v.name)
	case n.Str() != "none" && strings.Trim(n.Str(), "rwm") != "":
		v.invalid(n, "permissions must be letters from rwm")
	}
	for _, key := range []string{"major", "minor"} {
		if number, _ := field(node, key).Int(); number < 0 && v.library >= refusesNegativeNumbers {
			v.invalid(field(node, key), "%s is negative", key)
		}
	}
}

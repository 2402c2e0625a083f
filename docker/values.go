package docker

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// checkValues applies the rules that concern one option.
func (p *prediction) checkValues() {
	for _, n := range p.declared.Members() {
		if o := options.byKey[n.Key]; o != nil && n.Kind == o.shape.kind {
			p.checkValue(n, o.decoded())
		}
	}
	for _, n := range p.flags.values.Members() {
		p.checkValue(n, options.byKey[n.Key].flagged())
	}
	p.checkLabels()
	p.checkResources()
	p.checkAddressPools()
	p.checkBuilder()
}

func (p *prediction) checkValue(n *tree.Node, when releases) {
	values := n.Children
	if n.Text != "" {
		values = []*tree.Node{n}
	}
	for _, rule := range valueRules[n.Key] {
		for _, value := range values {
			// An item of another type has its own finding.
			hasRightType := value == n || value.Is(tree.String) || value.Is(tree.Null)
			if rule.when.meets(when) && hasRightType && !rule.valid(value.Text) {
				p.badValue(rule.when&when, value, rule.want, n.Key)
			}
		}
	}
}

func (p *prediction) checkLabels() {
	labels := map[string]*tree.Node{}
	for _, label := range p.value("labels").Items() {
		key, _, _ := strings.Cut(label.Text, "=")
		if earlier := labels[key]; earlier != nil && earlier.Text != label.Text {
			p.clash(every, label, earlier, fmt.Sprintf("the label %s has two values", quote(key)), "Keep one.")
		}
		labels[key] = label
	}
}

// checkResources allows a generic resource one count, or any number of names.
func (p *prediction) checkResources() {
	last, isCounted := map[string]*tree.Node{}, map[string]bool{}
	for _, item := range p.value("node-generic-resources").Items() {
		name, value, _ := strings.Cut(item.Text, "=")
		name = strings.TrimSpace(name)
		count, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
		if last[name] != nil && (isCounted[name] || err == nil) {
			p.clash(every, item, last[name],
				fmt.Sprintf("the resource %s has a count and a further value", quote(name)), "Give one count, or only names.")
		} else if count < 0 {
			p.badValue(every, item, "a count of 0 or more", "node-generic-resources")
		}
		last[name] = item
		isCounted[name] = err == nil
	}
}

func (p *prediction) checkAddressPools() {
	for _, pool := range p.value("default-address-pools").Items() {
		base, err := netip.ParsePrefix(field(pool, "base").Str())
		if size, _ := field(pool, "size").Int(); err != nil || size <= 0 || size < int64(base.Bits()) {
			const want = "a CIDR block as base, and a size no less than its prefix length"
			p.badValue(every, pool, want, "default-address-pools")
		}
	}
}

func (p *prediction) checkBuilder() {
	gc := field(p.value("builder"), "gc")
	enabled := field(gc, "enabled")
	when := collectsBuildCache.only(!enabled.Is(tree.Bool)) | every.only(enabled.True())
	policy := field(gc, "policy")
	checksDefaults := checksUnusedCacheLimit | every.only(!policy.Is(tree.Array))
	p.checkCacheLimits(when&checksDefaults, gc, builderGC)
	for _, rule := range policy.Items() {
		p.checkCacheLimits(when, rule, builderRule)
	}
}

func (p *prediction) checkCacheLimits(when releases, limits *tree.Node, s *shape) {
	for _, n := range limits.Members() {
		if member := s.member(n.Key); member != nil && member.shape == text && !orEmpty(isSize)(n.Str()) {
			p.badValue(when&member.decoded(), n, size.want, "builder", "gc", n.Key)
		}
	}
}

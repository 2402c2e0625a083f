package loading

import (
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// checkStartup makes the checks that the daemon makes of its settings.
func (p *Prediction) checkStartup() {
	p.checkValues(func(plugin string) bool { return p.disabledBy(plugin) == nil })
	p.checkDurations()
	p.checkDaemon()
	p.checkPaths()
	p.checkRuntimeService()
	p.checkImageService()
	p.checkStreaming()
	p.checkPlugins()
	p.checkDisabled()
	p.checkServing()
	p.checkRequired()
}

// textRule is what a string must be, unless it is empty.
type textRule struct {
	expected string
	accepts  func(string) bool
}

var (
	duration = textRule{`a duration such as "5m"`, func(s string) bool { return succeeds(time.ParseDuration(s)) }}
	tcpPort  = textRule{"a port number", func(s string) bool { return succeeds(strconv.ParseUint(s, 10, 16)) }}
	hostPort = textRule{"of the form host:port", func(s string) bool {
		_, port, err := net.SplitHostPort(s)
		isNumber := succeeds(strconv.Atoi(port))
		return err == nil && (!isNumber || tcpPort.accepts(port))
	}}
	bareHost = textRule{"a host without a port", func(s string) bool {
		return !strings.Contains(s, ":") || succeeds(netip.ParseAddr(s))
	}}
	socketOrHostPort = textRule{"an absolute path, or of the form host:port", func(s string) bool {
		return path.IsAbs(s) || hostPort.accepts(s)
	}}
	logLevel = inAnyCase(oneOf("trace", "debug", "info", "warn", "warning", "error", "fatal", "panic"))
	ioType   = oneOf("fifo", "streaming")
)

func succeeds[T any](_ T, err error) bool { return err == nil }

func oneOf(choices ...string) textRule {
	return textRule{"one of " + strings.Join(choices, ", "), func(s string) bool { return slices.Contains(choices, s) }}
}

func inAnyCase(rule textRule) textRule {
	return textRule{rule.expected, func(s string) bool { return rule.accepts(strings.ToLower(s)) }}
}

const (
	exits = runtimeconfig.Exits
	noCRI = runtimeconfig.NoCRI
)

// textRules say what the daemon does if a setting breaks its rule.
var textRules = []struct {
	setting schema.Setting
	rule    textRule
	outcome runtimeconfig.Outcome
}{
	{schema.SettingAt("debug", "level"), logLevel, exits},
	{schema.SettingAt("debug", "format"), oneOf("text", "json"), exits},
	{schema.SettingAt("debug", "address"), socketOrHostPort, exits},
	{schema.SettingAt("metrics", "address"), hostPort, exits},
	{schema.SettingAt("plugins", schema.PluginMetadata, "content_sharing_policy"), oneOf("shared", "isolated"), noCRI},
	{schema.SettingAt("cri", "stream_idle_timeout"), duration, noCRI},
	{schema.SettingAt("cri", "image_pull_progress_timeout"), duration, noCRI},
	{schema.SettingAt("cri", "drain_exec_sync_io_timeout"), duration, noCRI},
	// Only version 4 has these.
	{schema.Setting{4: {"plugins", schema.PluginCRIRuntime, "stats_collect_period"}}, duration, noCRI},
	{schema.Setting{4: {"plugins", schema.PluginCRIRuntime, "stats_retention_period"}}, duration, noCRI},
}

// checkValues applies the text rules of the daemon, and of the chosen plugins.
func (p *Prediction) checkValues(chosen func(plugin string) bool) {
	for _, row := range textRules {
		key := p.key(row.setting)
		if p.config.Get(key...).Str() != "" && (key[0] != "plugins" || chosen(key[1])) {
			p.checkText(key, row.rule, row.outcome)
		}
	}
}

// durationSettings are parsed while a plugin's table is decoded, whatever type they are written as.
var durationSettings = []schema.Setting{
	schema.SettingAt("nri", "plugin_registration_timeout"),
	schema.SettingAt("nri", "plugin_request_timeout"),
	schema.SettingAt("plugins", schema.PluginScheduler, "schedule_delay"),
	schema.SettingAt("plugins", schema.PluginScheduler, "startup_delay"),
	schema.SettingAt("plugins", "io.containerd.monitor.container.v1.restart", "interval"),
	schema.SettingAt("plugins", "io.containerd.image-verifier.v1.bindir", "per_verifier_timeout"),
}

func (p *Prediction) checkDurations() {
	for _, setting := range durationSettings {
		key := p.key(setting)
		n := p.config.Get(key...)
		if n == nil || p.disabledBy(key[1]) != nil {
			continue
		}
		isNanoseconds := n.Is(tree.Int) && p.takesNanoseconds(key[1])
		if !isNanoseconds && !duration.accepts(n.Text) {
			p.failValue(key, duration.expected, exits)
		}
	}
}

func (p *Prediction) takesNanoseconds(plugin string) bool {
	return p.Follows(schema.TakesNanoseconds) || (plugin == schema.PluginNRI && p.Follows(schema.Containerd1))
}

func (p *Prediction) checkText(key []string, rule textRule, outcome runtimeconfig.Outcome) {
	if text := p.value(key...).Str(); text != "" && !rule.accepts(text) {
		p.failValue(key, rule.expected, outcome)
	}
}

func (p *Prediction) failValue(key []string, expected string, outcome runtimeconfig.Outcome) {
	p.Fail(outcome, engine.Problem(codeBadValue, tree.Position(p.originOf(key).Position),
		"%s is %s, which is not %s", schema.ShortKey(key), engine.Show(key, p.value(key...)), expected).
		Do("Correct the value, or remove it to get the default."))
}

func (p *Prediction) checkDaemon() {
	if root, state := p.value("root"), p.value("state"); root.Text == state.Text {
		p.Exit(engine.Problem(codeConflict, tree.FirstPosition(state, root), "root and state are both %s", root.Text).
			See(root).Do("Give them different folders."))
	}
	for _, timeout := range p.config.Get("timeouts").Members() {
		if !duration.accepts(timeout.Text) {
			p.failValue([]string{"timeouts", timeout.Key}, duration.expected, exits)
		}
	}
	for _, proxy := range p.config.Get("proxy_plugins").Members() {
		kind, prefix := proxy.Get("type").Str(), proxyPrefix(proxy)
		isTooNew := (kind == "sandbox" && p.Follows(schema.Containerd1)) ||
			(prefix == schema.DifferPrefix && !p.Follows(schema.HasProxyDiffers))
		switch {
		case prefix == "", isTooNew:
			p.Exit(engine.Problem(codeBadValue, tree.FirstPosition(proxy.Get("type"), proxy),
				"the proxy plugin %q has the unknown type %q", proxy.Key, kind).
				Do(`Set type to "snapshot", "content" or "diff".`))
		case slices.Contains(inEveryBuild, prefix+proxy.Key):
			p.Exit(problem(codeConflict, proxy, "the proxy plugin %q has the name of a built-in one", proxy.Key).
				Do("Rename it."))
		}
	}
}

// inEveryBuild are the plugins whose ids a proxy plugin can have, and that no build leaves out.
var inEveryBuild = []string{
	overlayfs, native, schema.DifferPrefix + schema.WalkingDiffer, schema.PluginContent,
}

// proxyPrefix returns what precedes a proxy plugin's name in its id, or "" if its type is unknown.
func proxyPrefix(proxy *tree.Node) string {
	kind := proxy.Get("type").Str()
	for short, prefix := range proxyPrefixes {
		if kind == short || kind+"." == prefix {
			return prefix
		}
	}
	return ""
}

var proxyPrefixes = map[string]string{
	"snapshot": schema.SnapshotterPrefix, "content": schema.ContentPrefix,
	"diff": schema.DifferPrefix, "sandbox": "io.containerd.sandbox.controller.v1.",
}

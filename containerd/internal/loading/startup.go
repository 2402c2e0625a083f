package loading

import (
	"net"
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
	p.checkValues(func(plugin string) bool { return p.disabler(plugin) == nil })
	p.checkDaemon()
	p.checkRuntimeService()
	p.checkImageService()
	p.checkStreaming()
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
	duration = textRule{`a duration such as "5m"`, func(s string) bool { _, err := time.ParseDuration(s); return err == nil }}
	tcpPort  = textRule{"a port number", func(s string) bool { _, err := strconv.ParseUint(s, 10, 16); return err == nil }}
	hostPort = textRule{"of the form host:port", func(s string) bool { _, _, err := net.SplitHostPort(s); return err == nil }}
	logLevel = oneOf("trace", "debug", "info", "warn", "warning", "error", "fatal", "panic")
)

func oneOf(choices ...string) textRule {
	return textRule{"one of " + strings.Join(choices, ", "), func(s string) bool { return slices.Contains(choices, s) }}
}

var textRules = []struct {
	setting schema.Setting
	rule    textRule
	outcome runtimeconfig.Outcome
}{
	{schema.SettingAt("debug", "level"), textRule{logLevel.expected, func(s string) bool { return logLevel.accepts(strings.ToLower(s)) }}, runtimeconfig.Exits},
	{schema.SettingAt("debug", "format"), oneOf("text", "json"), runtimeconfig.Exits},
	{schema.SettingAt("metrics", "address"), hostPort, runtimeconfig.Exits},
	{schema.SettingAt("grpc", "tcp_address"), hostPort, runtimeconfig.Exits},
	{schema.SettingAt("nri", "plugin_registration_timeout"), duration, runtimeconfig.Exits},
	{schema.SettingAt("nri", "plugin_request_timeout"), duration, runtimeconfig.Exits},
	{schema.SettingAt("plugins", "io.containerd.gc.v1.scheduler", "schedule_delay"), duration, runtimeconfig.Exits},
	{schema.SettingAt("plugins", "io.containerd.gc.v1.scheduler", "startup_delay"), duration, runtimeconfig.Exits},
	{schema.SettingAt("plugins", "io.containerd.metadata.v1.bolt", "content_sharing_policy"), oneOf("shared", "isolated"), runtimeconfig.NoCRI},
	{schema.SettingAt("cri", "stream_idle_timeout"), duration, runtimeconfig.NoCRI},
	{schema.SettingAt("cri", "image_pull_progress_timeout"), duration, runtimeconfig.NoCRI},
	{schema.SettingAt("cri", "drain_exec_sync_io_timeout"), duration, runtimeconfig.NoCRI},
	{schema.Setting{4: {"plugins", schema.PluginCRIRuntime, "stats_collect_period"}}, duration, runtimeconfig.NoCRI},
	{schema.Setting{4: {"plugins", schema.PluginCRIRuntime, "stats_retention_period"}}, duration, runtimeconfig.NoCRI},
}

var (
	streamPortSetting = schema.SettingAt("cri", "stream_server_port")
	statsSetting      = schema.SettingAt("cri", "stats_collect_period")
)

// checkValues applies the text rules of the daemon, and of the chosen plugins.
func (p *Prediction) checkValues(chosen func(plugin string) bool) {
	for _, row := range textRules {
		key := p.key(row.setting)
		if n := p.config.Get(key...); n.Str() != "" && (key[0] != "plugins" || chosen(key[1])) {
			p.checkText(key, n, row.rule, row.outcome)
		}
	}
}

func (p *Prediction) checkText(key []string, n *tree.Node, rule textRule, outcome runtimeconfig.Outcome) {
	if n.Str() != "" && !rule.accepts(n.Text) {
		p.failValue(key, rule.expected, outcome)
	}
}

func (p *Prediction) failValue(key []string, expected string, outcome runtimeconfig.Outcome) {
	p.Fail(outcome, engine.Problem(codeBadValue, tree.Position(p.originOf(key).Position), "%s is %s, which is not %s",
		schema.ShortKey(key), engine.Show(key, p.value(key...)), expected).Do("Correct the value, or remove it to get the default."))
}

func (p *Prediction) checkDaemon() {
	if root, state := p.value("root"), p.value("state"); root.Text == state.Text {
		p.Exit(engine.Problem(codeConflict, tree.FirstPosition(state, root), "root and state are both %s", root.Text).
			See(root).Do("Give them different folders."))
	}
	for _, timeout := range p.config.Get("timeouts").Members() {
		if !duration.accepts(timeout.Text) {
			p.failValue([]string{"timeouts", timeout.Key}, duration.expected, runtimeconfig.Exits)
		}
	}
	for _, proxy := range p.config.Get("proxy_plugins").Members() {
		kind := proxy.Get("type").Str()
		switch {
		case proxyPrefix(proxy) == "" || kind == "sandbox" && p.Follows(schema.Containerd1):
			p.Exit(engine.Problem(codeBadValue, tree.FirstPosition(proxy.Get("type"), proxy), "the proxy plugin %q has the unknown type %q", proxy.Key, kind).
				Do(`Set type to "snapshot", "content" or "diff".`))
		case proxy.Key == "overlayfs" || proxy.Key == "native":
			p.Exit(engine.Problem(codeConflict, proxy.Position(), "the proxy plugin %q has the name of a built-in one", proxy.Key).
				Do("Rename it."))
		}
	}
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
	"snapshot": schema.SnapshotterPrefix, "content": "io.containerd.content.v1.",
	"diff": "io.containerd.differ.v1.", "sandbox": "io.containerd.sandbox.controller.v1.",
}

package containerd

import (
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// checkStartup makes the checks that the daemon makes of its settings.
func (p *prediction) checkStartup() {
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
	setting setting
	rule    textRule
	outcome runtimeconfig.Outcome
}{
	{settingAt("debug", "level"), textRule{logLevel.expected, func(s string) bool { return logLevel.accepts(strings.ToLower(s)) }}, runtimeconfig.Exits},
	{settingAt("debug", "format"), oneOf("text", "json"), runtimeconfig.Exits},
	{settingAt("metrics", "address"), hostPort, runtimeconfig.Exits},
	{settingAt("grpc", "tcp_address"), hostPort, runtimeconfig.Exits},
	{settingAt("nri", "plugin_registration_timeout"), duration, runtimeconfig.Exits},
	{settingAt("nri", "plugin_request_timeout"), duration, runtimeconfig.Exits},
	{settingAt("plugins", "io.containerd.gc.v1.scheduler", "schedule_delay"), duration, runtimeconfig.Exits},
	{settingAt("plugins", "io.containerd.gc.v1.scheduler", "startup_delay"), duration, runtimeconfig.Exits},
	{settingAt("plugins", "io.containerd.metadata.v1.bolt", "content_sharing_policy"), oneOf("shared", "isolated"), runtimeconfig.NoCRI},
	{settingAt("cri", "stream_idle_timeout"), duration, runtimeconfig.NoCRI},
	{settingAt("cri", "image_pull_progress_timeout"), duration, runtimeconfig.NoCRI},
	{settingAt("cri", "drain_exec_sync_io_timeout"), duration, runtimeconfig.NoCRI},
	{setting{4: {"plugins", pluginCRIRuntime, "stats_collect_period"}}, duration, runtimeconfig.NoCRI},
	{setting{4: {"plugins", pluginCRIRuntime, "stats_retention_period"}}, duration, runtimeconfig.NoCRI},
}

var (
	streamPortSetting = settingAt("cri", "stream_server_port")
	statsSetting      = settingAt("cri", "stats_collect_period")
)

// checkValues applies the text rules of the daemon, and of the chosen plugins.
func (p *prediction) checkValues(chosen func(plugin string) bool) {
	for _, row := range textRules {
		key := p.key(row.setting)
		if n := p.config.Get(key...); n.Str() != "" && (key[0] != "plugins" || chosen(key[1])) {
			p.checkText(key, n, row.rule, row.outcome)
		}
	}
}

func (p *prediction) checkText(key []string, n *tree.Node, rule textRule, outcome runtimeconfig.Outcome) {
	if n.Str() != "" && !rule.accepts(n.Text) {
		p.failValue(key, rule.expected, outcome)
	}
}

func (p *prediction) failValue(key []string, expected string, outcome runtimeconfig.Outcome) {
	p.Fail(outcome, engine.Problem(codeBadValue, tree.Position(p.originOf(key).Position), "%s is %s, which is not %s",
		shortKey(key), engine.Show(key, p.value(key...)), expected).Do("Correct the value, or remove it to get the default."))
}

func (p *prediction) checkDaemon() {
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
		case proxyPrefix(proxy) == "" || kind == "sandbox" && containerd1.has(p.release):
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
	"snapshot": snapshotterPrefix, "content": "io.containerd.content.v1.",
	"diff": "io.containerd.differ.v1.", "sandbox": "io.containerd.sandbox.controller.v1.",
}

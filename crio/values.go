package crio

import (
	"regexp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/containerlibs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// valueRule is what CRI-O demands of a value, or of each item of a list.
type valueRule struct {
	id, demand string
	since      since
	allows     func(text string) bool
}

func matching(id, demand, pattern string) valueRule {
	return valueRule{id: id, demand: demand, allows: regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString}
}

func (r valueRule) from(s since) valueRule {
	r.since = s
	return r
}

const (
	capabilities = `(?i)AUDIT_(?:CONTROL|READ|WRITE)|BLOCK_SUSPEND|BPF|CHECKPOINT_RESTORE|CHOWN|FOWNER|FSETID|` +
		`DAC_(?:OVERRIDE|READ_SEARCH)|IPC_(?:LOCK|OWNER)|KILL|LEASE|LINUX_IMMUTABLE|MAC_(?:ADMIN|OVERRIDE)|MKNOD|` +
		`NET_(?:ADMIN|BIND_SERVICE|BROADCAST|RAW)|PERFMON|SET(?:FCAP|GID|PCAP|UID)|SYSLOG|WAKE_ALARM|` +
		`SYS_(?:ADMIN|BOOT|CHROOT|MODULE|NICE|PACCT|PTRACE|RAWIO|RESOURCE|TIME|TTY_CONFIG)`
)

var valueRules = []valueRule{
	matching("log_dir", "an absolute path", `/.*`),
	matching("api.tls_min_version", "VersionTLS12 or VersionTLS13", `|VersionTLS1[23]`),
	matching("checkpoint_restore.container_level_enabled", "none, checkpoint_only or checkpoint_restore",
		`none|checkpoint_only|checkpoint_restore`),
	matching("image.image_volumes", "mkdir, bind or ignore", `mkdir|bind|ignore`),
	matching("image.namespaced_auth_dir", "an absolute path", `/.*`),
	matching("image.signature_policy_dir", "an absolute path", `/.*`),
	matching("image.short_name_mode", "enforcing or disabled", `|enforcing|disabled`),
	matching("image.pause_image", "the name of an image",
		`(?:[\w.\[\]:-]+/)?[a-z0-9][a-z0-9._/-]*(?::\w[\w.-]*)?(?:@[\w+.-]+:[[:xdigit:]]{32,})?`).from(checksPauseImage),
	matching("network.cni_status_grace_period", "zero or more", `[^-].*`),
	matching("runtime.additional_artifact_stores", "an absolute path", `/.*`),
	matching("runtime.cgroup_manager", "systemd or cgroupfs", `systemd|cgroupfs`),
	matching("runtime.default_capabilities", "a capability, without CAP_", capabilities),
	matching("runtime.default_sysctls", "key=value, without spaces around either",
		`|(?:[^=\s](?:[^=]*[^=\s])?)?=(?:\S(?:.*\S)?)?`),
	{id: "runtime.default_ulimits", demand: "name=soft[:hard], with the soft limit within the hard one", allows: containerlibs.IsUlimit},
	matching("runtime.infra_ctr_cpuset", "a list of CPUs, such as 0-3,8", `|\d+(?:-\d+)?(?:,\d+(?:-\d+)?)*`),
	matching("runtime.log_level", "a level such as info or debug", `(?i)panic|fatal|error|warn|warning|info|debug|trace`),
	matching("runtime.min_injected_gomaxprocs", "zero or more", `\d+`),
	matching("stats.included_pod_metrics", "a group of metrics, such as cpu",
		`all|cpu|disk|diskIO|hugetlb|memory|network|oom|pressure|process|spec`).from(checksPodMetrics),
	{id: "runtime.log_size_max", demand: "negative, or at least 8192", allows: containerlibs.IsLogSize},
}

// checkValues reports the values outside handlers that make CRI-O exit.
func (p *prediction) checkValues() {
	for _, rule := range valueRules {
		e := p.entries[rule.id]
		if e == nil || !rule.since.has(p.release) {
			continue
		}
		values, subject := []*tree.Node{e.value}, formatKey(e.path)
		if e.value.Is(tree.Array) {
			values, subject = e.value.Items(), "each item of "+subject
		}
		if slices.ContainsFunc(values, func(value *tree.Node) bool { return !rule.allows(value.Text) }) {
			p.fail(codeInvalidValue, e.position(), "Correct the value.", "%s must be %s", subject, rule.demand)
		}
	}
	// These files have to exist if they are named.
	for _, e := range []*entry{p.entry("runtime", "blockio_config_file"), p.entry("runtime", "pinns_path")} {
		if name := e.get().Str(); name != "" && p.Lacks(name) {
			p.fail(codeInvalidValue, e.position(), "Correct the path.",
				"%s names %s, which does not exist", formatKey(e.path), name)
		}
	}
	tls := p.entries["api.stream_enable_tls"]
	lacksKeyPair := isBlank(p.entries["api.stream_tls_cert"].get()) || isBlank(p.entries["api.stream_tls_key"].get())
	if tls.get().True() && lacksKeyPair && checksStreamTLS.has(p.release) {
		p.fail(codeInvalidValue, tls.position(), "Set stream_tls_cert and stream_tls_key.",
			"stream_enable_tls needs a certificate and a key")
	}
	metrics := p.entries["stats.included_pod_metrics"]
	groups := metrics.get().Strings()
	if len(groups) > 1 && slices.Contains(groups, "all") && checksPodMetrics.has(p.release) {
		p.fail(codeInvalidValue, metrics.position(), "Remove the other groups.",
			`included_pod_metrics may hold "all" only on its own`)
	}
	for _, e := range p.sorted() {
		if tree.HasPrefix(e.path, []string{"runtime", "workloads"}) {
			p.checkWorkload(e)
		}
	}
}

func (p *prediction) checkWorkload(e *entry) {
	if isBlank(e.get("activation_annotation")) {
		p.fail(codeInvalidValue, e.position(), "Set it in the workload's last table.",
			"the workload %q has no activation_annotation", e.name())
	}
	if unlisted := p.unlistedAnnotation(e.get("allowed_annotations")); unlisted != nil {
		p.fail(codeInvalidValue, unlisted.Position(), "Remove the annotation.",
			"the workload %q allows the annotation %q, unknown to this release", e.name(), unlisted.Text)
	}
}

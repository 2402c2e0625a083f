package runtimeconfig

import (
	"slices"
	"strings"
)

// Kind sorts findings by what is wrong, in terms that are the same for every daemon.
// For example, "containerd.missing-binary" and "crio.missing-binary" are both of the
// kind [KindMissingProgram]. A code keeps its kind, and later releases may add kinds.
type Kind string

// The kinds.
const (
	// KindUnreadable is a file that cannot be opened or parsed.
	KindUnreadable Kind = "unreadable"
	// KindInvalid is a value, a flag or a service that is refused.
	KindInvalid Kind = "invalid"
	// KindUnknownKey is a key that is misspelt, or that belongs to another release.
	KindUnknownKey Kind = "unknown-key"
	// KindConflict is two settings, or two parties, that disagree.
	KindConflict Kind = "conflict"
	// KindBadRuntime is a runtime that starts no container, or a default that names none.
	KindBadRuntime Kind = "bad-runtime"
	// KindMissingProgram is a runtime's program that is not installed.
	KindMissingProgram Kind = "missing-program"
	// KindMissing is any other file, plugin, service or driver that is needed and absent.
	KindMissing Kind = "missing"
	// KindIgnored is a file or a setting that does nothing.
	KindIgnored Kind = "ignored"
	// KindDeprecated is a setting that works, and that a later release drops.
	KindDeprecated Kind = "deprecated"
	// KindUncertain is something that limits a prediction, such as an unknown release.
	KindUncertain Kind = "uncertain"
	// KindUnsupported is a request for which the release has no setting.
	KindUnsupported Kind = "unsupported"
	// KindIneffective is an edit that would not do just what was asked, or would not last.
	KindIneffective Kind = "ineffective"
	// KindSecret is a secret that more users could read.
	KindSecret Kind = "secret"
	// KindStale is something that no longer matches the node, such as a daemon that is behind its files.
	KindStale Kind = "stale"
	// KindRemark is something that a plan or a migration does besides what was asked, or leaves undone.
	KindRemark Kind = "remark"
)

// faultsByKind holds the part of each code after its dot. Daemons that have the
// same fault give it the same name.
var faultsByKind = map[Kind]string{
	KindUnreadable: `syntax unreadable unreadable-file missing-config bad-import kubelet-unreadable toolkit-config
		damaged-ledger`,
	KindInvalid: `plugin-fails path-taken bad-input
		wrong-type bad-value invalid-value invalid bad-flag bad-argument invalid-flag plugin-name version
		unsupported-version service-broken broken-service service-refused legacy-key restart-fails
		wrong-driver-root wrong-module-flavor open-module-gsp-off hook-fails no-cgroups
		hosts-invalid bad-certificate network-invalid`,
	KindUnknownKey: "unknown-key unknown-plugin removed-key newer-key future-key",
	KindConflict: `conflict flag-conflict flag-runtime incompatible-options mirrors-with-config-path two-names
		two-spellings repeated-key cgroup-mismatch cgroup-driver cgroup-driver-mismatch clash overridden
		migrate-overridden backup-file host-driver-wins version-mismatch other-driver-version
		fabric-manager-version lost-at-reload`,
	KindBadRuntime: "undefined-default no-runtime-type bad-option bad-runtime invalid-handler bad-mode",
	KindMissingProgram: `missing-binary binary-missing missing-monitor no-toolkit no-oci-add-hooks no-low-level-runtime
		outside-snap`,
	KindMissing: `no-unpack-config no-endpoint
		missing-file bad-file missing-path missing-plugin required-plugin unknown-snapshotter cri-disabled
		no-cri no-driver driver-not-loaded no-library no-cdi-devices runtime-missing no-fabric-manager no-uvm-device
		gpus-unserved missing-cni-plugin`,
	KindIgnored: `images-elsewhere images-left-behind
		ignored ignored-key ignored-args ignored-text hidden-setting wrong-table dropped-setting
		replaced-handler drop-in-not-imported drop-in-misplaced unread-file hosts-unread daemon-unused
		misplaced-runtime registry-overridden hosts-ignored unread-variable`,
	KindDeprecated: "deprecated deprecated-key",
	KindUncertain: `unknown-release untested-release unknown-flags unknown-monitor unknown-rendering imports-unseen
		mig-unknown needs-unknown owners-unknown unseen unknown-address unknown-store`,
	KindUnsupported: "unsupported no-equivalent shell-text flag-not-editable cannot-wrap",
	KindIneffective: `no-effect side-effect ineffective-edit not-lasting owned-elsewhere transient loses-settings
		hosts-generated`,
	KindSecret: "disclosure secret-exposed",
	KindStale:  "differs lost-at-start flags-differ undeclared-runtime stale-cdi-spec incomplete-cdi-spec",
	KindRemark: `kept unknown-owner restores-fault fix-skipped flag-supplies left-out cdi-left-off hosts-inherited
		migrate-adjusted migrate-imports migrate-not-portable migrate-takes-effect display-only rewrapped
		gpus-needs-restart hosts-not-adopted registry-inherited daemon-reload`,
}

var kindOfFault = func() map[string]Kind {
	kinds := map[string]Kind{}
	for kind, faults := range faultsByKind {
		for fault := range strings.FieldsSeq(faults) {
			kinds[fault] = kind
		}
	}
	return kinds
}()

var topics = strings.Fields("cdi containerd containers crio docker host live neuron nvidia plan podman userdata")

// Kind returns the code's kind, or "" for a code that the library does not report.
func (c Code) Kind() Kind {
	topic, fault, _ := strings.Cut(string(c), ".")
	if !slices.Contains(topics, topic) {
		return ""
	}
	return kindOfFault[fault]
}

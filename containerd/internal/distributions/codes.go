package distributions

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

const (
	// Error. The node's distribution writes containerd's file from an input that is not on the node, so no edit
	// lasts. The remedy holds the text for that input.
	codeOwnedElsewhere runtimeconfig.Code = "containerd.owned-elsewhere"
	// Error. The distribution's input has no way to say this setting. It is a warning where only CDI stays off,
	// beside runtimes that were added.
	codeNotLasting runtimeconfig.Code = "containerd.not-lasting"
	// Warning. The distribution writes containerd's file at every start, and the next one cannot be predicted,
	// so it cannot be edited either.
	codeUnknownRendering runtimeconfig.Code = "containerd.unknown-rendering"
	// Warning. The node's provisioner undoes this edit at the next boot, which the caller has accepted.
	codeTransient runtimeconfig.Code = "plan.transient"
)

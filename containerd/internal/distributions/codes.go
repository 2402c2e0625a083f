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
	// Error. The node's distribution stops at this input, or makes a file of it that containerd cannot read.
	codeBadInput runtimeconfig.Code = "containerd.bad-input"
	// Warning. The generated file has a setting that none of the distribution's inputs gives, as after an edit by
	// hand, so the next start drops it.
	codeLostAtStart runtimeconfig.Code = "containerd.lost-at-start"
)

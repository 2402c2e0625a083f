package live

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

const (
	// Error. The running containerd serves no CRI, so no pod starts.
	codeNoCRI runtimeconfig.Code = "live.no-cri"
	// Warning. The running daemon lacks a runtime that its files declare, or has another default or other
	// settings. It needs a restart, or a reload where the message says so.
	codeDiffers runtimeconfig.Code = "live.differs"
	// Warning. The running daemon has a runtime that its files do not declare, and loses it at the next
	// restart.
	codeUndeclaredRuntime runtimeconfig.Code = "live.undeclared-runtime"
	// Warning. The daemon is running on other files than it has now, and would not start, or would serve
	// no CRI, after a restart.
	codeRestartFails runtimeconfig.Code = "live.restart-fails"
	// Warning. The daemon is running with other arguments than its service would give it now.
	codeFlagsDiffer runtimeconfig.Code = "live.flags-differ"
)

package host

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

const (
	// Warning. The ledgers cannot be read, as when a newer release wrote one. It is info for a caller that lacks
	// permission.
	codeOwnersUnknown runtimeconfig.Code = "host.owners-unknown"
	// Warning. The kubelet uses another daemon, so pods see nothing of this one's configuration.
	codeDaemonUnused runtimeconfig.Code = "host.daemon-unused"
	// Warning. The node has a kubelet, and its files could not all be read.
	codeKubeletUnreadable runtimeconfig.Code = "host.kubelet-unreadable"
	// Error. The kubelet and the default runtime use different cgroup drivers, so pods fail or restart. It is info
	// where the kubelet may be new enough to take the runtime's driver.
	codeCgroupDriver runtimeconfig.Code = "host.cgroup-driver-mismatch"
	// Warning. NVIDIA's runtimes were added to a daemon that the kubelet does not use, and not to the
	// one that it does.
	codeMisplacedRuntime runtimeconfig.Code = "host.misplaced-runtime"
)

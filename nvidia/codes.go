package nvidia

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

const (
	// Error. The node has an NVIDIA GPU and no driver: it needs a GPU image or a driver container.
	codeNoDriver runtimeconfig.Code = "nvidia.no-driver"
	// Error. The driver is installed and its kernel module is not loaded. It is a warning where /proc and
	// /sys/module cannot be seen.
	codeNotLoaded runtimeconfig.Code = "nvidia.driver-not-loaded"
	// Warning. The kernel module is loaded, and the driver's libraries are not found.
	codeNoLibrary runtimeconfig.Code = "nvidia.no-library"
	// Error. The kernel module and the driver's libraries are of different versions.
	codeVersionMismatch runtimeconfig.Code = "nvidia.version-mismatch"
	// Error. The GPU does not work with this flavor of the kernel module. It is a warning for a GPU that needs the
	// GRID driver.
	codeWrongFlavor runtimeconfig.Code = "nvidia.wrong-module-flavor"
	// Warning. GSP firmware is switched off, and the open kernel module always uses it.
	codeOpenWithoutGSP runtimeconfig.Code = "nvidia.open-module-gsp-off"
	// Error. The host has its own driver, so the GPU Operator ignores the wanted version.
	codeHostDriver runtimeconfig.Code = "nvidia.host-driver-wins"
	// Warning. The loaded driver is not the wanted version.
	codeOtherVersion runtimeconfig.Code = "nvidia.other-driver-version"
	// Error. The node has an NVSwitch and no fabric manager, so CUDA fails. It is a warning for one that is not
	// started.
	codeNoFabricManager runtimeconfig.Code = "nvidia.no-fabric-manager"
	// Error. The fabric manager is of another version than the loaded driver, and exits. It is a warning where
	// only its program suggests so.
	codeFabricVersion runtimeconfig.Code = "nvidia.fabric-manager-version"
	// Warning. /dev/nvidia-uvm has not been made since the boot, and containers need it.
	codeNoUVM runtimeconfig.Code = "nvidia.no-uvm-device"
	// Info. The node's NVIDIA GPUs are display cards that nothing gives to containers, so they need no driver or toolkit.
	codeDisplayOnly runtimeconfig.Code = "nvidia.display-only"

	// Error. The node has an NVIDIA GPU and no NVIDIA Container Toolkit.
	codeNoToolkit runtimeconfig.Code = "nvidia.no-toolkit"
	// Error. The toolkit rejects its config.toml, for its syntax, a value's type or an ldconfig that is no host
	// path. It is a warning while nothing reads the file.
	codeToolkitConfig runtimeconfig.Code = "nvidia.toolkit-config"
	// Warning. The toolkit's config.toml has a misspelt key.
	codeUnknownKey runtimeconfig.Code = "nvidia.unknown-key"
	// Error. The NVIDIA runtime's mode is unknown to its release, or lacks its hook or its CSV files.
	codeBadMode runtimeconfig.Code = "nvidia.bad-mode"
	// Error. The NVIDIA runtime finds no low-level runtime to wrap. It is a warning from an edit, on a node that
	// has none yet.
	codeNoLowLevel runtimeconfig.Code = "nvidia.no-low-level-runtime"
	// Error. The toolkit's config.toml names a folder that is not the driver's root, or an ldconfig that is not
	// there. It is a warning while that folder has the same driver, or nothing uses the setting.
	codeWrongRoot runtimeconfig.Code = "nvidia.wrong-driver-root"
	// Error. A setting makes the legacy hook fail. It is a warning where it refuses the mode, and the runtime
	// works.
	codeHookFails runtimeconfig.Code = "nvidia.hook-fails"
	// Warning. The legacy hook has no-cgroups under a rootful daemon, or lacks it under a rootless one.
	codeNoCgroups runtimeconfig.Code = "nvidia.no-cgroups"
	// Warning. Running containers lose their GPUs at systemctl daemon-reload.
	codeLostAtReload runtimeconfig.Code = "nvidia.lost-at-reload"

	// Warning. The toolkit has a runtime, nvidia or nvidia-cdi, that the daemon does not offer, or offers in name
	// only. It is info where containers get GPUs in another way.
	codeRuntimeMissing runtimeconfig.Code = "nvidia.runtime-missing"
	// Warning. A runtime was not added, because the toolkit's binary for it is missing. It is info for nvidia-cdi,
	// whose binary is in none of NVIDIA's published packages.
	codeBinaryMissing runtimeconfig.Code = "nvidia.binary-missing"
	// Error. The NVIDIA runtime cannot replace the default, which has a shim of its own
	// or depends on an unknown release.
	codeCannotWrap runtimeconfig.Code = "nvidia.cannot-wrap"
	// Warning. An NVIDIA runtime gets another low-level runtime or root, and loses the containers that it runs. It
	// is an error for the default of another daemon that shares the toolkit's config.toml.
	codeRewrapped runtimeconfig.Code = "nvidia.rewrapped"
	// Error. A runtime or a CDI spec for Docker's snap names a program of the host, which the snap cannot run.
	codeOutsideSnap runtimeconfig.Code = "nvidia.outside-snap"
	// Warning. Docker has neither a CDI spec nor the legacy hook with which to serve --gpus.
	codeGPUsUnserved runtimeconfig.Code = "nvidia.gpus-unserved"
	// Warning. A plan sets Docker up for GPUs, and --gpus works only once dockerd has started with the toolkit there.
	codeGPUsNeedsRestart runtimeconfig.Code = "nvidia.gpus-needs-restart"
	// Warning. CDI was not switched on, because dockerd has a --feature flag and so takes no features from its file.
	codeCDILeftOff runtimeconfig.Code = "nvidia.cdi-left-off"

	// Error. A runtime hands out GPUs from CDI specs, and no spec gives it one. It is a warning for a default-kind
	// that no spec has, or an nvidia-cdi that is merely offered, and info beside an NVIDIA default or the GPU
	// Operator with CDI off.
	codeNoCDIDevices runtimeconfig.Code = "nvidia.no-cdi-devices"
	// Error. A CDI spec is for another driver version, device major number or GPU. It is a warning while a later
	// folder hides the spec.
	codeStaleSpec runtimeconfig.Code = "nvidia.stale-cdi-spec"
	// Warning. A CDI spec lacks a control device or a line of a CSV file, or names a device or
	// a hook program that the node lacks.
	codeIncompleteSpec runtimeconfig.Code = "nvidia.incomplete-cdi-spec"
	// Info. A CDI spec was generated without NVML, so GPUs are taken to be whole.
	codeMIGUnknown runtimeconfig.Code = "nvidia.mig-unknown"
	// Error. The toolkit's nvidia-cdi-refresh.service would overwrite, hide or cancel the CDI spec that was to be
	// generated. It is a warning where the two specs can stand side by side.
	codeSpecRefreshed runtimeconfig.Code = "nvidia.owned-elsewhere"
	// Warning. A generated CDI spec for a host driver is in a folder that a reboot empties, or the GPU Operator
	// will overwrite an edit of its config.toml. It is an error for the one that Docker's snap writes at each
	// start.
	codeNotLasting runtimeconfig.Code = "nvidia.not-lasting"
)

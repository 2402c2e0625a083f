package nvidia

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

const (
	// Error. The node has an NVIDIA GPU and no driver: it needs a GPU image or a driver container.
	codeNoDriver runtimeconfig.Code = "nvidia.no-driver"
	// Error. The driver is installed and its kernel module is not loaded. A warning where /proc
	// and /sys/module cannot be seen.
	codeNotLoaded runtimeconfig.Code = "nvidia.driver-not-loaded"
	// Warning. The kernel module is loaded, and the driver's libraries are not found.
	codeNoLibrary runtimeconfig.Code = "nvidia.no-library"
	// Error. The kernel module and the driver's libraries are of different versions.
	codeVersionMismatch runtimeconfig.Code = "nvidia.version-mismatch"
	// Error. The GPU does not work with this flavor of the kernel module. A warning for a GPU
	// that needs the GRID driver.
	codeWrongFlavor runtimeconfig.Code = "nvidia.wrong-module-flavor"
	// Warning. GSP firmware is switched off, and the open kernel module always uses it.
	codeOpenWithoutGSP runtimeconfig.Code = "nvidia.open-module-gsp-off"
	// Error. The host has its own driver, so the GPU Operator ignores the wanted version.
	codeHostDriver runtimeconfig.Code = "nvidia.host-driver-wins"
	// Warning. The loaded driver is not the wanted version.
	codeOtherVersion runtimeconfig.Code = "nvidia.other-driver-version"

	// Error. The node has an NVIDIA GPU and no NVIDIA Container Toolkit.
	codeNoToolkit runtimeconfig.Code = "nvidia.no-toolkit"
	// Error. The toolkit's config.toml cannot be parsed, so its runtimes fail.
	codeToolkitConfig runtimeconfig.Code = "nvidia.toolkit-config"
	// Error. The toolkit's config.toml names a folder that is not the driver's root. A warning
	// while that folder has the same driver.
	codeWrongRoot runtimeconfig.Code = "nvidia.wrong-driver-root"
	// Warning. The toolkit has a runtime, nvidia or nvidia-cdi, that the daemon does not offer, or offers in name only.
	codeRuntimeMissing runtimeconfig.Code = "nvidia.runtime-missing"
	// Warning. A runtime was not added, because the toolkit's binary for it is missing.
	codeBinaryMissing runtimeconfig.Code = "nvidia.binary-missing"
	// Warning. CDI was not switched on, because dockerd has a --feature flag and so takes no features from its file.
	codeCDILeftOff runtimeconfig.Code = "nvidia.cdi-left-off"

	// Error. A runtime hands out GPUs from CDI specs, and no spec gives it one.
	codeNoCDIDevices runtimeconfig.Code = "nvidia.no-cdi-devices"
	// Error. A CDI spec is for another driver version, device major number or GPU. A warning
	// while a later folder hides the spec.
	codeStaleSpec runtimeconfig.Code = "nvidia.stale-cdi-spec"
	// Warning. A generated CDI spec lacks a control device or a line of a CSV file, or names a device or
	// a hook program that the node lacks.
	codeIncompleteSpec runtimeconfig.Code = "nvidia.incomplete-cdi-spec"
	// Info. A CDI spec was generated without NVML, so GPUs are taken to be whole.
	codeMIGUnknown runtimeconfig.Code = "nvidia.mig-unknown"
	// Error. The toolkit's nvidia-cdi-refresh.service would overwrite, hide or cancel the CDI spec that was to
	// be generated. A warning where the two specs can stand side by side.
	codeSpecRefreshed runtimeconfig.Code = "nvidia.owned-elsewhere"
	// Warning. A generated CDI spec for a host driver is in a folder that a reboot empties.
	codeSpecNotLasting runtimeconfig.Code = "nvidia.not-lasting"
)

package cdi

// Spec describes the devices of one kind.
type Spec struct {
	// Version is the version of the specification that the file follows.
	Version string `json:"cdiVersion,omitzero"`
	// Kind is "vendor/class", such as "nvidia.com/gpu".
	Kind        string            `json:"kind,omitzero"`
	Annotations map[string]string `json:"annotations,omitzero"`
	Devices     []Device          `json:"devices,omitzero"`
	// ContainerEdits apply once to a container that gets any of the devices.
	ContainerEdits ContainerEdits `json:"containerEdits,omitzero"`
}

// Device is something that a container can ask for as "vendor/class=name".
type Device struct {
	Name           string            `json:"name,omitzero"`
	Annotations    map[string]string `json:"annotations,omitzero"`
	ContainerEdits ContainerEdits    `json:"containerEdits,omitzero"`
}

// ContainerEdits are the changes that a device makes to a container.
type ContainerEdits struct {
	// Env holds NAME=value entries.
	Env            []string         `json:"env,omitzero"`
	DeviceNodes    []DeviceNode     `json:"deviceNodes,omitzero"`
	NetDevices     []LinuxNetDevice `json:"netDevices,omitzero"`
	Hooks          []Hook           `json:"hooks,omitzero"`
	Mounts         []Mount          `json:"mounts,omitzero"`
	IntelRdt       *IntelRdt        `json:"intelRdt,omitzero"`
	AdditionalGIDs []uint32         `json:"additionalGids,omitzero"`
}

// DeviceNode is a device file to create in the container. The runtime takes a
// type and numbers that are left out from the host's file.
type DeviceNode struct {
	// Path is the path in the container, and on the host unless HostPath is set.
	Path     string `json:"path,omitzero"`
	HostPath string `json:"hostPath,omitzero"`
	// Type is "b", "c", "u" or "p".
	Type  string `json:"type,omitzero"`
	Major int64  `json:"major,omitzero"`
	Minor int64  `json:"minor,omitzero"`
	// FileMode holds Unix mode bits, such as 0o666.
	FileMode *uint32 `json:"fileMode,omitzero"`
	// Permissions are letters from "rwm", or "none".
	Permissions string  `json:"permissions,omitzero"`
	UID         *uint32 `json:"uid,omitzero"`
	GID         *uint32 `json:"gid,omitzero"`
}

// Mount is a file or folder to mount in the container.
type Mount struct {
	HostPath      string   `json:"hostPath,omitzero"`
	ContainerPath string   `json:"containerPath,omitzero"`
	Options       []string `json:"options,omitzero"`
	Type          string   `json:"type,omitzero"`
}

// Hook is a program that the OCI runtime calls.
type Hook struct {
	// HookName says when, such as "createContainer".
	HookName string   `json:"hookName,omitzero"`
	Path     string   `json:"path,omitzero"`
	Args     []string `json:"args,omitzero"`
	Env      []string `json:"env,omitzero"`
	// Timeout is in seconds.
	Timeout *int `json:"timeout,omitzero"`
}

// IntelRdt sets the container's share of cache and memory bandwidth.
type IntelRdt struct {
	ClosID           string   `json:"closID,omitzero"`
	L3CacheSchema    string   `json:"l3CacheSchema,omitzero"`
	MemBwSchema      string   `json:"memBwSchema,omitzero"`
	Schemata         []string `json:"schemata,omitzero"`
	EnableMonitoring bool     `json:"enableMonitoring,omitzero"`
	// EnableCMT and EnableMBM are refused by daemons that know version 1.1.0.
	EnableCMT bool `json:"enableCMT,omitzero"`
	EnableMBM bool `json:"enableMBM,omitzero"`
}

// LinuxNetDevice is a network interface to move into the container.
type LinuxNetDevice struct {
	HostInterfaceName string `json:"hostInterfaceName,omitzero"`
	// Name is the interface's name in the container.
	Name string `json:"name,omitzero"`
}

package containers

// Storage is a storage.conf. A zero field is one that the file does not set.
type Storage struct {
	Store Store `json:"storage,omitzero"`
}

// Store is the table [storage].
type Store struct {
	Driver              string       `json:"driver,omitzero"`
	DriverPriority      []string     `json:"driver_priority,omitzero"`
	RunRoot             string       `json:"runroot,omitzero"`
	GraphRoot           string       `json:"graphroot,omitzero"`
	ImageStore          string       `json:"imagestore,omitzero"`
	RootlessStoragePath string       `json:"rootless_storage_path,omitzero"`
	TransientStore      *bool        `json:"transient_store,omitzero"`
	Options             StoreOptions `json:"options,omitzero"`
}

// StoreOptions is the table [storage.options]. Most of its switches are the text "true" or "false".
type StoreOptions struct {
	AdditionalImageStores []string          `json:"additionalimagestores,omitzero"`
	AdditionalLayerStores []string          `json:"additionallayerstores,omitzero"`
	PullOptions           map[string]string `json:"pull_options,omitzero"`
	Size                  string            `json:"size,omitzero"`
	MountProgram          string            `json:"mount_program,omitzero"`
	MountOpt              string            `json:"mountopt,omitzero"`
	IgnoreChownErrors     string            `json:"ignore_chown_errors,omitzero"`
	SkipMountHome         string            `json:"skip_mount_home,omitzero"`
	UseComposeFS          string            `json:"use_composefs,omitzero"`
	DisableVolatile       *bool             `json:"disable-volatile,omitzero"`
	RootAutoUserNSUser    string            `json:"root-auto-userns-user,omitzero"`
	AutoUserNSMinSize     *uint32           `json:"auto-userns-min-size,omitzero"`
	AutoUserNSMaxSize     *uint32           `json:"auto-userns-max-size,omitzero"`
	Overlay               DriverOptions     `json:"overlay,omitzero"`
	VFS                   DriverOptions     `json:"vfs,omitzero"`
	Btrfs                 DriverOptions     `json:"btrfs,omitzero"`
	ZFS                   DriverOptions     `json:"zfs,omitzero"`
}

// DriverOptions is the table of one driver, which reads only those that concern it.
type DriverOptions struct {
	MountProgram      string `json:"mount_program,omitzero"`
	MountOpt          string `json:"mountopt,omitzero"`
	Size              string `json:"size,omitzero"`
	Inodes            string `json:"inodes,omitzero"`
	ForceMask         string `json:"force_mask,omitzero"`
	IgnoreChownErrors string `json:"ignore_chown_errors,omitzero"`
	SkipMountHome     string `json:"skip_mount_home,omitzero"`
	UseComposeFS      string `json:"use_composefs,omitzero"`
	MinSpace          string `json:"min_space,omitzero"`
	FSName            string `json:"fsname,omitzero"`
}

package containers

// Registries is a registries.conf. A zero field is one that the file does not set.
type Registries struct {
	// Registries are the [[registry]] tables. An image follows the one with the longest prefix that matches.
	Registries []Registry `json:"registry,omitzero"`
	// SearchRegistries are tried in order for a short name, such as "alpine", that has no alias.
	SearchRegistries []string          `json:"unqualified-search-registries,omitzero"`
	Aliases          map[string]string `json:"aliases,omitzero"`
	// ShortNameMode is "enforcing", "permissive" or "disabled".
	ShortNameMode                  string   `json:"short-name-mode,omitzero"`
	CredentialHelpers              []string `json:"credential-helpers,omitzero"`
	AdditionalLayerStoreAuthHelper string   `json:"additional-layer-store-auth-helper,omitzero"`
	// Old is the format of version 1, which only the main file may have, and then nothing else.
	Old OldRegistries `json:"registries,omitzero"`
}

// Registry says how to pull the images under a prefix.
type Registry struct {
	// Prefix is a host, a host with a path, or "*.example". It is Location if it is empty.
	Prefix string `json:"prefix,omitzero"`
	// Location replaces the prefix in an image's name.
	Location           string   `json:"location,omitzero"`
	Insecure           *bool    `json:"insecure,omitzero"`
	Blocked            *bool    `json:"blocked,omitzero"`
	MirrorByDigestOnly *bool    `json:"mirror-by-digest-only,omitzero"`
	Mirrors            []Mirror `json:"mirror,omitzero"`
}

// Mirror is tried before its registry.
type Mirror struct {
	// Location replaces the registry's prefix in an image's name.
	Location string `json:"location,omitzero"`
	Insecure *bool  `json:"insecure,omitzero"`
	// PullFromMirror is "all", "digest-only" or "tag-only".
	PullFromMirror string `json:"pull-from-mirror,omitzero"`
}

// OldRegistries is the table [registries] of version 1.
type OldRegistries struct {
	Search   OldList `json:"search,omitzero"`
	Insecure OldList `json:"insecure,omitzero"`
	Block    OldList `json:"block,omitzero"`
}

// OldList is one list of version 1.
type OldList struct {
	Registries []string `json:"registries,omitzero"`
}

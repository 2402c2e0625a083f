package runtimeconfig

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Outcome is what happens when a daemon starts.
type Outcome string

// The outcomes.
const (
	Runs Outcome = "runs"
	// NoCRI means that containerd stays up and serves no CRI, so no pod starts.
	NoCRI Outcome = "no-cri"
	Exits Outcome = "exits"
)

// Effective is what a daemon loads from a node. Unless the outcome is [Runs],
// the other fields show as much as the files declare. A nil Effective has no settings.
type Effective struct {
	Daemon DaemonName `json:"daemon"`
	// Release is the release that was asked about, or "" if it is unknown.
	Release string  `json:"release"`
	Outcome Outcome `json:"outcome"`
	// Default names the default runtime.
	Default string `json:"default"`
	// Runtimes leaves out Docker's built-in "runc" and "io.containerd.*" entries.
	Runtimes map[string]LoadedRuntime `json:"runtimes"`
	CDI      CDI                      `json:"cdi"`
	NRI      NRI                      `json:"nri"`
	// CgroupDriver is the default runtime's. It is "" where that depends on what the node does not show.
	CgroupDriver CgroupDriver `json:"cgroupDriver,omitempty"`
	// PauseImage is "" for Docker.
	PauseImage string `json:"pauseImage,omitempty"`
	// Networks are those that CNI would give the default runtime's pods. There are none for Docker, on a node
	// that has no file for one yet, and where the caller cannot read the files.
	Networks []Network `json:"networks,omitempty"`
	// Socket is the path of the Unix socket that the daemon serves, if any.
	Socket string `json:"socket,omitempty"`
	// Files are the configuration files, in the order that they are read.
	Files    []string  `json:"files"`
	Settings []Setting `json:"settings"`
	Findings Findings  `json:"findings"`
	// Owners is nil from Inspect, which reads no ledger. The host package's Diagnose sets it, and each setting's.
	Owners []Owner `json:"owners,omitzero"`
}

// LoadedRuntime is a runtime as the daemon has it.
type LoadedRuntime struct {
	Type   string `json:"type"`
	Binary string `json:"binary"`
	// SystemdCgroup is set where the runtime uses the systemd cgroup driver.
	SystemdCgroup bool `json:"systemdCgroup"`
	// Position is where the runtime is declared, or zero if it is built in.
	Position Position `json:"-"`
}

// CDI is the state of a daemon's Container Device Interface.
type CDI struct {
	// Supported is false for a release that has no CDI.
	Supported bool `json:"supported"`
	Enabled   bool `json:"enabled"`
	// SpecDirs are the folders of specs, from the lowest priority to the highest.
	SpecDirs []string `json:"specDirs"`
}

// NRI is the state of a daemon's Node Resource Interface.
type NRI struct {
	// Supported is false for a release that has no NRI.
	Supported bool `json:"supported"`
	Enabled   bool `json:"enabled"`
}

// Network is a CNI network for pods.
type Network struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Plugins are the programs that the daemon runs for it, in order.
	Plugins []string `json:"plugins"`
}

// Setting is one effective value. A secret's value is redacted.
type Setting struct {
	// Key is where this release keeps the setting.
	Key Path `json:"key"`
	// Aliases are the setting's keys in the daemon's other layouts.
	Aliases []Path `json:"aliases,omitempty"`
	Assignment
	// Shadows are the values that lost to this one, the latest first.
	Shadows []Assignment `json:"shadows,omitempty"`
	// Owners wrote this value or asked for it. See [Effective.Owners].
	Owners []string `json:"owners,omitempty"`
	// Reloads is set where a reload is known to put this value into effect as a restart would.
	Reloads bool `json:"-"`
}

// Assignment is a value and where it comes from.
type Assignment struct {
	Value  Value  `json:"value,omitzero"`
	Origin Origin `json:"origin"`
}

// OriginKind says what supplies a value.
type OriginKind string

// The kinds of origin.
const (
	FromDefault     OriginKind = "default"
	FromFile        OriginKind = "file"
	FromFlag        OriginKind = "flag"
	FromEnvironment OriginKind = "environment"
)

// Origin is what supplies a value.
type Origin struct {
	Kind OriginKind `json:"kind"`
	// Name is the flag or the environment variable.
	Name string `json:"name,omitempty"`
	// Position is zero for a default, and for a flag that the caller gave.
	Position
}

// String describes o for a person.
func (o Origin) String() string {
	switch {
	case o.Kind == FromDefault:
		return "built-in default"
	case o.Kind == FromFile:
		return o.Position.String()
	case o.File == "":
		return string(o.Kind) + " " + o.Name
	}
	return string(o.Kind) + " " + o.Name + " at " + o.Position.String()
}

// String shows the value, its origin and, on further lines, what it shadows.
func (s Setting) String() string {
	lines := []string{s.Key.redacted().String() + " = " + s.Value.String() + "  (" + s.Origin.String() + ")"}
	if len(s.Owners) > 0 {
		lines = append(lines, "  owned by "+strings.Join(s.Owners, ", "))
	}
	for _, lost := range s.Shadows {
		lines = append(lines, "  shadows "+lost.Value.String()+"  ("+lost.Origin.String()+")")
	}
	return strings.Join(lines, "\n")
}

// MarshalJSON masks the secrets in keys, such as a mirror's URL.
func (s Setting) MarshalJSON() ([]byte, error) {
	type plain Setting
	keys := s.keys()
	for i, key := range keys {
		keys[i] = key.redacted()
	}
	s.Key = keys[0]
	s.Aliases = keys[1:]
	return json.Marshal(plain(s))
}

// keys returns the setting's key, then its aliases.
func (s Setting) keys() []Path { return append([]Path{s.Key}, s.Aliases...) }

func (s Setting) isDefault() bool { return s.Origin.Kind == FromDefault }

func (e *Effective) settings() []Setting {
	if e == nil {
		return nil
	}
	return e.Settings
}

// Explain returns the settings whose key, in any layout, contains the given keys
// in a row: Path{"sandbox_image"}, Path{"runtimes", "nvidia"} or a whole path.
func (e *Effective) Explain(key Path) []Setting {
	contains := func(whole Path) bool {
		for i := range whole {
			if tree.HasPrefix(whole[i:], key) {
				return true
			}
		}
		return false
	}
	all := e.settings()
	found := all[:0:0]
	for _, s := range all {
		if contains(s.Key) || slices.ContainsFunc(s.Aliases, contains) {
			found = append(found, s)
		}
	}
	return found
}

// SettingChange is a setting that differs between two predictions. Old or New is
// nil where the setting does not exist.
type SettingChange struct {
	Old *Setting `json:"old,omitempty"`
	New *Setting `json:"new,omitempty"`
}

// String shows both values and their origins on one line.
func (c SettingChange) String() string {
	describe := func(s *Setting) string {
		if s == nil {
			return "(absent)"
		}
		return s.Value.String() + " (" + s.Origin.String() + ")"
	}
	key := cmp.Or(c.New, c.Old, &Setting{}).Key
	return key.redacted().String() + ": " + describe(c.Old) + " -> " + describe(c.New)
}

// Compare returns the settings that differ in other, typically the same files
// read by another release. A setting that only moved to another key is the same
// setting, and a built-in default that only one side has is no change.
func (e *Effective) Compare(other *Effective) []SettingChange {
	before, after := e.settings(), other.settings()
	index := indexSettings(after)
	var pairs []SettingChange
	paired := map[*Setting]bool{}
	for i := range before {
		counterpart := index.find(before[i].keys())
		paired[counterpart] = true
		pairs = append(pairs, SettingChange{Old: &before[i], New: counterpart})
	}
	for i := range after {
		if !paired[&after[i]] {
			pairs = append(pairs, SettingChange{New: &after[i]})
		}
	}
	var changes []SettingChange
	for _, pair := range pairs {
		if pair.differs() {
			changes = append(changes, pair)
		}
	}
	return changes
}

func (c SettingChange) differs() bool {
	switch {
	case c.Old == nil:
		return !c.New.isDefault()
	case c.New == nil:
		return !c.Old.isDefault()
	}
	return !sameSetting(c.Old.Value, c.New.Value)
}

// settingIndex finds a setting by its key in any layout.
type settingIndex map[string]*Setting

func indexSettings(settings []Setting) settingIndex {
	index := settingIndex{}
	for i := range settings {
		for _, alias := range settings[i].Aliases {
			index[alias.String()] = &settings[i]
		}
	}
	// Last, so that a setting's own key wins over the same alias of another.
	for i := range settings {
		index[settings[i].Key.String()] = &settings[i]
	}
	return index
}

// find returns the setting for the first of the keys that has one, or nil.
func (index settingIndex) find(keys []Path) *Setting {
	for _, key := range keys {
		if setting := index[key.String()]; setting != nil {
			return setting
		}
	}
	return nil
}

// sameSetting takes a list of one for its item, since some settings have become lists:
// containerd's bin_dir = "/opt/cni/bin" is a later release's bin_dirs = ["/opt/cni/bin"].
func sameSetting(a, b Value) bool {
	unwrap := func(v Value) *tree.Node {
		if items := v.node().Items(); len(items) == 1 {
			return items[0]
		}
		return v.node()
	}
	return tree.Equal(unwrap(a), unwrap(b))
}

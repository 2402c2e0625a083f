package loading

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// nodeSettings works out an intent's settings for the node as a whole: its cgroup driver, pause image, CNI and NRI.
type nodeSettings struct {
	*Prediction
	// want has the intent's runtimes already.
	want *tree.Node
	// relies and changes are in schema.ModelLayout.
	relies  [][]string
	changes []tree.Change
}

func (s *nodeSettings) fulfil(in runtimeconfig.Intent) (*tree.Node, error) {
	if in.CgroupDriver != "" {
		if err := s.setCgroupDriver(in.CgroupDriver == runtimeconfig.Systemd); err != nil {
			return nil, err
		}
	}
	if in.PauseImage != "" {
		s.set(schema.PauseImageSetting[schema.ModelLayout], tree.NewString(in.PauseImage))
	}
	if in.CNI.ConfDir != "" {
		s.set(schema.CNIConfDirSetting[schema.ModelLayout], tree.NewString(in.CNI.ConfDir))
	}
	if len(in.CNI.BinDirs) > 0 {
		s.set(schema.BinDirsSetting, tree.NewStrings(in.CNI.BinDirs))
	}
	switch {
	case in.NRI == nil:
	case *in.NRI && s.Follows(schema.HasNRI) && s.disabledBy(schema.PluginNRI) != nil:
		return nil, engine.Refuse("NRI would stay off", problem(codeNoEffect, s.disabledBy(schema.PluginNRI),
			"disabled_plugins switches the NRI plugin off").Do("Take it out of that list."))
	case s.Follows(schema.HasNRI):
		s.set(schema.DisableNRISetting[schema.ModelLayout], tree.NewBool(!*in.NRI))
	case *in.NRI && s.knowsRelease():
		return nil, s.Unsupported("%s has no NRI", s.Title)
	}
	if s.changes == nil {
		return s.want, nil
	}
	return s.apply(s.want, s.changes)
}

// set asks for a value, and writes it unless it is in effect.
func (s *nodeSettings) set(setting []string, value *tree.Node) {
	if !s.Claim(setting) {
		return
	}
	s.relies = append(s.relies, setting)
	key := s.Layout.Path(setting...)
	present := s.want.Get(key...)
	if field := s.fieldAt(key); present == nil && field != nil {
		present = field.Builtin
	}
	if slices.Equal(setting, schema.BinDirsSetting) {
		present = s.binDirs()
	}
	if !tree.Equal(present.AsList(), value.AsList()) {
		s.changes = append(s.changes, tree.Change{Path: setting, New: value})
	}
}

func (s *nodeSettings) setCgroupDriver(systemd bool) error {
	for _, runtime := range s.want.Get(s.key(schema.RuntimesSetting)...).Members() {
		present, _ := s.usesSystemd(runtime)
		switch {
		case schema.ShimOf(runtime) == schema.LegacyShim && present != systemd:
			return s.Unsupported("the runtime %q has the old shim %s, whose cgroup driver only systemd_cgroup sets",
				runtime.Key, schema.LegacyShim)
		case takesRuncOptions(runtime):
			runtimes := schema.RuntimesSetting[schema.ModelLayout]
			s.set(slices.Concat(runtimes, []string{runtime.Key}, schema.CgroupKey), tree.NewBool(systemd))
		}
	}
	// On containerd 1, a runtime's options need its type declared beside them.
	s.relies = append(s.relies, runcTypeSetting)
	return nil
}

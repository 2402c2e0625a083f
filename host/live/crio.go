package live

import (
	"context"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func askCRIO(ctx context.Context, dial dialer) (*answer, error) {
	config, err := get(ctx, dial, "/config", tree.TOML)
	if err != nil {
		return nil, err
	}
	table := config.Get("crio", "runtime")
	running, err := runningWith(config, table.Get("default_runtime").Str())
	for _, runtime := range table.Get("runtimes").Members() {
		running.Runtimes[runtime.Key] = runtimeconfig.LoadedRuntime{Binary: runtime.Get("runtime_path").Str()}
	}
	return running, err
}

// The keys that CRI-O keeps as they are given. Its builds differ in their defaults.
const (
	crioKeys        = `runtime.cgroup_manager runtime.cdi_spec_dirs image.pause_image network.network_dir`
	crioRuntimeKeys = `runtime_type runtime_root runtime_config_path privileged_without_host_devices`
)

func (c *comparison) crioSettings() {
	config := c.running.config
	for name := range strings.FieldsSeq(crioKeys) {
		key := strings.Split("crio."+name, ".")
		c.ifSet(key, config.Get(key...))
	}
	if nri := []string{"crio", "nri", "enable_nri"}; isStated(c.setting(nri...)) {
		c.always(nri, config.Get(nri...))
	}
	for _, name := range c.sharedRuntimes() {
		for field := range strings.FieldsSeq(crioRuntimeKeys) {
			key := []string{"crio", "runtime", "runtimes", name, field}
			c.ifSet(key, config.Get(key...))
		}
	}
}

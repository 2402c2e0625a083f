package nvidia_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
)

func updated(t *testing.T, text string, change func(*nvidia.Config)) string {
	t.Helper()
	doc, err := nvidia.Parse("config.toml", []byte(text))
	require.NoError(t, err)
	doc, err = nvidia.Update(doc, func(c *nvidia.Config) error {
		change(c)
		return nil
	})
	require.NoError(t, err)
	return string(doc.Bytes())
}

func TestUpdateKeepsAllElse(t *testing.T) {
	const table = "[nvidia-container-runtime]\n"
	for before, want := range map[string]string{
		"": table + "mode = \"cdi\"\n",
		"# mine\n" + table + "mode = 'auto' # why\nfuture = 1":      "# mine\n" + table + "mode = 'cdi' # why\nfuture = 1",
		"\ufeff[nvidia-container-runtime]\r\n\tmode = \"auto\"\r\n": "\ufeff[nvidia-container-runtime]\r\n\tmode = \"cdi\"\r\n",
		table + "MODE = \"auto\"\n":                                 table + "MODE = \"cdi\"\n",
		table + "Mode = \"cdi\"\n":                                  table + "Mode = \"cdi\"\nmode = \"cdi\"\n",
	} {
		assert.Equal(t, before, updated(t, before, func(*nvidia.Config) {}))
		assert.Equal(t, want, updated(t, before, func(c *nvidia.Config) { c.Runtime.Mode = nvidia.RuntimeCDI }))
	}
	assert.Equal(t, "[nvidia-container-cli]\nload-kmods = false\n",
		updated(t, "[nvidia-container-cli]\nno-cgroups = true\n", func(c *nvidia.Config) {
			c.CLI.NoCgroups, c.CLI.LoadKmods = nil, ptr.To(false)
		}))
}

func TestDecodeNamesTheWrongType(t *testing.T) {
	doc, err := nvidia.Parse("config.toml", []byte("[nvidia-container-cli]\nload-kmods = 'true'\n"))
	require.NoError(t, err)
	_, err = nvidia.Decode(doc)
	assert.ErrorContains(t, err, "config.toml:2:1: nvidia-container-cli.load-kmods must be a boolean")
}

func TestSetDriverRoot(t *testing.T) {
	const container = "/run/nvidia/driver"
	for _, c := range []struct{ former, ldconfig, root, want string }{
		{container, "@" + container + "/sbin/ldconfig.real", "/", "@/sbin/ldconfig.real"},
		{container + "/", "@" + container + "/sbin/ldconfig", "/opt/driver", "@/opt/driver/sbin/ldconfig"},
		{container, "@" + container + "/sbin/ldconfig", "/run", "@/run/sbin/ldconfig"},
		{container, "@/sbin/ldconfig", "/", "@/sbin/ldconfig"},
		{container, "@" + container + "2/ldconfig", "/", "@" + container + "2/ldconfig"},
		{"", "", container, "@" + container + "/sbin/ldconfig"},
		{"", "", "/", ""},
		{"/", "@" + container + "/sbin/ldconfig", container, "@" + container + "/sbin/ldconfig"},
		{"/", "/sbin/ldconfig", container, "/sbin/ldconfig"},
	} {
		config := nvidia.Config{CLI: nvidia.CLIConfig{Root: c.former, Ldconfig: c.ldconfig}}
		config.SetDriverRoot(c.root)
		assert.Equal(t, nvidia.CLIConfig{Root: c.root, Ldconfig: c.want}, config.CLI, c)
	}
}

package project

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

const module = "github.com/goruntimeconfig/go-runtimeconfig"

// containerdRooms holds the parts of package containerd.
const containerdRooms = "containerd/internal/"

// layers lists the packages from the top. Each imports only from rows below its own.
var layers = [][]string{
	{"examples"},
	{""},
	{"host/live"},
	{"host"},
	{"nvidia/nvml", "state"},
	{"nvidia"},
	{"containerd", "docker", "crio", "podman", "cdi", "internal/neuron"},
	{"internal/containerlibs"},
	{"containers"},
	{containerdRooms + "distributions", containerdRooms + "hosts"},
	{containerdRooms + "loading", containerdRooms + "migration"},
	{containerdRooms + "schema"},
	{"internal/ownership", "internal/certsd", "internal/cni"},
	{"internal/engine"},
	{"runtimeconfig"},
	{"internal"},
}

// reserved says which package alone may import something.
var reserved = map[string]string{
	"google.golang.org/grpc":    "host/live",
	"github.com/NVIDIA/go-nvml": "nvidia/nvml",
	"os/exec":                   "host",
	module + "/nvidia/nvml":     "examples/generate-cdi",
}

func goList(t *testing.T, cgo string, args ...string) []string {
	command := exec.Command("go", append([]string{"list"}, args...)...)
	command.Dir, command.Env = testnode.Path(t, "."), append(os.Environ(), "CGO_ENABLED="+cgo, "GOOS=linux")
	out, err := command.Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func relative(path string) string { return strings.TrimPrefix(strings.TrimPrefix(path, module), "/") }

func layerOf(t *testing.T, name string) int {
	top, _, _ := strings.Cut(name, "/")
	hasOwnRow := slices.Contains(slices.Concat(layers...), name)
	if top == "examples" || (top == "internal" && !hasOwnRow) {
		name = top
	}
	row := slices.IndexFunc(layers, func(row []string) bool { return slices.Contains(row, name) })
	require.GreaterOrEqual(t, row, 0, "%s is in no layer", name)
	return row
}

func TestImportLayers(t *testing.T) {
	for _, line := range goList(t, "1", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		paths := strings.Fields(line)
		importer := relative(paths[0])
		for _, path := range paths[1:] {
			for prefix, owner := range reserved {
				assert.False(t, strings.HasPrefix(path, prefix) && importer != owner, "%s imports %s", importer, path)
			}
			if !strings.HasPrefix(path, module) {
				continue
			}
			from, to := layerOf(t, importer), layerOf(t, relative(path))
			switch last := len(layers) - 1; from {
			case 0:
				assert.NotEqual(t, last, to, "%s must use the public API, and imports %s", importer, path)
			case last:
				assert.Equal(t, last, to, "%s imports %s", importer, path)
			default:
				assert.Greater(t, to, from, "%s imports %s", importer, path)
			}
		}
	}
}

// Go itself would let any package under containerd/ in, and the layers any that stands above.
func TestOnlyContainerdImportsItsRooms(t *testing.T) {
	const imports = `{{.ImportPath}} {{join .Imports " "}} {{join .TestImports " "}} {{join .XTestImports " "}}`
	var rooms, entered []string
	for _, line := range goList(t, "1", "-f", imports, "./...") {
		paths := strings.Fields(line)
		importer := relative(paths[0])
		isRoom := strings.HasPrefix(importer, containerdRooms)
		if isRoom {
			rooms = append(rooms, importer)
		}
		for _, path := range paths[1:] {
			if room := relative(path); strings.HasPrefix(room, containerdRooms) && !isRoom {
				assert.Equal(t, "containerd", importer, "imports %s", room)
				entered = append(entered, room)
			}
		}
	}
	require.NotEmpty(t, rooms)
	assert.Equal(t, rooms, slices.Compact(slices.Sorted(slices.Values(entered))))
}

func TestSmallToImport(t *testing.T) {
	const thirdParty = `{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}`
	modules := goList(t, "0", "-deps", "-f", thirdParty, ".", "./containerd", "./docker", "./crio", "./cdi", "./nvidia", "./host")
	modules = slices.Compact(slices.Sorted(strings.FieldsSeq(strings.Join(modules, " "))))
	assert.NotEmpty(t, modules)
	assert.LessOrEqual(t, len(modules), 5, modules)
}

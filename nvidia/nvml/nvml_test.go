package nvml_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia/nvml"
)

func TestUnloadableLibrary(t *testing.T) {
	const library = "/usr/lib64/libnvidia-ml.so.1"
	root := testnode.Files{library: "not a library"}.Dir(t)
	_, err := nvml.GPUs(root, nvidia.Driver{Library: library})
	require.ErrorIs(t, err, nvml.ErrUnavailable)
	require.NotContains(t, err.Error(), root)
}

func ExampleComplete() {
	const root = "testdata/no-driver" // on a node, "/" or "/host"
	inv := nvidia.Scan(os.DirFS(root), nvidia.ScanOptions{})
	inv, err := nvml.Complete(root, inv)
	switch {
	case err == nil:
		fmt.Println(len(inv.GPUs), "GPUs")
	case errors.Is(err, nvml.ErrUnavailable):
		fmt.Println("going on with what /proc says:", err)
	default:
		fmt.Println(err)
	}
	// Output: going on with what /proc says: NVML is unavailable: the node has no libnvidia-ml.so.1 under any driver root
}

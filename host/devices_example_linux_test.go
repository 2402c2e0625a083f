package host_test

import (
	"context"
	"fmt"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
)

func ExampleRoot_MakeNVIDIADevices() {
	root, remove := scratchRoot()
	defer remove()

	made, err := root.MakeNVIDIADevices(context.Background(), &host.DeviceOptions{DryRun: true})
	fmt.Println(made, err)
	// Output: [] /proc/devices does not list nvidia: the kernel module is not loaded
}

// Package pci lists the devices on a node's PCI bus, from sysfs.
package pci

import (
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// Folder has an entry for each device, named by its address.
const Folder = "/sys/bus/pci/devices"

// Device is a device on the bus. What sysfs does not tell is zero.
type Device struct {
	// Address is the device's name in sysfs, such as "0000:00:1e.0".
	Address         string
	ID, SubsystemID uint16
	Class           uint32
	// BoundTo is the kernel driver that owns it.
	BoundTo string
}

// Devices returns one vendor's devices, in the order of their addresses.
func Devices(node fs.FS, vendor uint16) []Device {
	var devices []Device
	folders, _ := rootfs.Glob(node, Folder+"/*")
	for _, folder := range folders {
		if readHex(node, folder+"/vendor") != uint32(vendor) {
			continue
		}
		device := Device{
			Address:     path.Base(folder),
			ID:          uint16(readHex(node, folder+"/device")),
			SubsystemID: uint16(readHex(node, folder+"/subsystem_device")),
			Class:       readHex(node, folder+"/class"),
		}
		if driver, err := rootfs.ReadLink(node, folder+"/driver"); err == nil {
			device.BoundTo = path.Base(driver)
		}
		devices = append(devices, device)
	}
	return devices
}

// IsForGuests reports whether a kernel driver sets its devices aside for virtual machines.
func IsForGuests(driver string) bool { return strings.Contains(driver, "vfio") || driver == "pci-stub" }

// Count says what hardware a node has: "1 NVIDIA GPU (p3.2xlarge)".
func Count(node fs.FS, count int, noun string) string {
	text := fmt.Sprint(count, " ", noun)
	if count != 1 {
		text += "s"
	}
	if product := readText(node, "/sys/devices/virtual/dmi/id/product_name"); product != "" {
		text += " (" + product + ")"
	}
	return text
}

func readText(node fs.FS, name string) string {
	content, _ := rootfs.ReadFile(node, name)
	return strings.TrimSpace(string(content))
}

func readHex(node fs.FS, name string) uint32 {
	number, _ := strconv.ParseUint(strings.TrimPrefix(readText(node, name), "0x"), 16, 32)
	return uint32(number)
}

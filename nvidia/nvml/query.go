//go:build linux && cgo

package nvml

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
)

// Calling a symbol that the library lacks kills the process, so each is looked up first.
var (
	baseSymbols = []string{
		"nvmlInit", "nvmlShutdown", "nvmlDeviceGetCount", "nvmlDeviceGetHandleByIndex",
		"nvmlDeviceGetUUID", "nvmlDeviceGetName", "nvmlDeviceGetMinorNumber", "nvmlDeviceGetPciInfo",
	}
	migSymbols = []string{
		"nvmlDeviceGetMaxMigDeviceCount", "nvmlDeviceGetMigDeviceHandleByIndex",
		"nvmlDeviceGetGpuInstanceId", "nvmlDeviceGetComputeInstanceId",
	}
	// successors are what go-nvml calls in a symbol's place, if the library has one.
	successors = map[string][]string{
		"nvmlInit":                   {"nvmlInit_v2"},
		"nvmlDeviceGetCount":         {"nvmlDeviceGetCount_v2"},
		"nvmlDeviceGetHandleByIndex": {"nvmlDeviceGetHandleByIndex_v2"},
		"nvmlDeviceGetPciInfo":       {"nvmlDeviceGetPciInfo_v2", "nvmlDeviceGetPciInfo_v3"},
	}
)

// library is a loaded NVML, and a way to ask it for a symbol.
type library struct {
	nvml.Interface
	lookup func(symbol string) error
}

func (l library) has(symbol string) bool { return l.lookup(symbol) == nil }

func (l library) require(symbols ...string) error {
	for _, symbol := range symbols {
		if names := append([]string{symbol}, successors[symbol]...); !slices.ContainsFunc(names, l.has) {
			return fmt.Errorf("the library is too old: it lacks the symbol %s", strings.Join(names, " or "))
		}
	}
	return nil
}

// failure turns the result of a call into an error, which is nil if the call succeeded.
func (l library) failure(what string, result nvml.Return) error {
	switch {
	case result == nvml.SUCCESS:
		return nil
	case !l.has("nvmlErrorString"):
		return fmt.Errorf("%s: NVML error %d", what, int(result))
	}
	return fmt.Errorf("%s: %s", what, result.Error())
}

func (l library) ask(driver nvidia.Driver) (answer, error) {
	if err := l.start(driver); err != nil {
		return answer{}, err
	}
	defer func() { _ = l.Shutdown() }()
	gpus, err := l.gpus()
	return answer{gpus, l.cudaVersion()}, err
}

func (l library) start(driver nvidia.Driver) error {
	if err := l.require(baseSymbols...); err != nil {
		return err
	}
	started := l.Init()
	switch started {
	case nvml.ERROR_LIB_RM_VERSION_MISMATCH:
		sides := fmt.Sprintf("the library (%s) and the loaded kernel module (%s)",
			cmp.Or(driver.LibraryVersion, "unknown"), cmp.Or(driver.Version, "unknown"))
		return fmt.Errorf("version mismatch between %s: reboot to finish the upgrade", sides)
	case nvml.ERROR_DRIVER_NOT_LOADED:
		return errors.New("the driver's kernel module is not loaded, or this process cannot open /dev/nvidiactl")
	default:
		return l.failure("starting NVML", started)
	}
}

// cudaVersion returns "12.6" for the library's 12060, or "" if it does not tell.
func (l library) cudaVersion() string {
	if !l.has("nvmlSystemGetCudaDriverVersion") {
		return ""
	}
	number, result := l.SystemGetCudaDriverVersion()
	if result != nvml.SUCCESS {
		return ""
	}
	return fmt.Sprintf("%d.%d", number/1000, number%1000/10)
}

func (l library) gpus() ([]nvidia.GPU, error) {
	count, result := l.DeviceGetCount()
	if err := l.failure("counting GPUs", result); err != nil {
		return nil, err
	}
	var gpus []nvidia.GPU
	for index := range count {
		gpu, err := l.gpu(index)
		if err != nil {
			return nil, fmt.Errorf("GPU %d: %w", index, err)
		}
		gpus = append(gpus, gpu)
	}
	return gpus, nil
}

func (l library) gpu(index int) (nvidia.GPU, error) {
	device, opened := l.DeviceGetHandleByIndex(index)
	if err := l.failure("opening it", opened); err != nil {
		return nvidia.GPU{}, err
	}
	name, gotName := device.GetName()
	uuid, gotUUID := device.GetUUID()
	if err := cmp.Or(l.failure("reading its name", gotName), l.failure("reading its UUID", gotUUID)); err != nil {
		return nvidia.GPU{}, err
	}
	gpu := nvidia.GPU{Name: name, UUID: uuid, Index: index, MIG: nvidia.MIGDisabled}
	pci, gotPCI := device.GetPciInfo()
	if gotPCI == nvml.ERROR_NOT_SUPPORTED && gpu.Integrated() {
		return gpu, nil
	}
	minor, gotMinor := device.GetMinorNumber()
	err := cmp.Or(l.failure("reading its PCI address", gotPCI), l.failure("reading its minor number", gotMinor))
	if err != nil {
		return nvidia.GPU{}, err
	}
	gpu.PCIDevice = pciDevice(pci)
	gpu.Minor = minor
	gpu.MIG, err = l.migMode(device)
	if gpu.MIG == nvidia.MIGEnabled {
		gpu.MIGDevices, err = l.migDevices(device)
	}
	return gpu, err
}

func pciDevice(pci nvml.PciInfo) nvidia.PCIDevice {
	var id []byte
	for _, c := range pci.BusId {
		if c == 0 {
			break
		}
		id = append(id, byte(c))
	}
	// NVML pads the domain to eight digits, and sysfs to four.
	domain, rest, _ := strings.Cut(strings.ToLower(string(id)), ":")
	return nvidia.PCIDevice{
		Address:     fmt.Sprintf("%04s:%s", strings.TrimLeft(domain, "0"), rest),
		ID:          uint16(pci.PciDeviceId >> 16),
		SubsystemID: uint16(pci.PciSubSystemId >> 16),
		BoundTo:     "nvidia",
	}
}

func (l library) migMode(device nvml.Device) (nvidia.MIGMode, error) {
	if !l.has("nvmlDeviceGetMigMode") {
		return nvidia.MIGDisabled, nil // the driver predates MIG
	}
	mode, _, result := device.GetMigMode()
	switch {
	case result != nvml.SUCCESS && result != nvml.ERROR_NOT_SUPPORTED:
		return "", l.failure("reading its MIG mode", result)
	case result == nvml.SUCCESS && mode == nvml.DEVICE_MIG_ENABLE:
		return nvidia.MIGEnabled, nil
	}
	return nvidia.MIGDisabled, nil
}

func (l library) migDevices(device nvml.Device) ([]nvidia.MIGDevice, error) {
	if err := l.require(migSymbols...); err != nil {
		return nil, err
	}
	slots, result := device.GetMaxMigDeviceCount()
	if err := l.failure("counting its MIG devices", result); err != nil {
		return nil, err
	}
	var parts []nvidia.MIGDevice
	for index := range slots {
		handle, opened := device.GetMigDeviceHandleByIndex(index)
		if opened == nvml.ERROR_NOT_FOUND || opened == nvml.ERROR_INVALID_ARGUMENT {
			continue // an empty slot
		}
		if err := l.failure("opening it", opened); err != nil {
			return nil, fmt.Errorf("MIG device %d: %w", index, err)
		}
		part, err := l.migDevice(handle, index)
		if err != nil {
			return nil, fmt.Errorf("MIG device %d: %w", index, err)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (l library) migDevice(handle nvml.Device, index int) (nvidia.MIGDevice, error) {
	uuid, gotUUID := handle.GetUUID()
	gpuInstance, gotGPU := handle.GetGpuInstanceId()
	computeInstance, gotCompute := handle.GetComputeInstanceId()
	// The name ends in the profile. Drivers that give none have no graphics profiles.
	name, _ := handle.GetName()
	part := nvidia.MIGDevice{
		UUID: uuid, Index: index, GPUInstance: gpuInstance, ComputeInstance: computeInstance,
		Graphics: strings.Contains(name, "+gfx"),
	}
	return part, cmp.Or(
		l.failure("reading its UUID", gotUUID),
		l.failure("reading its GPU instance", gotGPU),
		l.failure("reading its compute instance", gotCompute))
}

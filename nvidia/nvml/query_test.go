//go:build linux && cgo

package nvml

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
)

func gives[T any](value T) func() (T, nvml.Return) {
	return func() (T, nvml.Return) { return value, nvml.SUCCESS }
}

func wholeGPU(busID string, minor int) *mock.Device {
	pci := nvml.PciInfo{PciDeviceId: 0x233010de, PciSubSystemId: 0x16c110de}
	for i, c := range busID {
		pci.BusId[i] = int8(c)
	}
	return &mock.Device{
		GetNameFunc: gives("H100"), GetUUIDFunc: gives(fmt.Sprint("GPU-", minor)), GetMinorNumberFunc: gives(minor), GetPciInfoFunc: gives(pci),
		GetMigModeFunc: func() (int, int, nvml.Return) { return 0, 0, nvml.ERROR_NOT_SUPPORTED },
	}
}

// partitionedGPU has a MIG device in the second of its slots.
func partitionedGPU() *mock.Device {
	gpu := wholeGPU("00010000:A0:00.0", 0)
	gpu.GetMigModeFunc = func() (int, int, nvml.Return) { return nvml.DEVICE_MIG_ENABLE, nvml.DEVICE_MIG_DISABLE, nvml.SUCCESS }
	gpu.GetMaxMigDeviceCountFunc = gives(3)
	gpu.GetMigDeviceHandleByIndexFunc = func(slot int) (nvml.Device, nvml.Return) {
		if slot != 1 {
			return nil, nvml.ERROR_NOT_FOUND
		}
		return &mock.Device{
			GetNameFunc: gives("H100 MIG 1g.10gb+gfx"), GetUUIDFunc: gives("MIG-a"),
			GetGpuInstanceIdFunc: gives(9), GetComputeInstanceIdFunc: gives(2),
		}, nvml.SUCCESS
	}
	return gpu
}

func server(devices ...*mock.Device) *mock.Interface {
	return &mock.Interface{
		InitFunc:                       func() nvml.Return { return nvml.SUCCESS },
		ShutdownFunc:                   func() nvml.Return { return nvml.SUCCESS },
		SystemGetCudaDriverVersionFunc: gives(12060),
		DeviceGetCountFunc:             gives(len(devices)),
		DeviceGetHandleByIndexFunc:     func(i int) (nvml.Device, nvml.Return) { return devices[i], nvml.SUCCESS },
	}
}

func query(s *mock.Interface, lacking ...string) ([]nvidia.GPU, error) {
	told, err := library{s, func(symbol string) error {
		if slices.Contains(lacking, symbol) {
			return errors.New("undefined symbol")
		}
		return nil
	}}.ask(nvidia.Driver{Version: "550.54.15", LibraryVersion: "560.35.03"})
	return told.gpus, err
}

func TestGPUs(t *testing.T) {
	s := server(wholeGPU("00000000:1E:00.0", 1), partitionedGPU())
	gpus, err := query(s)
	require.NoError(t, err)
	pci := func(address string) nvidia.PCIDevice {
		return nvidia.PCIDevice{Address: address, ID: 0x2330, SubsystemID: 0x16c1, BoundTo: "nvidia"}
	}
	assert.Equal(t, []nvidia.GPU{
		{PCIDevice: pci("0000:1e:00.0"), Name: "H100", UUID: "GPU-1", Minor: 1, MIG: nvidia.MIGDisabled},
		{PCIDevice: pci("10000:a0:00.0"), Name: "H100", UUID: "GPU-0", Index: 1, MIG: nvidia.MIGEnabled, MIGDevices: []nvidia.MIGDevice{
			{UUID: "MIG-a", Index: 1, GPUInstance: 9, ComputeInstance: 2, Graphics: true},
		}},
	}, gpus)
	assert.Len(t, s.ShutdownCalls(), 1)
}

func TestIntegratedGPU(t *testing.T) {
	orin := &mock.Device{
		GetNameFunc: gives("Orin (nvgpu)"), GetUUIDFunc: gives("1111"),
		GetPciInfoFunc: func() (nvml.PciInfo, nvml.Return) { return nvml.PciInfo{}, nvml.ERROR_NOT_SUPPORTED },
	}
	told, err := library{server(orin), func(string) error { return nil }}.ask(nvidia.Driver{})
	require.NoError(t, err)
	assert.Equal(t, answer{[]nvidia.GPU{{Name: "Orin (nvgpu)", UUID: "1111", MIG: nvidia.MIGDisabled}}, "12.6"}, told)

	// Any other GPU would get a minor number that nobody told.
	orin.GetNameFunc, orin.GetMinorNumberFunc = gives("H100"), gives(3)
	_, err = query(server(orin))
	assert.ErrorContains(t, err, "reading its PCI address")
}

func TestLibraryBeforeMIG(t *testing.T) {
	gpu := partitionedGPU()
	gpus, err := query(server(gpu), "nvmlDeviceGetMigMode")
	require.NoError(t, err)
	assert.Equal(t, nvidia.MIGDisabled, gpus[0].MIG)
	assert.Empty(t, gpu.GetMigModeCalls())
}

func TestMissingSymbol(t *testing.T) {
	for _, symbol := range slices.Concat(baseSymbols, migSymbols) {
		gpu := partitionedGPU()
		_, err := query(server(gpu), append([]string{symbol}, successors[symbol]...)...)
		require.ErrorContains(t, err, "lacks the symbol "+symbol)
		assert.Empty(t, gpu.GetMaxMigDeviceCountCalls())
	}
}

func TestEitherVersionOfASymbolServes(t *testing.T) {
	for symbol, later := range successors {
		for _, lacking := range [][]string{{symbol}, later} {
			_, err := query(server(partitionedGPU()), lacking...)
			assert.NoError(t, err, lacking)
		}
	}
}

func TestFaults(t *testing.T) {
	s := server()
	s.InitFunc = func() nvml.Return { return nvml.ERROR_LIB_RM_VERSION_MISMATCH }
	_, err := query(s)
	require.ErrorContains(t, err, "library (560.35.03) and the loaded kernel module (550.54.15)")

	lost := wholeGPU("00000000:1E:00.0", 1)
	lost.GetUUIDFunc = func() (string, nvml.Return) { return "", nvml.ERROR_GPU_IS_LOST }
	_, err = query(server(partitionedGPU(), lost))
	require.EqualError(t, err, "GPU 1: reading its UUID: ERROR_GPU_IS_LOST")
	_, err = query(server(lost), "nvmlErrorString")
	require.EqualError(t, err, "GPU 0: reading its UUID: NVML error 15")
}

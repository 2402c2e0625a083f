// A stand-in for libnvidia-ml.so. It is built with these macros:
//
//   GPUS      how many GPUs there are. Their minor numbers run against their indexes
//   MIG       a bit for each GPU in MIG mode. Such a GPU has three MIG devices
//   INIT      what nvmlInit returns
//   OLD       leaves out all of MIG
//   TEGRA     makes GPU 0 an Orin, which is on no PCI bus. Minor numbers are then the indexes
//   NO_MINOR  leaves out a function that is needed
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "nvml.h"

#ifndef MIG
#define MIG 0
#endif
#ifndef TEGRA
#define TEGRA 0
#endif
#ifndef INIT
#define INIT NVML_SUCCESS
#endif

// A handle is a number: the GPU, and the MIG slot or WHOLE. Instances share their MIG device's.
enum { SLOTS = 7, WHOLE = 15 };
#define HANDLE(gpu, slot) ((void *)(uintptr_t)(0x10000 + (gpu) * 16 + (slot)))
#define GPU(h) ((int)((*(uintptr_t *)&(h) - 0x10000) / 16))
#define SLOT(h) ((int)(*(uintptr_t *)&(h) % 16))
#define ORIN(h) (TEGRA && GPU(h) == 0)
#define GIVE(out, value) { *(out) = (value); return NVML_SUCCESS; }
#define GIVE_HANDLE(out, gpu, slot) GIVE((void **)(out), HANDLE(gpu, slot))
#define PRINT(...) { snprintf(__VA_ARGS__); return NVML_SUCCESS; }

nvmlReturn_t nvmlInit_v2(void) { return INIT; }
nvmlReturn_t nvmlShutdown(void) { return NVML_SUCCESS; }
const char *nvmlErrorString(nvmlReturn_t r) { return "stand-in error"; }
nvmlReturn_t nvmlSystemGetDriverVersion(char *out, unsigned n) PRINT(out, n, VERSION)
nvmlReturn_t nvmlSystemGetCudaDriverVersion(int *out) GIVE(out, 12060)
nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t d, unsigned *out) GIVE(out, SLOT(d) == WHOLE ? GPU(d) : SLOT(d))
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *out) GIVE(out, GPUS)
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned i, nvmlDevice_t *out) GIVE_HANDLE(out, i, WHOLE)
#ifndef NO_MINOR
nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t d, unsigned *out) GIVE(out, TEGRA ? GPU(d) : GPUS - 1 - GPU(d))
#endif

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t d, char *out, unsigned n)
	PRINT(out, n, ORIN(d) ? "Orin (nvgpu)%s" : "NVIDIA Stand-in%s", SLOT(d) == WHOLE ? "" : SLOT(d) == 3 ? " MIG 1g.10gb+gfx" : " MIG 1g.10gb")

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t d, char *out, unsigned n)
	PRINT(out, n, "%s-%08x-%04x-4000-8000-000000000000", SLOT(d) == WHOLE ? "GPU" : "MIG", GPU(d), SLOT(d))

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *out) {
	unsigned gpu, slot;
	if (sscanf(uuid + 4, "%x-%x", &gpu, &slot) != 2) return NVML_ERROR_NOT_FOUND;
	GIVE_HANDLE(out, gpu, slot)
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t d, nvmlPciInfo_t *out) {
	if (ORIN(d)) return NVML_ERROR_NOT_SUPPORTED;
	*out = (nvmlPciInfo_t){.bus = 0xa0 + GPU(d), .pciDeviceId = 0x233010de};
	PRINT(out->busId, sizeof out->busId, "00000000:%02X:00.0", out->bus)
}

#ifndef OLD
// Slots 0, 1 and 3 are taken. The first two share a GPU instance, and the last has graphics.
static unsigned instance(int slot) { return slot == 3 ? 9 : 5; }
static unsigned profile(int slot) { return slot == 3 ? NVML_GPU_INSTANCE_PROFILE_1_SLICE_GFX : NVML_GPU_INSTANCE_PROFILE_2_SLICE; }

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t d, unsigned *now, unsigned *next) GIVE(now, *next = MIG >> GPU(d) & 1)
nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t d, unsigned *out) GIVE(out, SLOTS)
nvmlReturn_t nvmlDeviceIsMigDeviceHandle(nvmlDevice_t d, unsigned *out) GIVE(out, SLOT(d) != WHOLE)
nvmlReturn_t nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvmlDevice_t d, nvmlDevice_t *out) GIVE_HANDLE(out, GPU(d), WHOLE)
nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t d, unsigned *out) GIVE(out, instance(SLOT(d)))
nvmlReturn_t nvmlDeviceGetComputeInstanceId(nvmlDevice_t d, unsigned *out) GIVE(out, SLOT(d) == 1)

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t d, unsigned slot, nvmlDevice_t *out) {
	if (!(MIG >> GPU(d) & 1) || slot == 2 || slot > 3) return NVML_ERROR_NOT_FOUND;
	GIVE_HANDLE(out, GPU(d), slot)
}

// Only the toolkit calls the rest, to learn a MIG device's profile.
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t d, nvmlMemory_t *out) GIVE(&out->total, 80ull << 30)
nvmlReturn_t nvmlDeviceGetAttributes_v2(nvmlDevice_t d, nvmlDeviceAttributes_t *out) GIVE(&out->memorySizeMB, 10 << 10)
nvmlReturn_t nvmlDeviceGetGpuInstanceById(nvmlDevice_t d, unsigned id, nvmlGpuInstance_t *out) GIVE_HANDLE(out, GPU(d), id == 9 ? 3 : 0)
nvmlReturn_t nvmlGpuInstanceGetComputeInstanceById(nvmlGpuInstance_t g, unsigned id, nvmlComputeInstance_t *out) GIVE_HANDLE(out, GPU(g), SLOT(g) + id)
nvmlReturn_t nvmlGpuInstanceGetInfo(nvmlGpuInstance_t g, nvmlGpuInstanceInfo_t *out) GIVE(&out->profileId, profile(SLOT(g)))
nvmlReturn_t nvmlComputeInstanceGetInfo_v2(nvmlComputeInstance_t c, nvmlComputeInstanceInfo_t *out) GIVE(&out->profileId, 0)
nvmlReturn_t nvmlDeviceGetGpuInstanceProfileInfo(nvmlDevice_t d, unsigned p, nvmlGpuInstanceProfileInfo_t *out) GIVE(&out->id, p)
nvmlReturn_t nvmlGpuInstanceGetComputeInstanceProfileInfo(nvmlGpuInstance_t g, unsigned p, unsigned e, nvmlComputeInstanceProfileInfo_t *out) GIVE(&out->id, p)
#endif

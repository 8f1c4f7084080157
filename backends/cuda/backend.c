#include "backends/backend.h"

#include "backends/cuda/internal.h"
#include "backends/cuda/status.h"
#include "backends/openmp/quotas.h"

#include <stdio.h>

// As nvidia-smi and NVML write it.
static void format_uuid(const cudaUUID_t *uuid, char *text) {
  text += sprintf(text, "GPU");
  for (int i = 0; i < 16; i++)
    text += sprintf(text, "%s%02x", i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "",
                    (unsigned char)uuid->bytes[i]);
}

// Of the links between GPUs, only NVLink carries atomic operations.
static int find_path(int from, int to, nm_peer_path *path, nm_error *error) {
  int is_open = 0;
  int has_atomics = 0;
  int rank = 0;
  if (NM_CUDA_CALL(cudaDeviceCanAccessPeer(&is_open, from, to)) != 0 ||
      (is_open &&
       (NM_CUDA_CALL(cudaDeviceGetP2PAttribute(&has_atomics, cudaDevP2PAttrNativeAtomicSupported, from, to)) != 0 ||
        NM_CUDA_CALL(cudaDeviceGetP2PAttribute(&rank, cudaDevP2PAttrPerformanceRank, from, to)) != 0)))
    return -1;
  *path = (nm_peer_path){is_open, has_atomics, (uint8_t)rank};
  return 0;
}

static int find_peers(int count, nm_device_info *info, nm_error *error) {
  const bool is_translated = nm_pci_is_translated("", info->gpu.pci);
  info->gpu.peer = -1;
  for (int step = count - 1; step > 0; step--) {
    const int peer = (info->index + step) % count;
    nm_peer_path *path = &info->gpu.paths[peer];
    if (find_path(info->index, peer, path, error) != 0)
      return -1;
    if (path->is_open)
      info->gpu.peer = peer;
    info->gpu.peer_through_iommu |= is_translated && path->is_open && !path->is_nvlink;
  }
  return 0;
}

static int describe(int index, int count, nm_device_info *info, nm_error *error) {
  struct cudaDeviceProp properties;
  if (NM_CUDA_CALL(cudaGetDeviceProperties(&properties, index)) != 0)
    return -1;
  *info = (nm_device_info){
      .backend = NM_CUDA,
      .index = index,
      .units = properties.multiProcessorCount,
      .cache = {[1] = {properties.l2CacheSize, 1}},
      .memory_bytes = (int64_t)properties.totalGlobalMem,
      .gpu.capability = 10 * properties.major + properties.minor,
      .gpu.memory_bus_bits = properties.memoryBusWidth,
      .gpu.shares_host_memory = properties.integrated,
  };
  snprintf(info->model, sizeof info->model, "%s", properties.name);
  format_uuid(&properties.uuid, info->id);
  nm_nvml_describe(info);
  int memory_khz = 0;
  if (NM_CUDA_CALL(cudaDeviceGetAttribute(&memory_khz, cudaDevAttrMemoryClockRate, index)) != 0 ||
      NM_CUDA_CALL(cudaDeviceGetPCIBusId(info->gpu.pci, sizeof info->gpu.pci, index)) != 0 ||
      NM_CUDA_CALL(cudaDriverGetVersion(&info->gpu.cuda_driver)) != 0 ||
      NM_CUDA_CALL(cudaRuntimeGetVersion(&info->gpu.cuda_runtime)) != 0)
    return -1;
  info->gpu.max_memory_mhz = memory_khz / 1000;
  info->gpu.numa_node = nm_pci_numa_node("", info->gpu.pci);
  info->gpu.card_pcie_width = nm_gpu_has_pcie(info) ? nm_pci_link_width("", info->gpu.pci) : 0;
  return find_peers(count, info, error);
}

static int list(int threads, nm_device_info *devices, nm_error *error) {
  (void)threads;
  int driver = 0, count = 0;
  if (NM_CUDA_CALL(cudaDriverGetVersion(&driver)) != 0)
    return -1;
  if (driver == 0)
    return nm_fail(error, "no NVIDIA driver is installed");
  if (NM_CUDA_CALL(cudaGetDeviceCount(&count)) != 0)
    return -1;
  if (count > NM_MAX_DEVICES)
    return nm_fail(error, "%d GPUs are visible, and the limit is %d: set CUDA_VISIBLE_DEVICES", count, NM_MAX_DEVICES);
  for (int index = 0; index < count; index++)
    if (describe(index, count, &devices[index], error) != 0)
      return -1;
  return count;
}

static int open_device(const nm_device_info *info, nm_device *device, nm_error *error) {
  *device = (nm_device){.info = *info};
  size_t available = 0, total = 0;
  if (NM_CUDA_CALL(cudaSetDevice(info->index)) != 0 || NM_CUDA_CALL(cudaMemGetInfo(&available, &total)) != 0)
    return -1;
  // CUDA counts the page cache as occupied, though Linux gives it up on demand.
  device->info.available_bytes = info->gpu.shares_host_memory ? nm_memory_available("") : (int64_t)available;
  device->info.gpu.kernel_capability = nm_cuda_kernel_capability(error);
  if (device->info.gpu.kernel_capability < 0)
    return -1;
  return NM_CUDA_CALL(cudaStreamCreateWithFlags((cudaStream_t *)&device->stream, cudaStreamNonBlocking));
}

// Clean-up has nobody to report to: a fault that it meets has already failed the call that caused it.
static void close_device(nm_device *device) {
  cudaStreamDestroy(device->stream);
}

static int allocate_on_peer(const nm_device *device, void **memory, size_t bytes, nm_error *error) {
  const int peer = device->info.gpu.peer;
  if (peer != device->info.index) {
    const cudaError_t status = cudaDeviceEnablePeerAccess(peer, 0);
    if (nm_cuda_status(status, "cudaDeviceEnablePeerAccess", error) != 0 && status != cudaErrorPeerAccessAlreadyEnabled)
      return -1;
  }
  if (NM_CUDA_CALL(cudaSetDevice(peer)) != 0)
    return -1;
  const int status = NM_CUDA_CALL(cudaMalloc(memory, bytes));
  return NM_CUDA_CALL(cudaSetDevice(device->info.index)) != 0 ? -1 : status;
}

static void *allocate(const nm_device *device, size_t bytes, nm_place place, nm_error *error) {
  void *memory = NULL;
  const int status = place == NM_ON_HOST   ? NM_CUDA_CALL(cudaMallocHost(&memory, bytes))
                     : place == NM_ON_PEER ? allocate_on_peer(device, &memory, bytes, error)
                                           : NM_CUDA_CALL(cudaMalloc(&memory, bytes));
  if (status == 0)
    return memory;
  nm_fail(error, "cannot allocate %zu bytes (%s)", bytes, error->text);
  return NULL;
}

static void release(void *memory, size_t bytes, nm_place place) {
  (void)bytes;
  if (place == NM_ON_HOST)
    cudaFreeHost(memory);
  else
    cudaFree(memory);
}

static int copy(const nm_device *device, void *to, const void *from, size_t bytes, nm_error *error) {
  if (NM_CUDA_CALL(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, device->stream)) != 0)
    return -1;
  return NM_CUDA_CALL(cudaStreamSynchronize(device->stream));
}

static int pin(void *host, size_t bytes, nm_error *error) {
  return NM_CUDA_CALL(cudaHostRegister(host, bytes, cudaHostRegisterDefault));
}

static void unpin(void *host) {
  cudaHostUnregister(host);
}

const nm_backend nm_cuda_backend = {
    .list = list,
    .open = open_device,
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .copy = copy,
    .fill = nm_cuda_fill,
    .run = nm_cuda_run,
    .throttled = nm_nvml_throttled,
    .disturbed = nm_cuda_disturbed,
    .forget = nm_cuda_forget,
    .inspect = nm_cuda_inspect,
    .pin = pin,
    .unpin = unpin,
    .watch = nm_nvml_watch,
    .collect = nm_nvml_collect,
    .unwatch = nm_nvml_unwatch,
};

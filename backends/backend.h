// Devices, memory, timing and telemetry behind one table of functions.
#pragma once

#include "backends/error.h"
#include "backends/telemetry.h"

#include <nestmark/shape.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NM_LENGTH(array) ((int)(sizeof(array) / sizeof(__typeof__(*(array)))))

typedef enum { NM_OPENMP, NM_CUDA, NM_BACKEND_COUNT } nm_backend_id;

enum { NM_MAX_DEVICES = 64, NM_CACHE_LEVELS = 3 };

typedef struct nm_cache {
  int64_t bytes; // of one instance; 0 where the device has no such level
  int count;     // instances that the device's threads use
} nm_cache;

// What NVML says of a GPU's board. Empty or 0: unavailable.
typedef struct nm_board {
  char serial[32], vbios[32];
  int power_limit_w, max_sm_mhz, max_pcie_width, max_pcie_generation;
  enum { NM_ECC_UNKNOWN, NM_ECC_ON, NM_ECC_OFF } ecc;
  bool has_c2c; // NVLink-C2C joins it to its host
} nm_board;

// Some of the allowed cores, in hwloc's order. No cores: all of them.
typedef struct nm_cpu_part {
  int first_core, cores;
  int numa_node; // by the system's number; memory comes from there
} nm_cpu_part;

typedef struct nm_peer_path {
  bool is_open, is_nvlink;
  uint8_t rank; // as CUDA ranks its speed; 0 is the fastest
} nm_peer_path;

// Plain data, so that a worker can pass it to the supervisor.
typedef struct nm_device_info {
  nm_backend_id backend;
  int index;
  char model[256];
  char id[48];                     // a GPU's UUID; "cpu"
  int units;                       // threads in use, or multiprocessors
  nm_cache cache[NM_CACHE_LEVELS]; // cache[0] is level 1
  int64_t memory_bytes;
  int64_t available_bytes; // free now, within any cgroup limit; on the GPU, set by `open`
  struct {
    int cores_installed, cores_allowed, cpus_allowed, numa_nodes;
    bool synthetic;   // hwloc describes another machine, so binding does nothing
    int barred_nodes; // NUMA nodes that have allowed cores, and memory that is not allowed
    nm_cpu_part part;
  } cpu;
  struct {
    int capability;                     // 90 for 9.0
    int kernel_capability;              // what this build's kernels were compiled for; set by `open`
    int peer;                           // a GPU whose memory this one can reach, or -1
    nm_peer_path paths[NM_MAX_DEVICES]; // to each GPU
    int memory_bus_bits, max_memory_mhz;
    int cuda_driver, cuda_runtime;
    char pci[32], driver[96]; // the driver's own version is empty without NVML
    nm_board board;
    int numa_node;           // the nearest, by the system's number, or -1
    int card_pcie_width;     // the card's own, whatever its slot has; 0 where Linux does not say
    bool shares_host_memory; // it has none of its own
    bool peer_through_iommu; // copies to some peer cross PCIe with translated addresses, which CUDA does not support
    bool is_peer_of_task;    // another task of the launch may copy to it, and so have a context on it
  } gpu;
} nm_device_info;

typedef struct nm_device {
  nm_device_info info;
  void *stream; // the cudaStream_t that all work goes to; NULL on the CPU
} nm_device;

typedef enum { NM_ON_DEVICE, NM_ON_HOST, NM_ON_PEER } nm_place;

typedef enum {
  NM_REPLAY, // many calls a sample, from a graph on the GPU
  NM_SINGLE, // one call a sample: for kernels that overwrite their inputs
  NM_STREAM, // many calls a sample, each launched by the host: where launch cost is the subject
} nm_timing;

// Issues call number `index` of a batch.
typedef int nm_work(void *context, int index, nm_error *error);

#define NM_SECONDS_TO_SETTLE 4e-3

// The calls that make one sample.
typedef struct nm_batch {
  nm_work *work;
  void *context;
  nm_timing timing;
  int calls;
  void *recording; // the backend's
  // CPU work that has threads of its own: wakes them. The OpenMP threads sleep while the batch runs, and stay asleep
  // for NM_SECONDS_TO_SETTLE more, by when the work's threads must have stopped spinning.
  void (*wake)(void *context);
  // Of a load: its threads take work as they come free, and this many of them share a core with another worker of ours.
  bool is_balanced;
  int feeders;
} nm_batch;

// The widest kernel of one call.
typedef struct nm_launch_info {
  int kernels; // in the whole call; the rest is unset where this is 0
  int grid[3], block[3];
  int registers, shared_bytes;
} nm_launch_info;

typedef struct nm_watch nm_watch;

// Every function returns once its work has finished on the device.
typedef struct nm_backend {
  // Returns how many devices it wrote, at most NM_MAX_DEVICES, or -1 where there is none. threads 0: one per core.
  int (*list)(int threads, nm_device_info *devices, nm_error *error);
  // The CPU's: the same, with one device for each NUMA node that has allowed cores of its own.
  int (*list_parts)(nm_device_info *devices, nm_error *error);
  // Makes a listed device the current one, for the functions below.
  int (*open)(const nm_device_info *info, nm_device *device, nm_error *error);
  void (*close)(nm_device *device);

  // Page-aligned on the CPU, 256-byte aligned on the GPU. NULL on failure.
  void *(*allocate)(const nm_device *device, size_t bytes, nm_place place, nm_error *error);
  void (*release)(void *memory, size_t bytes, nm_place place);
  // Either side may be host memory.
  int (*copy)(const nm_device *device, void *to, const void *from, size_t bytes, nm_error *error);
  int (*fill)(const nm_device *device, uint32_t *to, uint32_t word, size_t words, nm_error *error);

  // Runs the batch, recording it first if it is replayed, and gives the seconds that all its calls took.
  int (*run)(const nm_device *device, nm_batch *batch, double *seconds, nm_error *error);
  // Whether the device was held back, by heat, a hardware fault or a quota, since the last time this was asked.
  bool (*throttled)(const nm_device *device);
  // Whether something else used the GPU or the cores during the batch that has just run, which took `seconds`.
  bool (*disturbed)(const nm_device *device, const nm_batch *batch, double seconds);

  // The rest is NULL for a backend that works in host memory.
  void (*forget)(nm_batch *batch); // frees the recording
  int (*inspect)(const nm_device *device, const nm_batch *batch, nm_launch_info *info, nm_error *error);
  int (*pin)(void *host, size_t bytes, nm_error *error);
  void (*unpin)(void *host);
  nm_watch *(*watch)(const nm_device_info *info); // starts reading its sensors, open or not; NULL on failure
  nm_telemetry (*collect)(nm_watch *watch);       // all since the last time
  void (*unwatch)(nm_watch *watch);
} nm_backend;

extern const char *const nm_backend_names[NM_BACKEND_COUNT];

// NULL for a backend that this build lacks.
const nm_backend *nm_backend_get(nm_backend_id id);

// The sum of the last-level caches that the device uses; 256 MiB where they are unknown.
int64_t nm_device_cache_bytes(const nm_device_info *device);

// Whether a GPU reaches its host by PCIe.
static inline bool nm_gpu_has_pcie(const nm_device_info *gpu) {
  return !gpu->gpu.board.has_c2c && !gpu->gpu.shares_host_memory;
}

// For backends: makes each call of the batch, in order.
int nm_batch_issue(const nm_batch *batch, nm_error *error);

// Monotonic wall-clock seconds.
double nm_now(void);

#ifdef __cplusplus
}
#endif

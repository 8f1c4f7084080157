// Whether other processes compute on a GPU. In a container NVML may give the host's process ids, so they are counted
// rather than matched.
#include "backends/cuda/nvml_library.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Making a CUDA context takes longer, so no process comes and goes unseen.
static const double SECONDS_BETWEEN_COUNTS = 0.05;

// Empty if there is no such process.
static void read_name(unsigned pid, char *name, int room) {
  char path[32];
  snprintf(path, sizeof path, "/proc/%u/comm", pid);
  FILE *file = fopen(path, "r");
  if (!file || !fgets(name, room, file))
    *name = '\0';
  if (file)
    fclose(file);
}

// Of two processes, whether one is this one and the other is another program.
static bool has_stranger(const nm_nvml_process both[2]) {
  const unsigned own = (unsigned)getpid();
  char names[2][32];
  for (int p = 0; p < 2; p++)
    read_name(both[p].pid, names[p], sizeof names[p]);
  return (both[0].pid == own || both[1].pid == own) && strcmp(names[0], names[1]) != 0;
}

static bool has_other_process(const nm_device_info *info) {
  enum { ROOM = 16 };
  nm_nvml_process processes[2 * ROOM] = {0}; // with room to spare, should a driver write longer entries
  unsigned count = ROOM;
  nm_nvml_gpu gpu;
  if (nm_nvml_look_up(info, &gpu) != NM_NVML_SUCCESS)
    return false;
  const nm_nvml_status status = NM_NVML_STATUS(nvmlDeviceGetComputeRunningProcesses_v3, gpu, &count, processes);
  if (status != NM_NVML_SUCCESS)
    return status == NM_NVML_INSUFFICIENT_SIZE;
  return count == 2 && info->gpu.is_peer_of_task ? has_stranger(processes) : count > 1;
}

bool nm_nvml_is_shared(const nm_device *device) {
  static struct {
    double counted_at;
    bool is_shared;
  } gpus[NM_MAX_DEVICES];
  __typeof__(*gpus) *gpu = &gpus[device->info.index];
  if (nm_now() - gpu->counted_at >= SECONDS_BETWEEN_COUNTS) {
    gpu->is_shared = has_other_process(&device->info);
    gpu->counted_at = nm_now();
  }
  return gpu->is_shared;
}

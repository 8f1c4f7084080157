#include "driver/planning/hardware.h"

#include "backends/openmp/quotas.h"
#include "driver/measuring/worker.h"

typedef struct finding {
  enum { FOUND, ABSENT, UNUSABLE, HUNG } kind;
  nm_device_info device;
  nm_error cause;
} finding;

typedef struct probe {
  const nm_request *request;
  nm_backend_id backend;
} probe;

static void probe_in_worker(nm_worker *worker, void *context) {
  const probe *asked = context;
  const nm_backend *backend = nm_backend_get(asked->backend);
  const int wanted = asked->backend == NM_CUDA ? asked->request->device : NM_ALL_DEVICES;
  nm_device_info devices[NM_MAX_DEVICES];
  finding found = {.kind = ABSENT, .cause = {"this nestmark was built without the CUDA Toolkit"}};
  int count = backend ? backend->list(asked->request->threads, devices, &found.cause) : -1;
  if (count >= 0 && wanted >= count)
    count = nm_fail(&found.cause, "there is no GPU %d: CUDA sees %d", wanted, count);
  if (count < 0)
    nm_worker_send(worker, &found, sizeof found);
  for (int index = 0; index < count; index++) {
    if (wanted == NM_OWN_DEVICES ? !nm_task_owns(asked->request->task, index, count) : wanted >= 0 && wanted != index)
      continue;
    nm_device device;
    found.kind = backend->open(&devices[index], &device, &found.cause) == 0 ? FOUND : UNUSABLE;
    found.device = device.info;
    found.device.gpu.is_peer_of_task = asked->request->task.count > 1 && count > 1;
    nm_worker_send(worker, &found, sizeof found);
    if (found.kind == FOUND)
      backend->close(&device);
  }
}

static void list_parts_in_worker(nm_worker *worker, void *context) {
  (void)context;
  nm_device_info parts[NM_MAX_DEVICES];
  finding found = {.kind = UNUSABLE};
  const int count = nm_backend_get(NM_OPENMP)->list_parts(parts, &found.cause);
  if (count < 0)
    nm_worker_send(worker, &found, sizeof found);
  for (int p = 0; p < count; p++)
    nm_worker_send(worker, &(finding){FOUND, .device = parts[p]}, sizeof found);
}

// Returns how many devices are usable. `problem` gets what is wrong with any other.
static int probe_backend(const nm_request *request, nm_backend_id backend, nm_worker_job *search,
                         nm_device_info *devices, finding *problem) {
  probe asked = {request, backend};
  nm_worker worker;
  int count = 0;
  *problem = (finding){.kind = UNUSABLE};
  if (nm_worker_start(&worker, search, &asked, request->timeout, &problem->cause) != 0)
    return 0;
  problem->kind = FOUND;
  finding found;
  nm_error cause;
  nm_worker_event event;
  while ((event = nm_worker_wait(&worker, &found, sizeof found, &cause)) < NM_WORKER_FINISHED)
    if (event == NM_WORKER_MESSAGE && found.kind == FOUND)
      devices[count++] = found.device;
    else if (event == NM_WORKER_MESSAGE)
      *problem = found;
  if (event != NM_WORKER_FINISHED)
    *problem = (finding){.kind = event == NM_WORKER_HUNG ? HUNG : UNUSABLE, .cause = cause};
  nm_worker_stop(&worker);
  return count;
}

int nm_hardware_probe(const nm_request *request, nm_hardware *hardware, nm_error *error) {
  *hardware = (nm_hardware){0};
  finding problem;
  if (probe_backend(request, NM_OPENMP, probe_in_worker, &hardware->cpu, &problem) != 1)
    return nm_fail(error, "cannot use the CPU: %s", problem.cause.text);
  if (request->windows) {
    hardware->pci_gpus = nm_pci_gpu_count("");
    hardware->address = nm_machine_address("");
    hardware->part_count = probe_backend(request, NM_OPENMP, list_parts_in_worker, hardware->part, &problem);
    if (hardware->part_count == 0)
      return nm_fail(error, "cannot find the NUMA nodes: %s", problem.cause.text);
  }
  if (!request->backends[NM_CUDA])
    return 0;
  hardware->gpu_count = probe_backend(request, NM_CUDA, probe_in_worker, hardware->gpu, &problem);
  if (problem.kind == FOUND)
    return 0;
  hardware->no_gpu = problem.cause;
  hardware->gpu_failed = problem.kind != ABSENT;
  hardware->gpu_hung = problem.kind == HUNG;
  return request->insists_on_gpu ? nm_fail(error, "cannot use the GPU: %s", problem.cause.text) : 0;
}

bool nm_task_is_idle(const nm_request *request, const nm_hardware *hardware, nm_error *note) {
  if (request->task.rank == 0 || hardware->gpu_count > 0)
    return false;
  nm_fail(note, "task %d of this node has no GPU to measure, and task 0 measures the CPU%s%s", request->task.rank,
          *hardware->no_gpu.text ? ": " : "", hardware->no_gpu.text);
  return true;
}

const nm_device_info *nm_hardware_near(const nm_hardware *hardware, const nm_device_info *gpu) {
  for (int p = 0; p < hardware->part_count; p++)
    if (hardware->part[p].cpu.part.numa_node == gpu->gpu.numa_node)
      return &hardware->part[p];
  return NULL;
}

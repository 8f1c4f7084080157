#include "driver/records/build_info.h"
#include "driver/records/lines.h"
#include "driver/support/memory.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

json_t *nm_json_text(const char *text) {
  nm_pool pool = {0};
  json_t *string = json_string(nm_text_printable(&pool, text));
  nm_pool_free(&pool);
  return string;
}

json_t *nm_json_device_id(const nm_device_info *device, bool anonymize) {
  return anonymize && device->backend == NM_CUDA ? json_sprintf("gpu%d", device->index) : nm_json_text(device->id);
}

static json_t *text_if_any(const char *text) {
  return text && *text ? nm_json_text(text) : NULL;
}

static const char *first_variable(const char *const *names) {
  for (; *names; names++) {
    const char *value = getenv(*names);
    if (value && *value)
      return value;
  }
  return NULL;
}

// Flags that name a path, such as -I/home/me/include, are left out of an anonymous record.
static json_t *flags_json(const char *flags, bool anonymize) {
  char *words = nm_format("%s", flags), *kept = nm_allocate(strlen(flags) + 2, 1), *end = kept, *rest = NULL;
  for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
    if (!anonymize || !strchr(word, '/'))
      end = stpcpy(end == kept ? end : stpcpy(end, " "), word);
  json_t *text = nm_json_text(kept);
  free(words);
  free(kept);
  return text;
}

static json_t *build_json(bool anonymize) {
  return json_pack("{ss so ss so ss}", "c_compiler", nm_build.c_compiler, "c_flags",
                   flags_json(nm_build.c_flags, anonymize), "cuda_compiler", nm_build.cuda_compiler, "cuda_flags",
                   flags_json(nm_build.cuda_flags, anonymize), "cuda_architectures", nm_build.cuda_architectures);
}

static json_t *caches_json(const nm_device_info *device) {
  json_t *caches = json_array();
  for (int level = 0; level < NM_CACHE_LEVELS; level++)
    if (device->cache[level].bytes)
      json_array_append_new(caches,
                            json_pack("{si sI si}", "level", level + 1, "bytes", (json_int_t)device->cache[level].bytes,
                                      "count", device->cache[level].count));
  return caches;
}

static json_t *cpu_json(const nm_device_info *cpu, const char *isa) {
  return json_pack("{so ss si si si si sI sb so}", "model", nm_json_text(cpu->model), "isa", isa, "cores_installed",
                   cpu->cpu.cores_installed, "cores_allowed", cpu->cpu.cores_allowed, "threads", cpu->units,
                   "numa_nodes", cpu->cpu.numa_nodes, "memory_bytes", (json_int_t)cpu->memory_bytes, "synthetic",
                   cpu->cpu.synthetic, "caches", caches_json(cpu));
}

static json_t *cuda_version_json(int version) {
  return json_sprintf("%d.%d", version / 1000, version % 1000 / 10);
}

static json_t *number_if_any(int number) {
  return number ? json_integer(number) : NULL;
}

static void add_board(json_t *gpu, const nm_board *board, bool anonymize) {
  nm_json_set(gpu, "serial", anonymize ? NULL : text_if_any(board->serial));
  nm_json_set(gpu, "vbios", text_if_any(board->vbios));
  nm_json_set(gpu, "power_limit_w", number_if_any(board->power_limit_w));
  nm_json_set(gpu, "max_sm_mhz", number_if_any(board->max_sm_mhz));
  nm_json_set(gpu, "max_pcie_width", number_if_any(board->max_pcie_width));
  nm_json_set(gpu, "max_pcie_generation", number_if_any(board->max_pcie_generation));
  nm_json_set(gpu, "ecc", board->ecc == NM_ECC_UNKNOWN ? NULL : json_boolean(board->ecc == NM_ECC_ON));
}

static json_t *true_if(bool holds) {
  return holds ? json_true() : NULL;
}

static void add_connections(json_t *entry, const nm_device_info *gpu) {
  nm_json_set(entry, "has_pcie", json_boolean(nm_gpu_has_pcie(gpu)));
  nm_json_set(entry, "card_pcie_width", number_if_any(gpu->gpu.card_pcie_width));
  nm_json_set(entry, "shares_host_memory", true_if(gpu->gpu.shares_host_memory));
  nm_json_set(entry, "peer_through_iommu", true_if(gpu->gpu.peer_through_iommu));
}

static json_t *gpus_json(const nm_hardware *hardware, bool anonymize) {
  json_t *gpus = json_array();
  NM_EACH (const nm_device_info, gpu, hardware->gpu, hardware->gpu_count) {
    json_t *entry = json_pack("{si so so so si sI so so so so* so* sb}", "index", gpu->index, "id",
                              nm_json_device_id(gpu, anonymize), "model", nm_json_text(gpu->model), "capability",
                              json_sprintf("%d.%d", gpu->gpu.capability / 10, gpu->gpu.capability % 10),
                              "multiprocessors", gpu->units, "memory_bytes", (json_int_t)gpu->memory_bytes, "caches",
                              caches_json(gpu), "cuda_driver", cuda_version_json(gpu->gpu.cuda_driver), "cuda_runtime",
                              cuda_version_json(gpu->gpu.cuda_runtime), "driver", text_if_any(gpu->gpu.driver), "pci",
                              anonymize ? NULL : text_if_any(gpu->gpu.pci), "has_peer", gpu->gpu.peer >= 0);
    add_board(entry, &gpu->gpu.board, anonymize);
    add_connections(entry, gpu);
    if (hardware->part_count && gpu->gpu.numa_node >= 0)
      nm_json_set(entry, "has_near_cores", json_boolean(nm_hardware_near(hardware, gpu)));
    json_array_append_new(gpus, entry);
  }
  return gpus;
}

static json_t *acceptance_json(const nm_plan *plan, json_t *limits) {
  const nm_hardware *hardware = plan->hardware;
  return json_pack("{sf si si sb so* so* sO*}", "load_s", plan->request->load_seconds, "windows",
                   plan->request->windows, "pci_gpus", hardware->pci_gpus, "gpu_search_hung", hardware->gpu_hung,
                   "machine", hardware->address ? json_sprintf("%012llx", (long long)hardware->address) : NULL,
                   "barred_nodes", number_if_any(hardware->cpu.cpu.barred_nodes), "limits", limits);
}

json_t *nm_run_line(const nm_plan *plan, const nm_provenance *provenance, const char *id) {
  static const char *const node_names[] = {"SLURMD_NODENAME", NULL};
  static const char *const job_ids[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", NULL};
  const nm_request *request = plan->request;
  const bool anonymize = provenance->anonymize;
  struct utsname system = {0};
  uname(&system);
  const char *node = first_variable(node_names);
  char started[32];
  const time_t now = time(NULL);
  strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
  json_t *command = json_array();
  for (int i = 0; i < provenance->command_length; i++)
    json_array_append_new(command, nm_json_text(provenance->command[i]));

  json_t *line = json_pack("{ss si ss}", "type", "run", "format", NM_NEWEST_FORMAT, "id", id);
  nm_json_set(line, "host", nm_json_text(anonymize ? "anonymous" : node ? node : system.nodename));
  nm_json_set(line, "started", json_string(started));
  nm_json_set(line, "version", json_string(nm_build.version));
  nm_json_set(line, "commit", json_string(nm_build.commit));
  nm_json_set(line, "build", build_json(anonymize));
  nm_json_set(line, "command", command);
  nm_json_set(line, "profile", json_string(nm_profile_names[request->profile]));
  nm_json_set(line, "seed", json_integer((json_int_t)request->seed));
  nm_json_set(line, "turn", request->is_turn ? json_true() : NULL);
  nm_json_set(line, "inject", request->fault == NM_NO_FAULT ? NULL : json_string(nm_fault_names[request->fault]));
  nm_json_set(line, "os", json_sprintf("%s %s %s", system.sysname, system.release, system.machine));
  nm_json_set(line, "job_id", anonymize ? NULL : text_if_any(first_variable(job_ids)));
  if (request->task.count > 1)
    nm_json_set(line, "task", json_pack("{si si}", "rank", request->task.rank, "count", request->task.count));
  nm_json_set(line, "acceptance", request->windows ? acceptance_json(plan, provenance->limits) : NULL);
  nm_json_set(line, "cpu", cpu_json(&plan->hardware->cpu, provenance->isa));
  nm_json_set(line, "gpus", gpus_json(plan->hardware, anonymize));
  nm_json_set(line, "no_gpu", text_if_any(plan->hardware->no_gpu.text));
  nm_json_set(line, "planned_rows", json_integer(plan->row_count));
  return line;
}

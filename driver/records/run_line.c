#include "driver/records/lines.h"
#include "driver/support/memory.h"

json_t *nm_json_device_id(const nm_device_info *device, bool anonymize) {
  return anonymize && device->backend == NM_CUDA ? json_sprintf("gpu%d", device->index) : nm_json_text(device->id);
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
  nm_json_set(gpu, "serial", anonymize ? NULL : nm_json_text_if_any(board->serial));
  nm_json_set(gpu, "vbios", nm_json_text_if_any(board->vbios));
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
    json_t *entry =
        json_pack("{si so so so si sI so so so so* so* sb}", "index", gpu->index, "id",
                  nm_json_device_id(gpu, anonymize), "model", nm_json_text(gpu->model), "capability",
                  json_sprintf("%d.%d", gpu->gpu.capability / 10, gpu->gpu.capability % 10), "multiprocessors",
                  gpu->units, "memory_bytes", (json_int_t)gpu->memory_bytes, "caches", caches_json(gpu), "cuda_driver",
                  cuda_version_json(gpu->gpu.cuda_driver), "cuda_runtime", cuda_version_json(gpu->gpu.cuda_runtime),
                  "driver", nm_json_text_if_any(gpu->gpu.driver), "pci",
                  anonymize ? NULL : nm_json_text_if_any(gpu->gpu.pci), "has_peer", gpu->gpu.peer >= 0);
    add_board(entry, &gpu->gpu.board, anonymize);
    add_connections(entry, gpu);
    nm_json_set(entry, "memory_bus_bits", number_if_any(gpu->gpu.memory_bus_bits));
    nm_json_set(entry, "max_memory_mhz", number_if_any(gpu->gpu.max_memory_mhz));
    if (hardware->part_count && gpu->gpu.numa_node >= 0)
      nm_json_set(entry, "has_near_cores", json_boolean(nm_hardware_near(hardware, gpu)));
    json_array_append_new(gpus, entry);
  }
  return gpus;
}

static json_t *acceptance_json(const nm_plan *plan, json_t *limits) {
  const nm_hardware *hardware = plan->hardware;
  return json_pack("{sf si si sb so* so* sO* so*}", "load_s", plan->request->load_seconds, "windows",
                   plan->request->windows, "pci_gpus", hardware->pci_gpus, "gpu_search_hung", hardware->gpu_hung,
                   "machine", hardware->address ? json_sprintf("%012llx", (long long)hardware->address) : NULL,
                   "barred_nodes", number_if_any(hardware->cpu.cpu.barred_nodes), "limits", limits, "quick",
                   true_if(plan->request->is_quick_check));
}

static json_t *system_json(void) {
  nm_host_identity identity;
  nm_host_read_identity("", &identity);
  return json_pack("{so* so* so* so*}", "product", nm_json_text_if_any(identity.product), "serial",
                   nm_json_text_if_any(identity.serial), "bios", nm_json_text_if_any(identity.bios), "microcode",
                   nm_json_text_if_any(identity.microcode));
}

json_t *nm_run_line(const nm_plan *plan, const nm_provenance *provenance) {
  const nm_request *request = plan->request;
  const bool anonymize = provenance->anonymize;
  json_t *line = nm_run_line_start(provenance->command, provenance->command_length, anonymize);
  nm_json_set(line, "profile", json_string(nm_profile_names[request->profile]));
  nm_json_set(line, "seed", json_integer((json_int_t)request->seed));
  nm_json_set(line, "turn", request->is_turn ? json_true() : NULL);
  nm_json_set(line, "inject", request->fault == NM_NO_FAULT ? NULL : json_string(nm_fault_names[request->fault]));
  if (request->task.count > 1)
    nm_json_set(line, "task", json_pack("{si si}", "rank", request->task.rank, "count", request->task.count));
  nm_json_set(line, "acceptance", request->windows ? acceptance_json(plan, provenance->limits) : NULL);
  nm_json_set(line, "system", request->windows ? system_json() : NULL);
  nm_json_set(line, "cpu", cpu_json(&plan->hardware->cpu, provenance->isa));
  nm_json_set(line, "gpus", gpus_json(plan->hardware, anonymize));
  nm_json_set(line, "no_gpu", nm_json_text_if_any(plan->hardware->no_gpu.text));
  nm_json_set(line, "planned_rows", json_integer(plan->row_count));
  return line;
}

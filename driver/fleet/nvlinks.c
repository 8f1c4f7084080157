// A GPU's NVLinks: their errors, and their states beside those of its node and of its like.
#include "driver/fleet/judging.h"
#include "driver/fleet/waivers.h"

typedef struct linked_gpu {
  nm_attempt *attempt;
  const nm_component *gpu;
} linked_gpu;

static double count_active(const nm_component *gpu) {
  return fmax(0, gpu->overall.value[NM_NVLINKS] - gpu->overall.value[NM_NVLINKS_DOWN]);
}

// A card without its bridge has all its links down, and so has every other in the node.
static bool has_failed_link(const nm_attempt *attempt, const nm_component *gpu) {
  bool is_in_use = false;
  NM_EACH (const nm_component, part, attempt->components, attempt->component_count)
    is_in_use |= count_active(part) > 0;
  return is_in_use && gpu->overall.value[NM_NVLINKS_DOWN] > 0;
}

void nm_judge_nvlinks(nm_fleet *fleet, nm_attempt *attempt, const nm_component *gpu) {
  const double *value = gpu->overall.value;
  nm_findings *findings = &attempt->findings;
  if (has_failed_link(attempt, gpu))
    nm_find_waivable(
        fleet, findings, NM_GRADE_HARDWARE, gpu, NM_WAIVE_NVLINK_DOWN,
        nm_pool_format(&fleet->pool, "%.0f of its %.0f NVLinks are down", value[NM_NVLINKS_DOWN], value[NM_NVLINKS]));
  else if (value[NM_NVLINKS_DOWN] > 0 && nm_count_gpus(attempt) > 1)
    nm_find(fleet, findings, NM_GRADE_WARN, gpu, "all its %.0f NVLinks are down, as are those of the other GPUs",
            value[NM_NVLINKS]);
  if (value[NM_NVLINK_RECOVERIES] > 0)
    nm_find(fleet, findings, NM_GRADE_HARDWARE, gpu, "times that an NVLink had to recover during the test: %.0f",
            value[NM_NVLINK_RECOVERIES]);
  if (value[NM_NVLINK_ERRORS] > 0)
    nm_find(fleet, findings, NM_GRADE_WARN, gpu, "NVLink errors during the test: %.0f", value[NM_NVLINK_ERRORS]);
}

static void compare_links(nm_fleet *fleet, const nm_group *gpus) {
  double *counts = nm_allocate(gpus->count, sizeof *counts);
  for (int g = 0; g < gpus->count; g++)
    counts[g] = count_active(((const linked_gpu *)gpus->item[g])->gpu);
  const double usual = nm_estimate_median(counts, gpus->count).median;
  for (int g = 0; g < gpus->count; g++) {
    const linked_gpu *of = gpus->item[g];
    if (count_active(of->gpu) < usual && !has_failed_link(of->attempt, of->gpu))
      nm_find_waivable(fleet, &of->attempt->findings, NM_GRADE_HARDWARE, of->gpu, NM_WAIVE_NVLINK_DOWN,
                       nm_pool_format(&fleet->pool, "it has %.0f active NVLinks, where the median of %d like it is %g",
                                      count_active(of->gpu), gpus->count, usual));
  }
  free(counts);
}

// Only its like can show that a GPU lacks a link which NVML does not list, or that a whole node has lost all of them.
void nm_judge_nvlink_differences(nm_fleet *fleet) {
  nm_groups models = {0};
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count) {
    nm_attempt *attempt = nm_latest(node);
    linked_gpu *next = nm_pool_allocate(&fleet->pool, attempt->component_count, sizeof *next);
    NM_EACH (const nm_component, part, attempt->components, attempt->component_count)
      if (part->is_gpu && nm_has_link_readings(part->record) && !isnan(part->overall.value[NM_SM_MHZ])) {
        *next = (linked_gpu){attempt, part};
        nm_groups_add(&models, next++, "%s", part->model);
      }
  }
  for (int m = 0; m < models.count; m++)
    compare_links(fleet, &models.group[m]);
  nm_groups_free(&models);
}

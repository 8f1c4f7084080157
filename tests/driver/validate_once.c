// Validates each of our GPU variants of the benchmarks that match a pattern, once and with no timing, which under
// compute-sanitizer would take minutes. Usage: validate_once PATTERN [SIZE]
#include "driver/measuring/trial.h"
#include "driver/support/names.h"

#include <stdio.h>

static nm_error failure;
static int validated;

static int open_first(nm_backend_id id, nm_device *device) {
  static nm_device_info devices[NM_MAX_DEVICES];
  const nm_backend *backend = nm_backend_get(id);
  return backend && backend->list(1, devices, &failure) > 0 ? backend->open(devices, device, &failure) : -1;
}

static bool is_wanted(const char *pattern, const nm_benchmark *benchmark, const nm_variant *variant,
                      const nm_device_info *gpu) {
  return variant->role != NM_PEER && !variant->open_library &&
         nm_pattern_matches(pattern, benchmark->name, variant->name) &&
         !(variant->unavailable && variant->unavailable(gpu));
}

static bool has_wanted(const char *pattern, const nm_benchmark *benchmark, const nm_device_info *gpu) {
  for (const nm_variant *variant = benchmark->variants[NM_CUDA]; variant && variant->name; variant++)
    if (is_wanted(pattern, benchmark, variant, gpu))
      return true;
  return false;
}

static int validate_variants(const char *pattern, const nm_case *of, nm_placement *placement) {
  const nm_device_info *gpu = &placement->device->info;
  int status = 0;
  for (const nm_variant *variant = of->benchmark->variants[NM_CUDA]; variant->name && status == 0; variant++) {
    if (!is_wanted(pattern, of->benchmark, variant, gpu))
      continue;
    nm_trial trial;
    status = nm_trial_create(&trial, &(nm_row){of, gpu, .variant = variant}, placement);
    if (status == 0)
      status = nm_trial_validate(&trial, &(nm_injection){.fault = NM_NO_FAULT});
    nm_fail(&failure, "%s/%s: %s", of->benchmark->name, variant->name, trial.outcome.reason.text);
    nm_trial_free(&trial);
    validated++;
  }
  return status;
}

static int validate_benchmark(const char *pattern, const nm_case *of, const nm_device *host, const nm_device *gpu) {
  static nm_workload workload;
  static nm_placement placement;
  const bool failed = nm_workload_create(&workload, of, 0, 1, host, &failure) != 0 ||
                      nm_placement_create(&placement, &workload, gpu, &failure) != 0 ||
                      validate_variants(pattern, of, &placement) != 0;
  nm_placement_free(&placement);
  nm_workload_free(&workload);
  return failed ? -1 : 0;
}

int main(int argc, char **argv) {
  static nm_registry registry;
  nm_device host, gpu;
  nm_registry_load(0, &registry);
  int status = argc < 2 || open_first(NM_OPENMP, &host) != 0 || open_first(NM_CUDA, &gpu) != 0;
  for (int b = 0; b < registry.count && status == 0; b++) {
    nm_case of = {.benchmark = registry.benchmark[b]};
    nm_size size;
    if (!has_wanted(argv[1], of.benchmark, &gpu.info))
      continue;
    status = nm_size_parse(argc > 2 ? argv[2] : of.benchmark->sizes.quick, &size, &failure);
    if (status == 0) {
      nm_size_apply(&size, of.benchmark, of.extent);
      status = validate_benchmark(argv[1], &of, &host, &gpu);
    }
  }
  if (status == 0)
    printf("%d variants validated\n", validated);
  else
    puts(failure.text);
  return status != 0 || validated == 0;
}

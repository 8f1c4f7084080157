#include "driver/commands/judging.h"

#include "backends/host.h"
#include "backends/openmp/isa.h"
#include "driver/fleet/quantity.h"
#include "driver/fleet/waivers.h"
#include "driver/planning/request.h"

int nm_load_all_benchmarks(nm_registry *registry, nm_error *error) {
  const int isa = nm_isa_choose(error);
  if (isa >= 0) {
    nm_registry_load(isa, registry);
    nm_registry_add_stress(isa, registry);
  }
  return isa;
}

// The count stays as it is where the option is absent.
static int parse_count(const char *name, const char *given, int least, int most, int *count, nm_error *error) {
  int64_t parsed = *count;
  const int status = given ? nm_integer_parse(name, given, least, most, &parsed, error) : 0;
  *count = (int)parsed;
  return status;
}

int nm_parse_expectations(const nm_arguments *arguments, nm_criteria *criteria, nm_error *error) {
  const char *memory = nm_argument(arguments, NM_OPTION_MEMORY, NULL);
  criteria->gpus_per_node = -1;
  if (parse_count("--gpus-per-node", nm_argument(arguments, NM_OPTION_GPUS, NULL), 0, NM_MAX_DEVICES,
                  &criteria->gpus_per_node, error) != 0 ||
      parse_count("--expect-cores", nm_argument(arguments, NM_OPTION_CORES, NULL), 1, NM_MAX_THREADS, &criteria->cores,
                  error) != 0 ||
      parse_count("--expect-ports", nm_argument(arguments, NM_OPTION_PORTS, NULL), 0, NM_MAX_PORTS, &criteria->ports,
                  error) != 0 ||
      (memory && nm_memory_size_parse("--expect-memory", memory, &criteria->memory_bytes, error) != 0))
    return -1;
  int status = 0;
  criteria->waived = arguments->option[NM_OPTION_WAIVE].item;
  criteria->waived_count = arguments->option[NM_OPTION_WAIVE].count;
  for (int w = 0; w < criteria->waived_count && status == 0; w++)
    status = nm_waiver_check(criteria->waived[w], error);
  return status;
}

int nm_parse_criteria(const nm_arguments *arguments, const nm_registry *registry, nm_limits *limits,
                      nm_criteria *criteria, nm_error *error) {
  const char *path = nm_argument(arguments, NM_OPTION_LIMITS, NULL);
  if (arguments->option[NM_OPTION_LIMITS].count > 1)
    return nm_fail(error, "--limits takes one file; several can be joined with cat");
  if (nm_parse_expectations(arguments, criteria, error) != 0)
    return -1;
  criteria->limits = path ? limits : NULL;
  return path ? nm_limits_read(path, registry, limits, error) : 0;
}

int nm_read_evidence(const nm_arguments *arguments, nm_record_set *set, nm_error *error) {
  if (nm_records_read(arguments->operands.item, arguments->operands.count, set, error) != 0)
    return -1;
  NM_EACH (const nm_record, record, set->records, set->count)
    if (*nm_record_lookup(record, "inject"))
      return nm_fail(error, "%s was made with --inject, so it says nothing of the hardware: remove it", record->path);
  return 0;
}

// What sets a node or a GPU apart from most of its model.
#include "driver/fleet/judging.h"
#include "driver/reports/numbers.h"

// The memory that Linux reports varies a little between like machines.
static const double MEMORY_TOLERANCE = 0.01;

typedef struct trait {
  const char *label, *fact; // no fact: the GPUs that were tested
  bool is_bytes;
} trait;

static const trait node_traits[] = {
    {"the memory", "cpu.memory_bytes", true},
    {.label = "the number of cores", "cpu.cores_installed"},
    {.label = "the number of NUMA nodes", "cpu.numa_nodes"},
    {.label = "the set of GPUs"},
    {.label = "the BIOS", "system.bios"},
    {.label = "the microcode", "system.microcode"},
    {.label = "the kernel", "os"},
    {.label = "the build of nestmark", "commit"},
    {.label = "the length of the load in seconds", "acceptance.load_s"},
};

static const trait gpu_traits[] = {
    {"the memory", "memory_bytes", true},
    {.label = "the driver", "driver"},
    {.label = "the VBIOS", "vbios"},
    {.label = "the power limit in watts", "power_limit_w"},
    {.label = "ECC", "ecc"},
    {.label = "the number of multiprocessors", "multiprocessors"},
    {.label = "the widest PCIe link", "max_pcie_width"},
    {.label = "access to a peer", "has_peer"},
};

typedef struct holder {
  nm_attempt *attempt;
  const nm_component *gpu; // NULL: the node
} holder;

static const char *list_gpus(nm_pool *pool, const nm_attempt *attempt) {
  const char *model = NULL;
  NM_EACH (const nm_component, part, attempt->components, attempt->component_count)
    if (part->is_gpu)
      model = !model || nm_text_equal(model, part->model) ? part->model : "mixed models";
  return model ? nm_pool_format(pool, "%d × %s", nm_count_gpus(attempt), model) : "none";
}

static const char *value_of(nm_pool *pool, const holder *of, const trait *asked) {
  if (!asked->fact)
    return list_gpus(pool, of->attempt);
  return of->gpu ? nm_component_fact(of->gpu, asked->fact)
                 : nm_record_lookup(of->attempt->records[0], "%s", asked->fact);
}

// Amounts that are close to the median all take its value.
static void settle_amounts(nm_pool *pool, const char **values, int count) {
  double *amounts = nm_pool_allocate(pool, count, sizeof *amounts);
  for (int h = 0; h < count; h++)
    amounts[h] = strtod(values[h], NULL);
  const double median = nm_estimate_median(amounts, count).median;
  for (int h = 0; h < count; h++)
    if (*values[h])
      values[h] = nm_show_bytes(pool, fabs(amounts[h] - median) <= MEMORY_TOLERANCE * median ? median : amounts[h]);
}

static void compare_trait(nm_fleet *fleet, const nm_group *holders, const trait *asked) {
  nm_pool scratch = {0};
  const char **values = nm_pool_allocate(&scratch, holders->count, sizeof *values);
  for (int h = 0; h < holders->count; h++)
    values[h] = value_of(&scratch, holders->item[h], asked);
  if (asked->is_bytes)
    settle_amounts(&scratch, values, holders->count);
  nm_groups by_value = {0};
  for (int h = 0; h < holders->count; h++)
    if (*values[h])
      nm_groups_add(&by_value, values[h], "%s", values[h]);
  const nm_group *usual = by_value.group;
  for (int g = 1; g < by_value.count; g++)
    usual = by_value.group[g].count > usual->count ? &by_value.group[g] : usual;
  for (int h = 0; h < holders->count && by_value.count > 1; h++) {
    const holder *of = holders->item[h];
    if (*values[h] && !nm_text_equal(values[h], usual->item[0]))
      nm_find(fleet, &of->attempt->findings, NM_GRADE_WARN, of->gpu, "%s is %s, where %d of %d like it have %s",
              asked->label, values[h], usual->count, holders->count, (const char *)usual->item[0]);
  }
  nm_groups_free(&by_value);
  nm_pool_free(&scratch);
}

static void compare_traits(nm_fleet *fleet, nm_groups *models, const trait *traits, int count) {
  for (int m = 0; m < models->count; m++)
    for (int t = 0; t < count; t++)
      compare_trait(fleet, &models->group[m], &traits[t]);
  nm_groups_free(models);
}

void nm_judge_differences(nm_fleet *fleet) {
  nm_groups nodes = {0}, gpus = {0};
  for (int n = 0; n < fleet->node_count; n++) {
    nm_attempt *attempt = nm_latest(&fleet->nodes[n]);
    if (!attempt->record_count || attempt->records[0]->defect)
      continue;
    holder *next = nm_pool_allocate(&fleet->pool, attempt->component_count + 1, sizeof *next);
    *next = (holder){.attempt = attempt};
    nm_groups_add(&nodes, next++, "%s", nm_record_lookup(attempt->records[0], "cpu.model"));
    NM_EACH (const nm_component, part, attempt->components, attempt->component_count)
      if (part->is_gpu) {
        *next = (holder){attempt, part};
        nm_groups_add(&gpus, next++, "%s", part->model);
      }
  }
  compare_traits(fleet, &nodes, node_traits, NM_LENGTH(node_traits));
  compare_traits(fleet, &gpus, gpu_traits, NM_LENGTH(gpu_traits));
}

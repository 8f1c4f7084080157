#include "driver/reports/provenance.h"

#include "driver/reports/numbers.h"
#include "driver/support/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

const char nm_method_description[] =
    "Every element of every variant's output was compared with a plain reference loop, before timing and again after "
    "it; only rows that passed have figures. A time is the median of samples taken after a warm-up, and ± gives the "
    "farther end of its 95% rank interval, which assumes no distribution. Where runs are pooled, it is the median of "
    "the runs' medians, and the interval comes from their spread (by rank from six runs, by Student's t below). A "
    "ratio is one of medians, with the two relative errors added in quadrature, and a mean of ratios is geometric. A "
    "median without ± had fewer than six samples. GPU times leave out transfers unless a column says otherwise. Rates "
    "count the bytes that the loop must read and write, or its floating-point operations, in powers of ten. A ceiling "
    "is the best rate of several probes on the same device in the same run. For a row's share of it, that probe was "
    "sampled again in turn with the row, if the record has such samples. The arrays of a row marked cached are too "
    "small to defeat the caches, so its rate is not memory bandwidth.";

static bool matches_any(const char *name, const char *const *globs) {
  for (; *globs; globs++)
    if (fnmatch(*globs, name, 0) == 0)
      return true;
  return false;
}

bool nm_fact_is_lasting(const char *name) {
  static const char *const passing[] = {"type", "id", "started", "command", "job_id", "planned_rows", "turn", NULL};
  return !matches_any(name, passing);
}

// Which GPUs a process used is left out, so that the ranks of a node make one machine.
const char *nm_machine_key(nm_pool *pool, const nm_record *record) {
  static const char *const names[] = {"host",
                                      "version",
                                      "commit",
                                      "inject",
                                      "os",
                                      "cpu.model",
                                      "cpu.isa",
                                      "cpu.threads",
                                      "cpu.synthetic",
                                      "cpu.cores_allowed",
                                      "gpus.0.model",
                                      "gpus.0.driver",
                                      "gpus.0.cuda_driver",
                                      "gpus.0.cuda_runtime",
                                      "build.c_compiler",
                                      "build.c_flags",
                                      "build.cuda_compiler",
                                      "build.cuda_flags",
                                      "build.cuda_architectures",
                                      NULL};
  const char *key = "";
  for (const char *const *name = names; *name; name++)
    key = nm_pool_format(pool, "%s%s\t", key, nm_record_lookup(record, "%s", *name));
  return key;
}

const char *nm_short_model(nm_pool *pool, const char *model) {
  static const char *const filler[] = {"NVIDIA", "Intel", "AMD", "CPU", "Processor", "*-Core", "@", "*GHz", NULL};
  const char *name = "";
  char *rest = NULL;
  for (char *word = strtok_r(nm_pool_format(pool, "%s", model), " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
    char *mark = strstr(word, "(R)") ? strstr(word, "(R)") : strstr(word, "(TM)");
    if (mark)
      *mark = '\0';
    if (!matches_any(word, filler))
      name = nm_text_join(pool, name, " ", word);
  }
  return *name ? name : model;
}

static const char *fact(const nm_platform *platform, const char *name) {
  return nm_record_lookup(platform->record, "%s.%s", platform->facts, name);
}

static const char *counted(nm_pool *pool, const nm_platform *platform, const char *name, const char *noun) {
  return nm_text_count(pool, strtol(fact(platform, name), NULL, 10), noun);
}

const char *nm_platform_kind(nm_pool *pool, const nm_platform *platform) {
  if (!platform->is_cpu)
    return nm_pool_format(pool, "%s, %s", platform->model, fact(platform, "multiprocessors"));
  return nm_pool_format(pool, "%s, %ld, %s, %s, %s", platform->model, platform->threads, fact(platform, "isa"),
                        fact(platform, "caches.1.bytes"), fact(platform, "caches.2.bytes"));
}

void nm_run_range_include(nm_run_range *range, const nm_result *result) {
  if (!result || result->run_count == 0)
    return;
  range->fewest = range->fewest ? MIN(range->fewest, result->run_count) : result->run_count;
  range->most = MAX(range->most, result->run_count);
}

const char *nm_show_run_range(nm_pool *pool, nm_run_range range) {
  const char *most = nm_text_count(pool, range.most, "run");
  return range.fewest == range.most ? most : nm_pool_format(pool, "%d to %s", range.fewest, most);
}

const char *nm_platform_title(nm_pool *pool, const nm_platform *platform) {
  const char *threads = platform->is_cpu ? nm_text_count(pool, platform->threads, "thread") : "";
  return nm_pool_format(pool, "%s (%s)", platform->label, nm_text_join(pool, platform->name, ", ", threads));
}

const char *nm_machine_devices(nm_pool *pool, const nm_machine *machine) {
  const char *text = "";
  for (int first = 0, end = 0; first < machine->platform_count; first = end) {
    const nm_platform *platform = &machine->platforms[first];
    while (end < machine->platform_count && nm_text_equal(machine->platforms[end].model, platform->model))
      end++;
    const char *name = platform->name;
    if (platform->is_cpu)
      name = nm_pool_format(pool, "%s (%s)", name, counted(pool, platform, "threads", "thread"));
    else if (end - first > 1)
      name = nm_pool_format(pool, "%d × %s", end - first, name);
    text = nm_text_join(pool, text, " and ", platform->was_measured && platform->is_selected ? name : "");
  }
  return text;
}

const char *nm_machine_marks(nm_pool *pool, const nm_machine *machine) {
  const char *fault = *machine->fault ? nm_pool_format(pool, "[fault injected: %s]", machine->fault) : "";
  const char *marks = nm_text_join(pool, fault, " ", machine->is_incomplete ? "[incomplete]" : "");
  return nm_text_join(pool, marks, " ", machine->is_disturbed ? "[disturbed]" : "");
}

const char *nm_machine_title(nm_pool *pool, const nm_machine *machine) {
  return nm_text_join(pool, machine->label, " ", nm_machine_marks(pool, machine));
}

bool nm_platform_cache(const nm_platform *platform, int index, nm_cache_level *cache) {
  const nm_record *record = platform->record;
  cache->level = nm_record_lookup(record, "%s.caches.%d.level", platform->facts, index);
  cache->bytes = strtod(nm_record_lookup(record, "%s.caches.%d.bytes", platform->facts, index), NULL);
  cache->count = strtod(nm_record_lookup(record, "%s.caches.%d.count", platform->facts, index), NULL);
  return *cache->level;
}

static const char *describe_memory(nm_pool *pool, const nm_platform *platform) {
  const char *text =
      nm_pool_format(pool, "%s of memory", nm_show_bytes(pool, strtod(fact(platform, "memory_bytes"), NULL)));
  nm_cache_level cache;
  for (int i = 0; nm_platform_cache(platform, i, &cache); i++) {
    const char *count = cache.count > 1 ? nm_pool_format(pool, "%.0f × ", cache.count) : "";
    text = nm_pool_format(pool, "%s, L%s %s%s", text, cache.level, count, nm_show_bytes(pool, cache.bytes));
  }
  return text;
}

static const char *describe_platform(nm_pool *pool, const nm_platform *platform) {
  const char *memory = describe_memory(pool, platform);
  if (platform->is_cpu)
    return nm_pool_format(pool, "%s: %s, %s%s %s of %s, %s code, %s, %s.%s", platform->label, platform->model,
                          nm_text_count(pool, platform->threads, "thread"),
                          nm_text_equal(platform->id, "cpu") ? " on" : ", in a host with",
                          fact(platform, "cores_allowed"), counted(pool, platform, "cores_installed", "core"),
                          fact(platform, "isa"), counted(pool, platform, "numa_nodes", "NUMA node"), memory,
                          nm_text_equal(fact(platform, "synthetic"), "true")
                              ? " That topology is synthetic: it is not this machine's, and no thread was bound."
                              : "");
  const char *driver = *fact(platform, "driver") ? nm_pool_format(pool, "driver %s", fact(platform, "driver")) : "";
  const char *cuda = nm_pool_format(pool, "CUDA driver %s and runtime %s", fact(platform, "cuda_driver"),
                                    fact(platform, "cuda_runtime"));
  return nm_pool_format(pool, "%s: %s (%s), compute capability %s, %s, %s; %s.", platform->label, platform->model,
                        platform->id, fact(platform, "capability"),
                        counted(pool, platform, "multiprocessors", "multiprocessor"), memory,
                        nm_text_join(pool, driver, ", ", cuda));
}

static const char *describe_build(nm_pool *pool, const nm_record *record) {
  const char *text =
      nm_pool_format(pool, "nestmark %s (commit %s) was built with %s (%s)", nm_record_lookup(record, "version"),
                     nm_record_lookup(record, "commit"), nm_record_lookup(record, "build.c_compiler"),
                     nm_record_lookup(record, "build.c_flags"));
  if (!*nm_record_lookup(record, "build.cuda_compiler"))
    return text;
  return nm_pool_format(pool, "%s and %s (%s; architectures %s)", text, nm_record_lookup(record, "build.cuda_compiler"),
                        nm_record_lookup(record, "build.cuda_flags"),
                        nm_record_lookup(record, "build.cuda_architectures"));
}

// A peer is only as good as the kernels that it chose, so a reader must see them.
static const char *describe_libraries(nm_pool *pool, const nm_machine *machine) {
  const char *list = "";
  for (int r = 0; r < machine->record_count; r++)
    for (int i = 0; i < machine->records[r]->row_count; i++) {
      const char *library = machine->records[r]->rows[i].library;
      if (!strstr(list, library))
        list = nm_text_join(pool, list, "; ", library);
    }
  return *list ? nm_pool_format(pool, " The peers' libraries were %s.", list) : "";
}

const char *nm_describe_machine(nm_pool *pool, const nm_machine *machine) {
  const nm_record *first = machine->records[0], *last = machine->records[machine->record_count - 1];
  const char *when =
      first == last
          ? nm_pool_format(pool, "one run at %s", first->started)
          : nm_pool_format(pool, "%d records from %s to %s, each row pooled over those that have it; the first",
                           machine->record_count, first->started, last->started);
  const char *text = nm_pool_format(pool, "%s (%s): %s, with seed %s, as: %s.", nm_machine_title(pool, machine),
                                    nm_record_lookup(first, "os"), when, nm_record_lookup(first, "seed"),
                                    nm_record_lookup(first, "command"));
  for (int i = 0; i < machine->platform_count; i++)
    text = nm_text_join(pool, text, " ", describe_platform(pool, &machine->platforms[i]));
  return nm_pool_format(pool, "%s %s.%s", text, describe_build(pool, first), describe_libraries(pool, machine));
}

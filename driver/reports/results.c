#include "driver/reports/results.h"

#include "driver/reports/network/planes.h"
#include "driver/reports/provenance.h"
#include "driver/support/groups.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>

static void label_platforms(nm_machine *machine, nm_pool *pool) {
  int cpus = 0;
  for (int i = 0; i < machine->platform_count; i++)
    cpus += machine->platforms[i].is_cpu;
  for (int i = 0; i < machine->platform_count; i++) {
    nm_platform *platform = &machine->platforms[i];
    if (platform->is_cpu)
      platform->label = cpus == 1 || nm_text_equal(platform->id, "cpu") ? "CPU" : platform->id;
    else
      platform->label = machine->platform_count - cpus == 1 ? "GPU" : nm_pool_format(pool, "GPU %d", i - cpus);
  }
}

static void find_platforms(nm_machine *machine, nm_groups *by_id, nm_pool *pool) {
  // Two passes put the CPU first.
  for (int cpu = 1; cpu >= 0; cpu--)
    for (int i = 0; i < machine->record_count; i++) {
      const nm_record *record = machine->records[i];
      for (int j = 0; j < record->row_count; j++) {
        const nm_record_row *row = &record->rows[j];
        if (nm_device_is_cpu(row->device_id) != cpu || nm_groups_find(by_id, "%s", row->device_id))
          continue;
        nm_groups_add(by_id, row, "%s", row->device_id);
        machine->platforms = nm_grow(machine->platforms, machine->platform_count, sizeof *machine->platforms);
        machine->platforms[machine->platform_count++] = (nm_platform){
            .id = row->device_id,
            .model = row->device,
            .name = nm_short_model(pool, row->device),
            .record = record,
            .facts = nm_record_device_path(record, row->device_id, pool),
            .threads = nm_text_equal(row->device_id, "cpu") ? strtol(nm_record_lookup(record, "cpu.threads"), NULL, 10)
                                                            : row->threads,
            .is_cpu = cpu};
        nm_platform *added = &machine->platforms[machine->platform_count - 1];
        added->kind = nm_platform_kind(pool, added);
      }
    }
  nm_pool_keep(pool, machine->platforms);
  label_platforms(machine, pool);
}

nm_estimate nm_result_rate(const nm_result *result, nm_unit unit) {
  return nm_estimate_ratio(nm_estimate_exact(result->row->work[unit] / nm_unit_sizes[unit]), result->time);
}

static bool has_undisturbed_figure(const nm_record_row *const *runs, int count) {
  for (int i = 0; i < count; i++)
    if (runs[i]->status == NM_STATUS_PASS && !nm_row_is_disturbed(runs[i]))
      return true;
  return false;
}

bool nm_result_is_above_ceiling(const nm_result *result) {
  return result->of_ceiling.median > 1.05;
}

nm_estimate nm_result_efficiency(const nm_result *result) {
  return nm_result_is_above_ceiling(result) ? NM_NO_ESTIMATE : result->of_ceiling;
}

const nm_result *nm_local_baseline(const nm_result *result) {
  return result->lacks_local_baseline ? result->first_parallel : result->baseline;
}

nm_estimate nm_local_speedup(const nm_result *result) {
  return result->lacks_local_baseline ? result->gain : result->speedup;
}

// Runs may differ in which of two near ceilings binds the row; the first one's counts.
static bool adopts_companion(nm_result *result, const nm_record_companion *companion) {
  result->companion = result->companion ? result->companion : companion;
  return companion && nm_text_equal(companion->benchmark, result->companion->benchmark);
}

nm_result nm_result_pool(const nm_record_row *const *runs, int count) {
  nm_result result = {.row = runs[0]};
  for (int i = 1; i < count; i++)
    if (runs[i]->status > result.row->status)
      result.row = runs[i];
  nm_estimate *alone = nm_allocate(count, 3 * sizeof *alone), *with_transfers = alone + count;
  nm_estimate *shares = with_transfers + count;
  int accompanied = 0;
  const bool drops_disturbed = has_undisturbed_figure(runs, count);
  bool has_transfers = true;
  for (int i = 0; i < count; i++) {
    const nm_record_row *run = runs[i];
    if (run->status != result.row->status || (drops_disturbed && nm_row_is_disturbed(run)))
      continue;
    result.flags |= run->flags;
    if (run->status != NM_STATUS_PASS)
      continue;
    const double copies = run->transfer_s;
    has_transfers &= !isnan(copies);
    result.sample_count += run->sample_count;
    // The copies have no interval of their own, so none is claimed for the sum.
    with_transfers[result.run_count] = (nm_estimate){run->time.median + copies, NAN, NAN};
    alone[result.run_count++] = run->time;
    if (adopts_companion(&result, run->companion))
      shares[accompanied++] = nm_estimate_ratio(nm_estimate_ratio(run->companion->time, run->time),
                                                nm_estimate_exact(run->companion->work));
  }
  result.time = nm_estimate_pool(alone, result.run_count);
  result.share_per_work = nm_estimate_pool(shares, accompanied);
  result.time_with_transfers = has_transfers ? nm_estimate_pool(with_transfers, result.run_count) : NM_NO_ESTIMATE;
  // A ceiling's reference may reach the result by a short cut, with a small part of the work that the probes do.
  const bool does_the_work = !nm_row_is_ceiling(result.row) || !nm_row_is_reference(result.row);
  result.rate = does_the_work ? nm_result_rate(&result, result.row->unit) : NM_NO_ESTIMATE;
  free(alone);
  return result;
}

static void pool_runs(nm_machine *machine, const nm_selection *selection, nm_pool *pool) {
  nm_groups by_id = {0}, runs = {0};
  find_platforms(machine, &by_id, pool);
  for (int i = 0; i < machine->record_count; i++)
    for (int j = 0; j < machine->records[i]->row_count; j++) {
      const nm_record_row *row = &machine->records[i]->rows[j];
      nm_groups_add(&runs, row, "%s\t%s\t%s\t%s\t%s\t%s", row->device_id, row->backend, row->benchmark, row->variant,
                    row->size, row->params);
    }
  machine->result_count = runs.count;
  machine->results = nm_pool_allocate(pool, runs.count, sizeof *machine->results);
  for (int i = 0; i < runs.count; i++) {
    nm_result *result = &machine->results[i];
    *result = nm_result_pool((const nm_record_row *const *)runs.group[i].item, runs.group[i].count);
    nm_platform *platform = &machine->platforms[nm_groups_find(&by_id, "%s", result->row->device_id) - by_id.group];
    machine->is_disturbed |= (result->flags & NM_FLAG_DISTURBED) != 0;
    platform->was_measured |= !nm_row_is_reference(result->row);
    platform->is_selected |= nm_selection_includes_device(selection, platform->record, result->row);
    result->platform = platform;
  }
  nm_groups_free(&runs);
  nm_groups_free(&by_id);
}

// Default variants and references, by benchmark and size: all that a result can be set against.
static const nm_group *rivals_at(const nm_groups *rivals, const char *benchmark, const char *size) {
  static const nm_group none;
  const nm_group *group = nm_groups_find(rivals, "%s\t%s", benchmark, size);
  return group ? group : &none;
}

// The CPU's variant of that name comes first, unless the CPU is not selected; then that of the result's own GPU; then
// any.
static int preference(const nm_result *result, const nm_result *rival) {
  return rival->platform->is_cpu && rival->platform->is_selected ? 2 : rival->platform == result->platform;
}

static const nm_result *find_baseline(const nm_result *result, const nm_group *rivals, const char *chosen) {
  const nm_result *found = NULL;
  for (int i = 0; i < rivals->count; i++) {
    const nm_result *rival = rivals->item[i];
    const bool fits = chosen ? nm_row_is_named(rival->row, chosen)
                             : nm_text_equal(rival->row->variant, result->row->baseline) &&
                                   nm_text_equal(rival->row->backend, "openmp");
    if (fits && (!found || preference(result, rival) >= preference(result, found)))
      found = rival;
  }
  return found && nm_estimate_known(found->time) ? found : NULL;
}

static bool shares_backend(const nm_result *result, const nm_result *rival) {
  return rival->platform == result->platform && nm_row_is_default(rival->row);
}

static void find_neighbours(nm_result *result, const nm_group *rivals) {
  const nm_result *first = NULL;
  for (int i = 0; i < rivals->count; i++) {
    const nm_result *rival = rivals->item[i];
    if (!shares_backend(result, rival))
      continue;
    if (!first && !(rival->flags & NM_FLAG_SERIAL))
      first = rival;
    if (nm_text_equal(rival->row->role, "peer") && nm_result_beats(rival, result->peer))
      result->peer = rival;
  }
  result->first_parallel = first && nm_estimate_known(first->time) ? first : NULL;
}

// Ceilings of one unit are different ways to do the same work, so the fastest probe of them all is its limit. `only`
// names one of them, or is NULL.
static const nm_result *fastest_probe(const nm_result *result, const nm_groups *rivals, nm_unit unit,
                                      const char *only) {
  const nm_result *best = NULL;
  NM_EACH (const nm_record_ceiling, ceiling, result->row->ceilings, result->row->ceiling_count) {
    const nm_group *probes = rivals_at(rivals, ceiling->benchmark, ceiling->size);
    for (int j = 0; j < probes->count && (!only || nm_text_equal(only, ceiling->benchmark)); j++) {
      const nm_result *probe = probes->item[j];
      if (probe->row->unit == unit && shares_backend(result, probe) &&
          probe->rate.median > (best ? best->rate.median : 0))
        best = probe;
    }
  }
  return best;
}

static void take_share_in_turn(nm_result *result, const nm_groups *rivals) {
  for (nm_unit unit = 0; unit < NM_UNIT_COUNT; unit++) {
    const nm_result *probe = fastest_probe(result, rivals, unit, result->companion->benchmark);
    const nm_estimate share = nm_estimate_ratio(result->share_per_work, nm_estimate_exact(1 / result->row->work[unit]));
    if (probe && nm_estimate_known(share)) {
      result->ceiling = probe;
      result->of_ceiling = share;
    }
  }
}

// The ceiling that gives the result the largest share binds it. If the run found that one, it sampled it in turn.
static void find_ceiling(nm_result *result, const nm_groups *rivals) {
  result->of_ceiling = NM_NO_ESTIMATE;
  if (result->companion)
    take_share_in_turn(result, rivals);
  // Records of 0.1.0 name a ceiling for for.irregular, which none describes.
  if (result->ceiling || nm_text_equal(result->row->benchmark, "for.irregular"))
    return;
  for (nm_unit unit = 0; unit < NM_UNIT_COUNT; unit++) {
    const nm_result *best = fastest_probe(result, rivals, unit, NULL);
    const nm_estimate share = best ? nm_estimate_ratio(nm_result_rate(result, unit), best->rate) : NM_NO_ESTIMATE;
    if (share.median > (result->ceiling ? result->of_ceiling.median : 0)) {
      result->ceiling = best;
      result->of_ceiling = share;
    }
  }
}

static nm_estimate speedup_over(const nm_result *result, const nm_result *other) {
  if (!other)
    return NM_NO_ESTIMATE;
  return other == result ? nm_estimate_exact(1) : nm_estimate_ratio(other->time, result->time);
}

static void relate(nm_machine *machine, const nm_selection *selection) {
  const char *chosen_baseline = selection->baseline;
  bool leaves_cpu_out = selection->backend_count || selection->device;
  NM_EACH (const nm_platform, platform, machine->platforms, machine->platform_count)
    leaves_cpu_out &= !(platform->is_cpu && platform->is_selected);
  nm_groups rivals = {0};
  for (int i = 0; i < machine->result_count; i++) {
    const nm_record_row *row = machine->results[i].row;
    if (!*row->params)
      nm_groups_add(&rivals, &machine->results[i], "%s\t%s", row->benchmark, row->size);
  }
  for (int i = 0; i < machine->result_count; i++) {
    nm_result *result = &machine->results[i];
    const nm_group *own = rivals_at(&rivals, result->row->benchmark, result->row->size);
    result->baseline = find_baseline(result, own, chosen_baseline);
    if (!nm_row_is_ceiling(result->row) && !nm_row_is_reference(result->row))
      find_neighbours(result, own);
    result->lacks_local_baseline = !chosen_baseline && (!result->platform->is_cpu || !result->baseline);
    if (result->lacks_local_baseline && !result->platform->is_cpu && leaves_cpu_out)
      result->baseline = result->first_parallel;
    find_ceiling(result, &rivals);
    result->speedup = speedup_over(result, result->baseline);
    result->gain = speedup_over(result, result->first_parallel);
    result->over_peer = speedup_over(result, result->peer);
  }
  nm_groups_free(&rivals);
}

static int by_platform(const void *left, const void *right) {
  const nm_result *a = *(const nm_result *const *)left, *b = *(const nm_result *const *)right;
  if (a->platform != b->platform)
    return a->platform < b->platform ? -1 : 1;
  const int order = nm_row_is_reference(b->row) - nm_row_is_reference(a->row);
  return order ? order : (a > b) - (a < b);
}

static int by_footprint(const void *left, const void *right) {
  const nm_lineup *a = left, *b = right;
  if (a->footprint_bytes != b->footprint_bytes)
    return a->footprint_bytes < b->footprint_bytes ? -1 : 1;
  return strverscmp(a->size, b->size);
}

static nm_topic make_topic(const nm_group *results, nm_pool *pool) {
  nm_groups sizes = {0};
  for (int i = 0; i < results->count; i++)
    nm_groups_add(&sizes, results->item[i], "%s", ((const nm_result *)results->item[i])->row->size);
  const char *benchmark = ((const nm_result *)results->item[0])->row->benchmark;
  const nm_topic topic = {benchmark, nm_family_of(pool, benchmark),
                          nm_pool_allocate(pool, sizes.count, sizeof(nm_lineup)), sizes.count};
  for (int i = 0; i < sizes.count; i++) {
    nm_lineup *at = &topic.cases[i];
    at->count = sizes.group[i].count;
    at->results = nm_pool_allocate(pool, at->count, sizeof(void *));
    for (int j = 0; j < at->count; j++) {
      at->results[j] = sizes.group[i].item[j];
      at->size = at->results[j]->row->size;
      at->footprint_bytes = fmax(at->footprint_bytes, at->results[j]->row->footprint_bytes);
    }
    qsort(at->results, at->count, sizeof(void *), by_platform);
  }
  qsort(topic.cases, topic.count, sizeof *topic.cases, by_footprint);
  nm_groups_free(&sizes);
  return topic;
}

static void arrange(nm_machine *machine, const nm_selection *selection, nm_pool *pool) {
  nm_groups benchmarks = {0}, families = {0};
  for (int ceilings = 0; ceilings <= 1; ceilings++)
    for (int i = 0; i < machine->result_count; i++) {
      const nm_record_row *row = machine->results[i].row;
      if (nm_row_is_ceiling(row) == ceilings &&
          nm_selection_includes(selection, machine->results[i].platform->record, row))
        nm_groups_add(&benchmarks, &machine->results[i], "%s", row->benchmark);
    }
  for (int i = 0; i < benchmarks.count; i++) {
    const char *benchmark = ((const nm_result *)benchmarks.group[i].item[0])->row->benchmark;
    nm_groups_add(&families, &benchmarks.group[i], "%s", nm_family_of(pool, benchmark));
  }
  machine->topics = nm_pool_allocate(pool, benchmarks.count, sizeof *machine->topics);
  for (int i = 0; i < families.count; i++)
    for (int j = 0; j < families.group[i].count; j++)
      machine->topics[machine->topic_count++] = make_topic(families.group[i].item[j], pool);
  nm_groups_free(&families);
  nm_groups_free(&benchmarks);
}

// Records are sorted by host, so machines that share one are neighbours.
static void label_machines(nm_report *report) {
  for (int first = 0, end = 0; first < report->machine_count; first = end) {
    const char *host = report->machines[first].records[0]->host;
    while (end < report->machine_count && nm_text_equal(report->machines[end].records[0]->host, host))
      end++;
    for (int i = first; i < end; i++)
      report->machines[i].label =
          end - first == 1 ? host : nm_pool_format(&report->pool, "%s #%d", host, i - first + 1);
  }
}

static void build_machine(nm_machine *machine, const nm_group *records, const nm_selection *selection) {
  nm_pool *pool = &machine->pool;
  machine->record_count = records->count;
  machine->records = nm_pool_allocate(pool, machine->record_count, sizeof(void *));
  memcpy(machine->records, records->item, machine->record_count * sizeof(void *));
  machine->fault = nm_record_lookup(machine->records[0], "inject");
  for (int i = 0; i < machine->record_count; i++)
    machine->is_incomplete |= machine->records[i]->defect != NULL;
  pool_runs(machine, selection, pool);
  relate(machine, selection);
  arrange(machine, selection, pool);
}

void nm_report_build(nm_report *report, const nm_record_set *set, nm_selection selection) {
  *report = (nm_report){.set = set, .selection = selection};
  nm_groups runs = {0};
  for (int i = 0; i < set->count; i++) {
    nm_pool scratch = {0};
    if (!nm_is_fabric(&set->records[i]))
      nm_groups_add(&runs, &set->records[i], "%s", nm_machine_key(&scratch, &set->records[i]));
    nm_pool_free(&scratch);
  }
  report->machine_count = runs.count;
  report->machines = nm_pool_allocate(&report->pool, runs.count, sizeof *report->machines);
#pragma omp parallel for schedule(dynamic) if (runs.count > NM_FEW_RECORDS)
  for (int i = 0; i < runs.count; i++)
    build_machine(&report->machines[i], &runs.group[i], &selection);
  nm_groups_free(&runs);
  label_machines(report);
  nm_report_add_network(report);
}

void nm_report_free(nm_report *report) {
  for (int i = 0; i < report->machine_count; i++)
    nm_pool_free(&report->machines[i].pool);
  nm_pool_free(&report->pool);
  *report = (nm_report){0};
}

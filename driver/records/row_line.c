#include "driver/records/lines.h"

#include <inttypes.h>
#include <math.h>

static json_t *size_json(const nm_case *of) {
  char size[NM_SIZE_TEXT];
  nm_size_format(of->benchmark, of->extent, size);
  return nm_json_text(size);
}

static json_t *params_json(nm_shape shape) {
  if (shape.grid)
    return json_sprintf("grid=%" PRId64 ",block=%" PRId64, shape.grid, shape.block);
  return shape.block ? json_sprintf("block=%" PRId64, shape.block) : NULL;
}

static json_t *ceilings_json(const nm_plan *plan, const nm_row *row) {
  nm_case ceilings[NM_MAX_CEILINGS];
  json_t *list = json_array();
  for (int c = 0, count = row->variant ? nm_case_ceilings(plan, row->of, ceilings) : 0; c < count; c++)
    json_array_append_new(
        list, json_pack("{ss so}", "benchmark", ceilings[c].benchmark->name, "size", size_json(&ceilings[c])));
  return list;
}

static json_t *indices_json(const nm_outcome *outcome, const bool *is_marked) {
  json_t *indices = NULL;
  for (int s = 0; s < outcome->sample_count && outcome->status == NM_STATUS_PASS; s++)
    if (is_marked[s]) {
      indices = indices ? indices : json_array();
      json_array_append_new(indices, json_integer(s));
    }
  return indices;
}

static json_t *flags_json(const nm_row *row, const nm_problem *problem, const nm_outcome *outcome, bool throttled) {
  const nm_device_info *device = row->device;
  unsigned flags = 0;
  if (!row->window && nm_problem_is_cached(problem, nm_device_cache_bytes(device)))
    flags |= NM_FLAG_CACHED;
  if (throttled)
    flags |= NM_FLAG_THROTTLED;
  if (row->variant && row->variant->serial)
    flags |= NM_FLAG_SERIAL;
  if (device->backend == NM_OPENMP && device->units > device->cpu.cpus_allowed)
    flags |= NM_FLAG_OVERSUBSCRIBED;
  if (outcome->unreached)
    flags |= NM_FLAG_UNREACHED;
  if (outcome->timed_out)
    flags |= NM_FLAG_TIMED_OUT;
  if (outcome->status == NM_STATUS_PASS && nm_stayed_disturbed(outcome))
    flags |= NM_FLAG_DISTURBED;
  json_t *names = json_array();
  for (int bit = 0; bit < NM_FLAG_COUNT; bit++)
    if (flags >> bit & 1)
      json_array_append_new(names, json_string(nm_flag_names[bit]));
  return names;
}

static json_t *launch_json(const nm_launch_info *launch) {
  if (!launch->kernels)
    return NULL;
  const int *grid = launch->grid, *block = launch->block;
  return json_pack("{si s[iii] s[iii] si si}", "kernels", launch->kernels, "grid", grid[0], grid[1], grid[2], "block",
                   block[0], block[1], block[2], "registers", launch->registers, "shared_bytes", launch->shared_bytes);
}

static json_t *library_json(const nm_library_info *library) {
  if (!*library->name)
    return NULL;
  json_t *object = json_pack("{so}", "name", nm_json_text(library->name));
  nm_json_set(object, "kernel", *library->kernel ? nm_json_text(library->kernel) : NULL);
  nm_json_set(object, "threads", library->threads ? json_integer(library->threads) : NULL);
  return object;
}

static json_t *numbers_json(const double *values, int count) {
  json_t *numbers = json_array();
  for (int i = 0; i < count; i++)
    json_array_append_new(numbers, json_real(values[i]));
  return numbers;
}

static json_t *companion_json(const nm_plan *plan, const nm_outcome *outcome) {
  if (outcome->status != NM_STATUS_PASS || !outcome->companion_count)
    return NULL;
  const nm_row *probe = &plan->rows[outcome->companion_row];
  return json_pack("{ss ss so so}", "benchmark", probe->of->benchmark->name, "variant", probe->variant->name, "work",
                   json_integer((json_int_t)outcome->companion_work), "samples_s",
                   numbers_json(outcome->companion_samples, outcome->companion_count));
}

static void add_figures(json_t *line, const nm_row *row, const nm_outcome *outcome) {
  static const char *const timings[] = {[NM_REPLAY] = "replay", [NM_SINGLE] = "single", [NM_STREAM] = "stream"};
  static const char *const stops[] = {
      [NM_STOPPED_CONVERGED] = "converged", [NM_STOPPED_TIME] = "time", [NM_STOPPED_ONCE] = "once"};
  const bool passed = outcome->status == NM_STATUS_PASS;
  nm_json_set(line, "samples_s", numbers_json(outcome->samples, passed ? outcome->sample_count : 0));
  if (!passed)
    return;
  nm_json_set(line, "timing", json_string(timings[outcome->timing]));
  nm_json_set(line, "calls_per_sample", json_integer(outcome->calls_per_sample));
  nm_json_set(line, "stopped", json_string(stops[outcome->stopped]));
  nm_json_set(line, "launch", launch_json(&outcome->launch));
  nm_json_set(line, "library", library_json(&outcome->library));
  if (row->window)
    nm_json_set(line, "validated_calls", json_integer(outcome->validated_calls));
  else if (row->device->backend == NM_CUDA)
    nm_json_set(line, "transfer_s", json_real(outcome->transfer_seconds));
}

// Counts are written as integers, so that they keep all their digits where times keep six.
static json_t *count_json(double count) {
  return count < 0x1p63 ? json_integer((json_int_t)count) : json_real(count);
}

static json_t *telemetry_json(const nm_telemetry *telemetry) {
  json_t *readings = json_object();
  for (int s = 0; s < NM_SENSOR_COUNT; s++) {
    const double value = telemetry->value[s];
    if (!isnan(value))
      nm_json_set(readings, nm_sensor_name(s), value == floor(value) ? count_json(value) : json_real(value));
  }
  return readings;
}

static void add_path(json_t *line, const nm_row *row) {
  nm_json_set(line, "peer", json_sprintf("%d", nm_row_peer(row)));
  nm_json_set(line, "path", row->path->is_nvlink ? json_sprintf("nvlink-%d", row->path->rank) : json_string("pcie"));
}

nm_unit nm_unit_of_rate(nm_rate rate) {
  static const nm_unit units[] = {[NM_BYTE_RATE] = NM_UNIT_BYTES,
                                  [NM_FLOP_RATE] = NM_UNIT_FLOPS,
                                  [NM_LAUNCH_RATE] = NM_UNIT_LAUNCHES,
                                  [NM_LOAD_RATE] = NM_UNIT_LOADS};
  return units[rate];
}

json_t *nm_row_line(const nm_plan *plan, const nm_outcome *outcome, bool anonymize) {
  static const char *const roles[] = {[NM_CLASSIC] = "classic", [NM_TUNED] = "tuned", [NM_PEER] = "peer"};
  const nm_row *row = &plan->rows[outcome->row];
  const nm_benchmark *benchmark = row->of->benchmark;
  const nm_problem problem = nm_case_problem(row->of);
  json_t *throttled = indices_json(outcome, outcome->throttled), *line = json_pack("{ss}", "type", "row");
  nm_json_set(line, "benchmark", nm_json_text(benchmark->name));
  nm_json_set(line, "variant", json_string(row->variant ? row->variant->name : "reference"));
  nm_json_set(line, "role", json_string(row->variant ? roles[row->variant->role] : "reference"));
  nm_json_set(line, "backend", json_string(row->variant ? nm_backend_names[row->device->backend] : "reference"));
  nm_json_set(line, "device", nm_json_text(row->device->model));
  nm_json_set(line, "device_id", nm_json_device_id(row->device, anonymize));
  nm_json_set(line, "threads", row->device->backend == NM_OPENMP ? json_integer(row->device->units) : NULL);
  nm_json_set(line, "size", size_json(row->of));
  nm_json_set(line, "params", params_json(row->shape));
  nm_json_set(line, "window", row->window ? json_integer(row->window) : NULL);
  if (row->path)
    add_path(line, row);
  nm_json_set(line, "status", json_string(nm_status_names[outcome->status]));
  nm_json_set(line, "reason", outcome->status == NM_STATUS_PASS ? NULL : nm_json_text(outcome->reason.text));
  nm_json_set(line, "unit", json_string(nm_unit_names[nm_unit_of_rate(benchmark->rate)]));
  nm_json_set(line, "bytes", count_json(problem.bytes));
  nm_json_set(line, "flops", count_json(problem.flops));
  nm_json_set(line, "launches", count_json(problem.launches));
  nm_json_set(line, "loads", problem.loads > 0 ? count_json(problem.loads) : NULL);
  nm_json_set(line, "footprint_bytes", count_json(nm_problem_footprint(&problem)));
  nm_json_set(line, "baseline", json_string(benchmark->baseline));
  nm_json_set(line, "ceilings", ceilings_json(plan, row));
  nm_json_set(line, "flags", flags_json(row, &problem, outcome, throttled));
  add_figures(line, row, outcome);
  nm_json_set(line, "ceiling_in_turn", companion_json(plan, outcome));
  nm_json_set(line, "throttled_samples", throttled);
  nm_json_set(line, "disturbed_samples", indices_json(outcome, outcome->disturbed));
  nm_json_set(line, "telemetry", outcome->has_telemetry ? telemetry_json(&outcome->telemetry) : NULL);
  return line;
}

#include "driver/fabric/lines.h"

#include <inttypes.h>

json_t *nm_fabric_run_line(const char *const *command, int command_length, nm_fault fault,
                           const nm_host_health *health) {
  json_t *line = nm_run_line_start(command, command_length, false);
  nm_json_set(line, "fabric", json_pack("{si}", "task", nm_task_of_launcher().rank));
  nm_json_set(line, "inject", fault == NM_NO_FAULT ? NULL : json_string(nm_fault_names[fault]));
  nm_json_set(line, "health", nm_json_health(health));
  return line;
}

json_t *nm_fabric_launch_line(const nm_membership *member) {
  return json_pack("{ss ss si si si si si so}", "type", "launch", "id", member->launch, "rank", member->rank, "ranks",
                   member->ranks, "place", member->host, "rail", member->rail, "rails", member->rails, "library",
                   nm_json_text(member->library));
}

// For a collective these are the bytes that cross each rank's link, which give what NCCL's tests call bus bandwidth.
static double bytes_moved(const nm_fabric_row *row) {
  const double others = (row->ranks - 1.0) / row->ranks;
  const double factors[NM_EXCHANGE_COUNT] = {
      [NM_PING_PONG] = 1, [NM_ONE_WAY] = 1, [NM_BOTH_WAYS] = 2, [NM_ALL_REDUCE] = 2 * others, [NM_ALL_TO_ALL] = others};
  return factors[row->exchange] * (double)row->bytes;
}

json_t *nm_fabric_row_line(const char *transport, const char *model, const char *device_id, const nm_fabric_row *row) {
  static const struct {
    const char *benchmark, *variant;
  } names[NM_EXCHANGE_COUNT] = {[NM_PING_PONG] = {"net.latency", "ping-pong"},
                                [NM_ONE_WAY] = {"net.bandwidth", "one-way"},
                                [NM_BOTH_WAYS] = {"net.bandwidth", "both-ways"},
                                [NM_ALL_REDUCE] = {"net.allreduce", "sum"},
                                [NM_ALL_TO_ALL] = {"net.alltoall", "exchange"}};
  const bool has_passed = row->status == NM_STATUS_PASS;
  json_t *samples = json_array();
  for (int s = 0; s < row->sample_count && has_passed; s++)
    json_array_append_new(samples, json_real(row->samples[s]));
  json_t *line = json_pack("{ss ss ss ss ss so so}", "type", "row", "benchmark", names[row->exchange].benchmark,
                           "variant", names[row->exchange].variant, "role", "peer", "backend", transport, "device",
                           nm_json_text(model), "device_id", nm_json_text(device_id));
  nm_json_set(line, "size", json_sprintf("bytes=%" PRId64, row->bytes));
  nm_json_set(line, "round", row->round ? json_integer(row->round) : NULL);
  nm_json_set(line, "peer", row->peer < 0 ? NULL : json_sprintf("%d", row->peer));
  nm_json_set(line, "status", json_string(nm_status_names[row->status]));
  nm_json_set(line, "reason", has_passed ? NULL : nm_json_text(row->reason.text));
  nm_json_set(line, "flags", has_passed && row->is_disturbed ? json_pack("[s]", "disturbed") : NULL);
  nm_json_set(line, "unit", json_string(nm_unit_names[NM_UNIT_BYTES]));
  nm_json_set(line, "bytes", json_integer((json_int_t)bytes_moved(row)));
  nm_json_set(line, "samples_s", samples);
  nm_json_set(line, "calls_per_sample", has_passed ? json_integer(row->calls) : NULL);
  return line;
}

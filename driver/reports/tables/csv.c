#include "driver/reports/tables/tables.h"

#include "driver/records/launches.h"
#include "driver/reports/formats/csv.h"
#include "driver/reports/machines.h"
#include "driver/support/text.h"

#include <stdlib.h>

static const char *variant_of(const nm_result *result) {
  return result ? result->row->variant : "";
}

static const char *flags_of(nm_pool *pool, const nm_machine *machine, const nm_result *result) {
  const char *flags = "";
  for (int bit = 0; bit < NM_FLAG_COUNT; bit++)
    flags = nm_text_join(pool, flags, " ", result->flags & 1U << bit ? nm_flag_names[bit] : "");
  flags = nm_text_join(pool, flags, " ", nm_result_is_above_ceiling(result) ? "above-ceiling" : "");
  return nm_text_join(
      pool, flags, " ",
      nm_text_join(pool, machine->is_incomplete ? "incomplete" : "", " ", *machine->fault ? "injected" : ""));
}

static void write_launch(nm_csv_line *to, const nm_record_launch *launch) {
  static const char *const grid[] = {"grid_x", "grid_y", "grid_z"}, *const block[] = {"block_x", "block_y", "block_z"};
  for (int i = 0; i < 3; i++)
    nm_csv_whole(to, grid[i], launch->kernels, launch->grid[i]);
  for (int i = 0; i < 3; i++)
    nm_csv_whole(to, block[i], launch->kernels, launch->block[i]);
  nm_csv_whole(to, "registers", launch->kernels, launch->registers);
  nm_csv_whole(to, "shared_bytes", launch->kernels, launch->shared_bytes);
  nm_csv_whole(to, "kernels", launch->kernels, launch->kernels);
}

static void write_line(FILE *out, bool is_header, const nm_machine *machine, const nm_result *result) {
  const nm_record_row *row = result->row;
  const bool passed = row->status == NM_STATUS_PASS;
  nm_pool pool = {0};
  nm_csv_line *to = &(nm_csv_line){.out = out, .is_header = is_header};
  nm_csv_text(to, "host", machine->records[0]->host);
  nm_csv_text(to, "device", row->device);
  nm_csv_text(to, "device_id", row->device_id);
  nm_csv_text(to, "backend", row->backend);
  nm_csv_whole(to, "threads", row->threads, row->threads);
  nm_csv_text(to, "benchmark", row->benchmark);
  nm_csv_text(to, "variant", row->variant);
  nm_csv_text(to, "role", row->role);
  nm_csv_text(to, "size", row->size);
  nm_csv_text(to, "params", row->params);
  nm_csv_text(to, "status", nm_status_names[row->status]);
  nm_csv_number(to, "median_s", result->time.median);
  nm_csv_number(to, "ci_low_s", result->time.low);
  nm_csv_number(to, "ci_high_s", result->time.high);
  nm_csv_whole(to, "samples", true, result->sample_count);
  nm_csv_number(to, "rate", result->rate.median);
  nm_csv_text(to, "unit", nm_unit_names[row->unit]);
  nm_csv_text(to, "baseline", variant_of(result->baseline));
  nm_csv_number(to, "speedup", result->speedup.median);
  nm_csv_number(to, "of_ceiling", result->of_ceiling.median);
  nm_csv_text(to, "flags", flags_of(&pool, machine, result));
  nm_csv_text(to, "reason", row->reason);
  nm_csv_text(to, "machine", machine->label);
  nm_csv_whole(to, "runs", true, result->run_count);
  nm_csv_text(to, "baseline_backend", result->baseline ? result->baseline->row->backend : "");
  nm_csv_number(to, "baseline_s", result->baseline ? result->baseline->time.median : NAN);
  nm_csv_number(to, "speedup_low", result->speedup.low);
  nm_csv_number(to, "speedup_high", result->speedup.high);
  nm_csv_text(to, "first_parallel", variant_of(result->first_parallel));
  nm_csv_number(to, "gain", result->gain.median);
  nm_csv_text(to, "peer", variant_of(result->peer));
  nm_csv_number(to, "over_peer", result->over_peer.median);
  nm_csv_text(to, "ceiling", result->ceiling ? result->ceiling->row->benchmark : "");
  nm_csv_number(to, "with_transfers_s", result->time_with_transfers.median);
  nm_csv_text(to, "timing", row->timing);
  nm_csv_whole(to, "footprint_bytes", row->footprint_bytes < 0x1p63, (int64_t)fmin(row->footprint_bytes, 0x1p62));
  write_launch(to, passed ? &row->launch : &(nm_record_launch){0});
  fputc('\n', out);
  nm_pool_free(&pool);
}

static void write_machine(FILE *out, const nm_machine *machine, const void *selection) {
  for (int i = 0; i < machine->result_count; i++)
    if (nm_selection_includes(selection, machine->results[i].platform->record, machine->results[i].row))
      write_line(out, false, machine, &machine->results[i]);
}

// Each row of the network test is a line, with its ranks and round as parameters.
static void write_rank(FILE *out, const nm_record *record, const nm_selection *selection) {
  const nm_machine host = {record->host, nm_record_lookup(record, "inject"), record->defect, .records = &record};
  NM_EACH (const nm_record_row, row, record->rows, record->row_count) {
    if (!nm_selection_includes(selection, record, row))
      continue;
    nm_record_row named = *row;
    char *params =
        nm_format("rank=%s,peer=%s,round=%d", nm_record_lookup(record, "launch.rank"), row->peer, row->round);
    named.params = params;
    nm_result result = nm_result_pool((const nm_record_row *[]){&named}, 1);
    result.rate = nm_result_rate(&result, row->unit);
    result.speedup = result.gain = result.over_peer = result.of_ceiling = nm_estimate_exact(NAN);
    write_line(out, false, &host, &result);
    free(params);
  }
}

void nm_write_csv(FILE *out, const nm_report *report) {
  const nm_record_row nothing = {0};
  const nm_machine nowhere = {.fault = "", .records = (const nm_record *[]){report->set->records}};
  write_line(out, true, &nowhere, &(nm_result){.row = &nothing});
  nm_write_machines(out, report, write_machine, &report->selection);
  NM_EACH (const nm_record, record, report->set->records, report->set->count)
    if (nm_is_fabric(record))
      write_rank(out, record, &report->selection);
}

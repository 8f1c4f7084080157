// What the files that write rows for the CPU share.
#pragma once

#include "tiler/patterns/reduction/writer.h"

// An access that takes neighbouring elements at the neighbouring points of a line. In a short loop within the point it
// makes several such runs.
typedef struct nt_run {
  const nt_access *access;
  int inner; // that loop's level, or -1
  int first, count;
} nt_run;

typedef NT_LIST(nt_run) nt_runs;

// runs.c

int nt_line_level(const nt_rows_writer *w, const nt_phase *pass);

// The writes that fill runs which nothing else in the region touches.
nt_runs nt_output_runs(const nt_rows_writer *w, const nt_phase *pass);

// One run for each of the other arrays of which each row and line of the pass has a part of its own.
nt_runs nt_operand_runs(const nt_rows_writer *w, const nt_phase *pass);

// The bytes of the arrays that a point of the region moves.
int nt_bytes_of_point(const nt_rows_writer *w);

// `code` for each of the access's runs; `nm_run` numbers them.
nt_code *nt_each_run(nt_job *job, const nt_run *run, nt_code *code);
const char *nt_run_address(const nt_rows_writer *w, const nt_phase *pass, const nt_run *run);

// `code` between the opening and the closing of a stream for each output.
nt_code *nt_with_streams(nt_job *job, nt_runs outputs, nt_code *code);

// Makes room for the outputs of the places from `nm_first` to `nm_last`, the first after them.
nt_code *nt_stage_outputs(const nt_rows_writer *w, const nt_phase *pass, nt_runs outputs);

// The point at `nm_place`, with its outputs going there.
nt_code *nt_staged_point(const nt_rows_writer *w, const nt_phase *pass, nt_runs outputs);

// openmp.c

// `code` with the counters of a line, if that exists; and with the counter of one of its places.
nt_code *nt_in_line(const nt_rows_writer *w, const nt_grid *grid, const char *line, nt_code *code);
nt_code *nt_at_place(nt_job *job, const nt_grid *grid, const char *place, nt_code *code);

// A loop over the places of a line from `begin`, and before `end`.
nt_code *nt_line_loop(const nt_rows_writer *w, const nt_grid *grid, const char *begin, const char *end, nt_code *point);

// A loop over the segments `nm_at` of a thread's share.
nt_code *nt_each_segment(nt_job *job, const char *lines, const char *length, nt_code *code);

// Whether its lines are too short to cut.
bool nt_has_short_lines(const nt_rows_writer *w, const nt_phase *pass);

// Loops over a thread's share of the points. `code` takes the places of a line from `nm_at.begin` to `nt_segment_end`.
nt_code *nt_each_line(const nt_rows_writer *w, const nt_phase *pass, nt_code *code);
const char *nt_segment_end(const nt_rows_writer *w, const nt_phase *pass);

// The point, and what carries a scan's running value to the next.
nt_code *nt_whole_point(const nt_rows_writer *w, const nt_phase *pass);

// What tells the compiler that a line's points are independent, with `clauses` if it can take them; or NULL.
const char *nt_lanes_pragma(const nt_rows_writer *w, const nt_phase *pass, const char *clauses);

// The parts of a target that the three for the CPU have in common.
nt_code *nt_openmp_pass(const nt_rows_writer *w, const nt_phase *pass);
nt_code *nt_openmp_meeting(const nt_rows_writer *w, const nt_phase *pass, bool is_last);
nt_code *nt_openmp_launch(const nt_rows_writer *w, nt_code *row);

#define NT_OPENMP_TEAM                                                                                                 \
  .leads = "nm_own.team.member == 0", .row_slot = "nm_own.row_slot", .thread_slot = "nm_own.thread_slot",              \
  .meeting = nt_openmp_meeting, .launch = nt_openmp_launch

// accumulators.c

// A loop over the places from `nm_first` to `nm_last`, the first after them.
nt_code *nt_places_loop(nt_job *job, const char *pragma, nt_code *point);

// That loop, with each place adding to an accumulator of its own.
nt_code *nt_accumulating_loop(const nt_rows_writer *w, const nt_phase *pass, nt_runs outputs);
const char *nt_accumulators_name(const nt_rows_writer *w, const nt_total *total);

// `loops` with `count` accumulators for each total, which then go into the thread's parts.
nt_code *nt_with_accumulators(const nt_rows_writer *w, const nt_phase *pass, const char *count, nt_code *loops);

// Takes as much of a segment as fills whole blocks of accumulators, and leaves `nm_first` at the rest.
nt_code *nt_whole_blocks(const nt_rows_writer *w, const nt_phase *pass);
bool nt_gains_by_blocks(const nt_rows_writer *w, const nt_phase *pass);

// streaming.c

// A thread's share of a pass, in chunks.
nt_code *nt_chunk_loops(const nt_rows_writer *w, const nt_phase *pass);

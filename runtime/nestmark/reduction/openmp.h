// Rows and their passes on the CPU. With enough rows each thread takes its own; with few, all threads share each one.
#pragma once

#include "../openmp.h"

typedef struct nm_rows_plan {
  int64_t rows;
  int threads;
  bool shares_rows;
  int64_t run;                     // neighbouring rows that one thread takes
  int64_t row_slots, thread_slots; // how many of each kind of buffer are in use at once
  int64_t cached_points;           // that a core's own cache keeps from one pass to the next
  int64_t scratch_bytes;           // for the threads' parts of the totals
} nm_rows_plan;

// A row has `points`, and each costs about `cost` operators and operands. Rows that differ in length are not `even`.
static inline nm_rows_plan nm_plan_rows(const nm_tile_env *env, int64_t rows, int64_t points, int cost, int totals,
                                        bool even) {
  const int64_t repays_a_team = 8 * (16384 + 2048 * (int64_t)env->units), row_cost = nm_times(points, cost);
  nm_rows_plan plan = {.rows = rows,
                       .threads = env->units > 1 && nm_times(rows, row_cost) >= repays_a_team ? env->units : 1};
  plan.shares_rows = plan.threads > 1 && (rows == 1 || (rows < 4 * (int64_t)plan.threads && row_cost >= repays_a_team));
  plan.run = nm_max(1, even ? nm_ceil_div(rows, plan.threads) : rows / (16 * (int64_t)plan.threads));
  plan.row_slots = plan.shares_rows ? 1 : nm_min(plan.threads, rows);
  plan.thread_slots = plan.shares_rows ? nm_min(plan.threads, points) : plan.row_slots;
  plan.cached_points = nm_max(1, nm_level2_bytes(env) / 16);
  plan.scratch_bytes = plan.shares_rows ? (int64_t)totals * plan.threads * NM_LINE_BYTES : 0;
  return plan;
}

// One thread's place among the rows.
typedef struct nm_row_team {
  nm_team team; // the threads that share its row
  int64_t row, end_of_run, run, gap;
  int row_slot, thread_slot;
  char *parts;
} nm_row_team;

static inline nm_row_team nm_first_row(const nm_rows_plan *plan, nm_team threads, char *scratch) {
  const nm_team takers = plan->shares_rows ? nm_team_of_one() : threads;
  const nm_row_team own = {.team = plan->shares_rows ? threads : nm_team_of_one(),
                           .row = takers.member * plan->run,
                           .end_of_run = (takers.member + 1) * plan->run,
                           .run = plan->run,
                           .gap = (takers.size - 1) * plan->run,
                           .row_slot = takers.member,
                           .thread_slot = threads.member,
                           .parts = scratch};
  return own;
}

// The next row reuses the buffers and the parts.
static inline void nm_next_row(nm_row_team *own, int64_t rows) {
  if (++own->row < rows)
    nm_team_wait(own->team);
  if (own->row == own->end_of_run) {
    own->row += own->gap;
    own->end_of_run = own->row + own->run;
  }
}

// Where a member leaves its part of a total, on a cache line of its own.
static inline void *nm_part_of(const nm_row_team *own, int total, int member) {
  return own->parts + ((int64_t)total * own->team.size + member) * NM_LINE_BYTES;
}

// A pass has `lines` of `length` points. A member takes its share of them in order, a segment of one line at a time.
typedef struct nm_segment {
  int64_t line, begin, end;
  int64_t left; // points, with this segment's
} nm_segment;

// Of a share of some of the points.
static inline nm_segment nm_first_segment_of(nm_team team, nm_span points, int64_t length) {
  const int64_t count = points.end - points.begin;
  nm_segment segment = {0, 0, length, count};
  if (team.size > 1 && count > 0) {
    const nm_team workers = {team.member, (int)nm_min(team.size, count)};
    const nm_span share = nm_team_share(workers, count);
    segment.left = team.member < workers.size ? share.end - share.begin : 0;
    segment.line = (points.begin + share.begin) / length;
    segment.begin = (points.begin + share.begin) % length;
    segment.end = nm_min(length, segment.begin + segment.left);
  }
  return segment;
}

static inline nm_segment nm_first_segment(nm_team team, int64_t lines, int64_t length) {
  const nm_span points = {0, lines * length};
  return nm_first_segment_of(team, points, length);
}

static inline void nm_next_segment(nm_segment *segment, int64_t length) {
  segment->left -= segment->end - segment->begin;
  segment->line++;
  segment->begin = 0;
  segment->end = nm_min(length, segment->left);
}

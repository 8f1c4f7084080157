// What the files that write a region of rows share.
#pragma once

#include "tiler/patterns/reduction/reduction.h"
#include "tiler/targets/walk.h"

// One loop of a row or of a pass. Its counter is `origin + step * place`, for the places below `count`.
typedef struct nt_side {
  const char *name, *origin, *count;
  long step;
} nt_side;

// The points of some loops, enclosed in a box. The box's last side is a line; a side's origin may depend on those
// before.
typedef struct nt_grid {
  NT_LIST(nt_side) sides;
  const char *lines, *length;
  const char *exists;      // the condition that a line has any point; NULL: each has
  const char *begin, *end; // the places of a line's points; NULL where those are the side's own
  long longest;            // the largest length at any size, or more than any thread takes at once
  isl_set *known;          // what holds at each point
} nt_grid;

// An element that a thread keeps in a register: for the whole row, or for each of its items in a pass.
typedef struct nt_register {
  nt_accesses accesses; // in the order in which they happen
  nt_loops levels;      // that the element depends on
  const char *name;
  bool per_item;
  bool in_memory; // false for a temporary that nothing else sees
  bool shared;    // all rows read the same elements
  bool stays;     // in a row that is resident, from one pass to the next
} nt_register;

typedef struct nt_rows_writer {
  nt_job *job;
  nt_program *program;
  const nt_rows *region;
  bool tuned, on_gpu;
  const struct nt_rows_target *target;
  const char *name[NT_MAX_DEPTH]; // of the counters of the rows and the passes
  nt_site top;                    // outside the rows
  nt_grid rows, *grids;           // the second by phase
  int items, resident_items;      // as in nm_rows_shape
  int batch;                      // the items whose shared operands are loaded together
  NT_LIST(nt_register) registers;
  nt_variables shapes;              // private temporaries, as the source declares them
  NT_LIST(const nt_total *) totals; // of all passes; a total's place here is its number at run time
  bool waits;
  bool in_lane; // the parts of the totals are those of one vector lane, not of a thread
  // Where an output goes on its way to memory, or NULL; and what that function goes by.
  const char *(*stage)(const struct nt_rows_writer *w, const nt_access *access, const nt_leaves *leaves);
  const void *staged;
} nt_rows_writer;

// grid.c

// A pass's grid encloses the points of `statements`, which may be more than its own.
nt_grid nt_grid_of_rows(const nt_rows_writer *w);
nt_grid nt_grid_of_pass(const nt_rows_writer *w, const nt_phase *pass, nt_statements statements);

// Declares the counters of the first `count` sides, from the number of a point among theirs.
nt_code *nt_grid_counters(nt_job *job, const nt_grid *grid, int count, const char *number);
const char *nt_side_counter(nt_job *job, const nt_side *side, const char *place);

// The condition that both the row and the line have points; NULL: they always do.
const char *nt_line_exists(const nt_rows_writer *w, const nt_grid *grid);

__isl_give isl_multi_id *nt_counter_names(nt_job *job, const char *const *names, __isl_take isl_space *space,
                                          nt_loops levels);

// A set of the counters at these levels, as a condition on their names.
isl_set *nt_named_points(const nt_rows_writer *w, isl_set *points, nt_loops levels);

// storage.c

// Sets the registers, the shapes and the numbers of items.
void nt_assign_storage(nt_rows_writer *w);

const nt_register *nt_register_of(const nt_rows_writer *w, const nt_access *access);

// Whether it holds items of the pass.
bool nt_register_is_used_in(const nt_rows_writer *w, const nt_register *r, const nt_phase *pass);

// Between memory and a register, for those of its accesses that are in the phases from `first` to `last`. Each is empty
// where there is nothing to move.
nt_code *nt_load_register(const nt_rows_writer *w, const nt_register *r, const nt_phase *first, const nt_phase *last,
                          isl_set *known);
nt_code *nt_store_register(const nt_rows_writer *w, const nt_register *r, const nt_phase *first, const nt_phase *last,
                           isl_set *known);

// The element of an access that depends only on the counters at these levels, in memory.
const char *nt_memory_text(const nt_rows_writer *w, const nt_access *access, nt_loops levels, isl_set *known);

// The temporary as the source declares it, if it is private and in no register; else NULL.
const nt_variable *nt_shape_of(const nt_rows_writer *w, const nt_variable *variable);

bool nt_is_of_a_point(const nt_rows_writer *w, const nt_variable *shape);

// Whether a private temporary is too large for a thread's stack, and has a buffer in scratch memory for each row or
// thread.
bool nt_needs_buffer(const nt_rows_writer *w, const nt_variable *shape);

// Declares those of the temporaries that `code` uses, before it. `slot` numbers their buffers.
nt_code *nt_with_privates(const nt_rows_writer *w, nt_variables temporaries, const char *slot, nt_code *code);
const char *nt_buffer_name(const nt_rows_writer *w, const nt_variable *shape);

// totals.c

// A thread's part of a total, and a scan's running value.
const char *nt_part_name(const nt_rows_writer *w, const nt_total *total);
const char *nt_running_name(const nt_rows_writer *w, const nt_total *total);
int nt_total_number(const nt_rows_writer *w, const nt_total *total);
const char *nt_part_type(const nt_total *total);
const char *nt_identity_text(nt_job *job, const nt_total *total);

// The source's running value after the terms in `part`.
const char *nt_combined_text(nt_job *job, const nt_total *total, const char *running, const char *part);

// Two parts as one.
const char *nt_joined_parts_text(nt_job *job, const nt_total *total, const char *part, const char *other);

// Where a total stands before its pass, and, unless it is in an array, after it.
const char *nt_total_text(const nt_rows_writer *w, const nt_total *total);

// Whether anything uses the total after its pass.
bool nt_total_is_used(const nt_rows_writer *w, const nt_phase *pass, const nt_total *total);

// points.c

// What a phase runs at one point: all of it, or only a scan's terms, which then go to the totals' parts.
nt_code *nt_point_code(const nt_rows_writer *w, const nt_phase *phase, bool only_terms);

// cuda.c and openmp.c; and, for some maps on the GPU, transposing.c and tensors.c

typedef struct nt_rows_target {
  const char *header, *has_row, *leads, *row_slot, *thread_slot;
  // The loops of a pass. They leave a thread's part of each total that is used.
  nt_code *(*pass)(const nt_rows_writer *w, const nt_phase *pass);
  // The team's threads meet, and take in each other's parts of the totals. After the last meeting one is enough.
  nt_code *(*meeting)(const nt_rows_writer *w, const nt_phase *pass, bool is_last);
  // Returns the host's code that runs `row` for each row.
  nt_code *(*launch)(const nt_rows_writer *w, nt_code *row);
  // Of a target for some maps only: the sizes at which it serves this one. NULL: none; "": all.
  const char *(*condition)(const nt_rows_writer *w);
} nt_rows_target;

extern const nt_rows_target nt_rows_on_cuda, nt_rows_on_openmp, nt_transposing_map, nt_tensor_map;
extern const nt_rows_target nt_streamed_rows, nt_turning_map; // for the CPU

static inline const nt_grid *nt_grid_of(const nt_rows_writer *w, const nt_phase *phase) {
  return phase->columns ? &w->grids[phase - w->region->phases.at] : &w->rows;
}

// write.c

// The variables that `code` uses, as parameters and as arguments; with the buffers of the private temporaries, of which
// `plan` gives the numbers.
void nt_rows_pass_variables(const nt_rows_writer *w, const nt_code *code, const char *plan, nt_texts *parameters,
                            nt_texts *arguments);

// Defines a function of the environment and the sizes that returns `value`, and gives a call of it.
const char *nt_rows_define_plan(const nt_rows_writer *w, const char *type, const char *value);

// The largest `lines` or `length` of any pass.
const char *nt_rows_longest(const nt_rows_writer *w, bool lines);

// A loop from 0 with an int as its counter.
static inline nt_code *nt_counted_loop(nt_job *job, const char *name, const char *limit, const char *pragma,
                                       nt_code *body) {
  return nt_code_for(
      job, (nt_code){.type = "int", .name = name, .first = "0", .limit = limit, .step = 1, .pragma = pragma}, body);
}

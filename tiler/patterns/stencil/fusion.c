// Which sweeps of a step share one loop on the CPU, and that loop, for runtime/nestmark/stencil/fusion.h.
#include "runtime/nestmark/stencil/groups.h"
#include "tiler/patterns/stencil/openmp.h"
#include "tiler/targets/openmp/machine.h"

#include <stdlib.h>
#include <string.h>

// Beyond these the loop's addresses and vectors outgrow the registers.
enum { MOST_ROWS = NT_CPU_REGISTERS, MOST_TAPS = NT_CPU_REGISTERS - 2, MOST_HISTORY = 3 };

static const nt_type *type_of(const nt_fusion *fusion, int member) {
  return fusion->stencil->fields.at[fusion->sweeps[member].field].array->type;
}

// The member before `reader` that writes the field, or -1.
static int writer_of(const nt_fusion *fusion, int reader, int field) {
  int member = reader - 1;
  while (member >= 0 && fusion->sweeps[member].field != field)
    member--;
  return member;
}

static int lag_between(const nt_fusion *fusion, int writer, int reader, nt_grid_axis axis) {
  return fusion->slopes[reader].end[axis] - fusion->slopes[writer].end[axis];
}

// The member whose latest results a tap reads, in some of the rows that run together; or -1.
static int source_of(const nt_fusion *fusion, int reader, const nt_tap *tap) {
  const int writer = writer_of(fusion, reader, tap->field);
  return writer >= 0 && lag_between(fusion, writer, reader, NT_Z) - tap->offset[NT_Z] < NM_ROWS_TOGETHER ? writer : -1;
}

static int rear_of(const nt_fusion *fusion) {
  int rear = 0;
  for (int m = 0; m < fusion->count; m++)
    nt_raise(&rear, fusion->slopes[m].end[NT_X]);
  return rear;
}

// A result is kept until the rearmost member comes level with it, and until its last reader has passed.
int nt_fusion_history(const nt_fusion *fusion) {
  int history = 1;
  for (int m = 0; m < fusion->count; m++) {
    nt_raise(&history, 1 + rear_of(fusion) - fusion->slopes[m].end[NT_X]);
    for (int t = 0; t < fusion->sweeps[m].taps.count; t++) {
      const nt_tap *tap = &fusion->sweeps[m].taps.at[t];
      const int source = source_of(fusion, m, tap);
      if (source >= 0)
        nt_raise(&history, 1 + lag_between(fusion, source, m, NT_X) + (tap->offset[NT_X] < 0));
    }
  }
  return history;
}

// With conversions it is not memory that binds, and a condition may guard a tap that the loop would load regardless.
static bool is_plain_arithmetic(const nt_expr *expr, const nt_type *type) {
  bool plain = !nt_expr_is_lazy(expr) && (expr->kind == NT_NUMBER || expr->type == type);
  for (int i = 0; i < expr->operands.count && expr->kind != NT_ACCESS; i++)
    plain &= is_plain_arithmetic(expr->operands.at[i], type);
  return plain;
}

static bool is_in_whole_rows(const nt_stencil *stencil, int field) {
  return !stencil->fields.at[field].local && nt_field_stride(&stencil->fields.at[field]) == 1;
}

// A member computes a field of its own from fields, all in one type.
static bool can_be_member(const nt_fusion *fusion, int member) {
  const nt_sweep *sweep = &fusion->sweeps[member];
  bool reads_a_field = false;
  if (sweep->field < 0 || sweep->names.count || !is_in_whole_rows(fusion->stencil, sweep->field))
    return false;
  NT_EACH (const nt_tap, tap, sweep->taps) {
    if (tap->field >= 0 && !is_in_whole_rows(fusion->stencil, tap->field))
      return false;
    if (source_of(fusion, member, tap) >= 0 && abs(tap->offset[NT_X]) > NT_CPU_LEAST_LANES)
      return false;
    reads_a_field |= tap->field >= 0;
  }
  return reads_a_field && !sweep->place->thin && writer_of(fusion, member, sweep->field) < 0 &&
         type_of(fusion, member) == type_of(fusion, 0) && is_plain_arithmetic(sweep->value, type_of(fusion, 0));
}

static bool is_possible(const nt_fusion *fusion) {
  int taps = 0;
  for (int m = 0; m < fusion->count; m++) {
    if (!can_be_member(fusion, m))
      return false;
    taps += fusion->sweeps[m].taps.count;
  }
  return fusion->stencil->rank == 2 && !nt_stencil_is_periodic(fusion->stencil) && taps <= MOST_TAPS &&
         nt_fusion_history(fusion) <= MOST_HISTORY;
}

typedef struct row {
  int field, z;
} row;

// How many rows of fields the loop passes through, which is what it draws from the second cache.
static int rows_touched(const nt_fusion *fusion, int together) {
  NT_LIST(row) rows = {0};
  for (int m = 0; m < fusion->count; m++) {
    const nt_sweep *sweep = &fusion->sweeps[m];
    const int *lag = fusion->slopes[m].end;
    for (int t = 0; t <= sweep->taps.count; t++) {
      const nt_tap tap = t < sweep->taps.count ? sweep->taps.at[t] : (nt_tap){.field = sweep->field};
      for (int r = 0; r < together && tap.field >= 0; r++) {
        const row next = {tap.field, r + tap.offset[NT_Z] - lag[NT_Z]};
        int known = 0;
        while (known < rows.count && memcmp(&rows.at[known], &next, sizeof next) != 0)
          known++;
        if (known == rows.count)
          NT_PUSH(fusion->stencil->job, rows, next);
      }
    }
  }
  return rows.count;
}

// It has to save a quarter of the rows.
static bool is_worth_while(const nt_fusion *fusion) {
  int apart = 0;
  for (int m = 0; m < fusion->count; m++) {
    const int together = nt_sweep_rows_together(&fusion->sweeps[m]);
    const nt_fusion alone = {fusion->stencil, &fusion->sweeps[m], &fusion->slopes[m], 1};
    apart += rows_touched(&alone, together) * NM_ROWS_TOGETHER / together;
  }
  const int fused = rows_touched(fusion, NM_ROWS_TOGETHER);
  return fused <= MOST_ROWS && 4 * fused <= 3 * apart;
}

nt_fusion nt_fusion_from(const nt_stencil *stencil, const nt_slope *slopes, int first) {
  const int left = stencil->sweeps.count - first;
  nt_fusion fusion = {stencil, &stencil->sweeps.at[first], &slopes[first], left < NM_MOST_FUSED ? left : NM_MOST_FUSED};
  while (fusion.count > 1 && !(is_possible(&fusion) && is_worth_while(&fusion)))
    fusion.count--;
  return fusion;
}

// A member's results of so many iterations ago.
static const char *results_of(nt_job *job, int member, int age) {
  return nt_format(job, "nm_results%d_%d", member, age);
}

typedef struct member_writer {
  nt_sweep_writer base;
  const nt_loop_writer *loops;
  const nt_fusion *fusion;
  int member;
  nt_code *unpacking;
  nt_texts parameters, arguments;
} member_writer;

// The address and the row's bytes of a field, at an offset from where a member is when the loop is at `left`, and so
// many vectors further back.
static const char *rows_at(const nt_loop_writer *w, const nt_fusion *fusion, int member, nt_tap tap, const char *left,
                           int age) {
  nt_job *job = w->stencil->job;
  const nt_field *field = &w->stencil->fields.at[tap.field];
  const int *lag = fusion->slopes[member].end;
  const char *x = lag[NT_X] + age ? nt_format(job, "%s - %d * nm_lanes", left, lag[NT_X] + age) : left;
  const char *const point[] = {nt_text_moved(job, "nm_top", tap.offset[NT_Z] - lag[NT_Z]), "0",
                               nt_text_moved(job, x, tap.offset[NT_X])};
  return nt_format(job, "&%s, %s * %d", nt_field_text_of_element(w->stencil, field, field->array->name, point),
                   nt_text_operand(job, nt_field_text_of_pitch(w->stencil, field, NT_Z)), field->array->type->bytes);
}

static const char *home_of(const nt_loop_writer *w, const nt_fusion *fusion, int member, const char *left, int age) {
  return rows_at(w, fusion, member, (nt_tap){.field = fusion->sweeps[member].field}, left, age);
}

// What a tap reads, in vectors.
static const char *vectors_of(const member_writer *w, const nt_tap *tap) {
  nt_job *job = w->base.stencil->job;
  const char *loaded = nt_format(job, "nm_load_rows(%s)", rows_at(w->loops, w->fusion, w->member, *tap, "nm_left", 0));
  const int source = source_of(w->fusion, w->member, tap), offset = tap->offset[NT_X];
  if (source < 0)
    return loaded;
  const int age = lag_between(w->fusion, source, w->member, NT_X);
  const char *first = nt_text_moved(job, offset < 0 ? "NM_VECTOR_BYTES" : "0", offset * type_of(w->fusion, 0)->bytes);
  return nt_format(job, "nm_forward_rows(%s, %s, %s, %d, %s)", loaded, results_of(job, source, age + (offset < 0)),
                   results_of(job, source, age - (offset > 0)),
                   lag_between(w->fusion, source, w->member, NT_Z) - tap->offset[NT_Z], first);
}

// A tap that has a source becomes a parameter of the member's function.
static const char *tap_text(const nt_sweep_writer *base, const nt_tap *tap) {
  member_writer *w = (member_writer *)base;
  nt_job *job = base->stencil->job;
  if (tap->field < 0 || source_of(w->fusion, w->member, tap) < 0)
    return nt_text_of_tap(w->loops, tap, true);
  const int number = w->parameters.count;
  NT_PUSH(job, w->parameters, nt_format(job, "nm_row_vectors nm_vectors%d", number));
  NT_PUSH(job, w->arguments, vectors_of(w, tap));
  NT_ADD_LINE(job, w->unpacking, "%s nm_tap%d[NM_ROWS_TOGETHER][nm_lanes];", type_of(w->fusion, 0)->name, number);
  NT_ADD_LINE(job, w->unpacking, "nm_store_rows(nm_tap%d, NM_VECTOR_BYTES, nm_vectors%d);", number, number);
  return nt_format(job, "nm_tap%d[nm_row][nm_lane]", number);
}

// A member that only copies needs no function, whose vectors compilers would move through the stack.
static const char *computing_of(const nt_loop_writer *loops, const nt_fusion *fusion, int member) {
  const nt_stencil *stencil = fusion->stencil;
  nt_job *job = stencil->job;
  const nt_sweep *sweep = &fusion->sweeps[member];
  member_writer w = {
      {loops->program, stencil, sweep, tap_text}, loops, fusion, member, .unpacking = nt_code_block(job, false)};
  if (sweep->value->kind == NT_ACCESS)
    return vectors_of(&w, sweep->taps.at);
  NT_PUSH(job, w.parameters, "");
  NT_PUSH(job, w.arguments, "NM_ROWS_TOGETHER");
  const char *value = nt_stencil_text_of_value(&w.base, w.unpacking);
  const int *lag = fusion->slopes[member].end;
  return nt_format(job, "%s(nm_given, nm_at, %s, 0, nm_left - %d * nm_lanes, %s)",
                   nt_define_vectors(loops, sweep, nt_join(job, w.parameters, ", "), w.unpacking, value),
                   nt_text_moved(job, "nm_top", -lag[NT_Z]), lag[NT_X], nt_join(job, w.arguments, ",\n          "));
}

// Before the first iteration the older results are in memory. All members store level with the rearmost, so that no
// load waits for a store a multiple of 4 KiB away; after the last iteration some results are therefore still due.
nt_code *nt_fusion_loops(const nt_loop_writer *w, const nt_fusion *fusion) {
  nt_job *job = fusion->stencil->job;
  const int history = nt_fusion_history(fusion);
  nt_code *code = nt_code_block(job, false), *rows = nt_code_block(job, true), *iteration = nt_code_block(job, true);
  nt_code *stores = nt_code_block(job, false), *rest = nt_code_block(job, false);
  for (int m = 0; m < fusion->count; m++) {
    const int due = rear_of(fusion) - fusion->slopes[m].end[NT_X];
    NT_ADD_LINE(job, iteration, "const nm_row_vectors %s = %s;", results_of(job, m, 0), computing_of(w, fusion, m));
    NT_ADD_LINE(job, stores, "nm_store_rows(%s, %s);", home_of(w, fusion, m, "nm_left", due), results_of(job, m, due));
    for (int age = history - 1; age > 0; age--) {
      NT_ADD_LINE(job, rows, "nm_row_vectors %s __attribute__((unused)) = nm_load_rows(%s);", results_of(job, m, age),
                  home_of(w, fusion, m, "nm_box.begin[NM_X]", age));
      NT_ADD_LINE(job, stores, "%s = %s;", results_of(job, m, age), results_of(job, m, age - 1));
      if (age <= due)
        NT_ADD_LINE(job, rest, "nm_store_rows(%s, %s);", home_of(w, fusion, m, "nm_box.end[NM_X]", age),
                    results_of(job, m, age));
    }
  }
  nt_code_add(job, iteration, stores);
  const nt_code along_x = {.text =
                               "int64_t nm_left = nm_box.begin[NM_X]; nm_left < nm_box.end[NM_X]; nm_left += nm_lanes",
                           .pragma = "GCC unroll 2"};
  nt_code_add(job, rows, nt_code_for(job, along_x, iteration));
  nt_code_add(job, rows, rest);
  nt_declare_lanes(job, code, type_of(fusion, 0)->name);
  const nt_code along_z = {.type = "int64_t",
                           .name = "nm_top",
                           .first = "nm_box.begin[NM_Z]",
                           .limit = "nm_box.end[NM_Z]",
                           .step = NM_ROWS_TOGETHER};
  nt_code_add(job, code, nt_code_for(job, along_z, rows));
  return code;
}

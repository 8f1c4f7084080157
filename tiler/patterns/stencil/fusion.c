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

typedef struct member_writer {
  nt_sweep_writer base;
  const nt_loop_writer *loops;
  const nt_fusion *fusion;
  int member;
  const char *counters;
  nt_code *iteration;
} member_writer;

// A tap that has a source is first taken into a variable of its own. So is one that is only copied, which compilers
// would move through the stack.
static const char *tap_text(const nt_sweep_writer *base, const nt_tap *tap) {
  const member_writer *w = (const member_writer *)base;
  nt_job *job = base->stencil->job;
  const char *element = nt_text_of_tap(w->loops, tap, true);
  const int source = source_of(w->fusion, w->member, tap);
  if (source < 0 && base->sweep->value->kind != NT_ACCESS)
    return element;
  const char *name = nt_format(job, "nm_tap%d", w->iteration->children.count);
  NT_ADD_LINE(job, w->iteration, "NM_FUSED_LOAD(%s, %d, %s, %s);", name, w->member, w->counters, element);
  if (source >= 0)
    NT_ADD_LINE(job, w->iteration, "NM_FUSED_FORWARD(%s, %d, %d, %d, %d);", name, source,
                lag_between(w->fusion, source, w->member, NT_X),
                lag_between(w->fusion, source, w->member, NT_Z) - tap->offset[NT_Z], tap->offset[NT_X]);
  return nt_format(job, "%s[nm_r][nm_lane]", name);
}

nt_code *nt_fusion_loops(const nt_loop_writer *loops, const nt_fusion *fusion) {
  const nt_stencil *stencil = fusion->stencil;
  nt_job *job = stencil->job;
  const char *counters = nt_format(job, "%s, %s", stencil->counter[NT_Z], stencil->counter[NT_X]);
  nt_code *code = nt_code_block(job, false), *rows = nt_code_block(job, true), *iteration = nt_code_block(job, true);
  nt_texts lags = {0};
  for (int m = 0; m < fusion->count; m++) {
    const nt_sweep *sweep = &fusion->sweeps[m];
    NT_PUSH(job, lags, nt_text_of_triple(job, fusion->slopes[m].end));
    NT_ADD_LINE(job, rows, "NM_FUSED_START(%d, &%s, %s, nm_box);", m, nt_sweep_text_of_row(loops, sweep),
                stencil->counter[NT_Z]);
    const member_writer w = {{loops->program, stencil, sweep, tap_text}, loops, fusion, m, counters, iteration};
    const char *value = nt_stencil_text_of_value(&w.base, iteration);
    NT_ADD_LINE(job, iteration, "NM_FUSED_COMPUTE(%d, %s, %s);", m, counters, value);
  }
  NT_ADD_LINE(job, iteration, "NM_FUSED_STORE();");
  NT_ADD_LINE(job, rows, "NM_FUSED_TRIPS(nm_box)");
  nt_code_add(job, rows, iteration);
  NT_ADD_LINE(job, rows, "NM_FUSED_FINISH(nm_box);");
  NT_ADD_LINE(job, code, "NM_FUSED_SWEEPS(%s, %d, %d, %s);", type_of(fusion, 0)->name, nt_fusion_history(fusion),
              rear_of(fusion), nt_join(job, lags, ", "));
  NT_ADD_LINE(job, code, "NM_FUSED_ROWS(nm_box)");
  nt_code_add(job, code, rows);
  return code;
}

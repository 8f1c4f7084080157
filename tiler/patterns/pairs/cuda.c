// A general contraction as one kernel, on runtime/nestmark/pairs/cuda.cuh.
#include "tiler/patterns/pairs/writer.h"

enum { SLICE_BYTES = 128, DEEPEST_SLICE = 16, UNROLLED_NODES = 24 };

static const char *const held_subscript = "[nm_r][nm_c]";

// Over a thread's points. Those beyond the edge run only `everywhere`. Columns are the more often made of several
// loops, so their counters are worked out once.
static nt_code *each_point(const nt_pairs_writer *w, nt_code *code, bool everywhere) {
  nt_job *job = w->job;
  code = nt_pairs_at(w, NT_ROW, "nm_own.row(nm_r)", code);
  code = nt_code_if(job, everywhere ? NULL : "nm_own.holds(nm_r, nm_c)", code, NULL);
  code = nt_counted_loop(job, "nm_r", "nm_tiling::lane_rows", "unroll", code);
  return nt_counted_loop(job, "nm_c", "nm_tiling::lane_columns", "unroll",
                         nt_pairs_at(w, NT_COLUMN, "nm_own.column(nm_c)", code));
}

static bool lies_along_depth(const nt_pairs_writer *w, const nt_element *operand) {
  const nt_levels lines = w->p->levels[operand->side];
  return !nt_is_computed(operand) && !nt_level_is_contiguous(operand->accesses.at[0], lines.at[lines.count - 1]);
}

static nt_code *lambda(nt_job *job, const char *head, nt_code *body) {
  nt_code *code = nt_code_block(job, false);
  NT_ADD_LINE(job, code, "%s", head);
  nt_code_add(job, code, body);
  NT_ADD_LINE(job, code, ");");
  return code;
}

static nt_code *fetch_code(const nt_pairs_writer *w, const nt_element *operand) {
  nt_job *job = w->job;
  const char *name = nt_element_name(w, operand);
  if (!nt_is_computed(operand))
    return lambda(job,
                  nt_format(job, "%s.fetch(nm_own, nm_slice + 1, %s, [&](int64_t nm_step)", name,
                            nt_element_variable(operand)->name),
                  nt_step_offset(w, operand, "nm_step", "return "));
  nt_code *value = nt_code_block(job, true);
  nt_code *step = nt_pairs_at(w, NT_DEPTH, "nm_step", nt_operand_value(w, operand, "return "));
  nt_code_add(job, value, nt_pairs_at(w, operand->side, "nm_line", step));
  return lambda(job, nt_format(job, "%s.compute(nm_own, nm_slice + 1, [&](int64_t nm_line, int64_t nm_step)", name),
                value);
}

static nt_code *slices_code(const nt_pairs_writer *w) {
  nt_job *job = w->job;
  nt_code *fetches = nt_code_block(job, false), *step = nt_code_block(job, false);
  NT_EACH (const nt_element, operand, w->p->operands) {
    const char *name = nt_element_name(w, operand);
    nt_code_add(job, fetches, fetch_code(w, operand));
    NT_ADD_LINE(job, step, "%s.read(nm_slice, nm_k);", name);
  }
  const nt_pairs_subscripts at = {.held = held_subscript, .operand = {[NT_ROW] = "[nm_r]", [NT_COLUMN] = "[nm_c]"}};
  const nt_element *mask = nt_mask_of(w->p);
  const char *taken = mask ? nt_format(job, "%s%s", nt_element_name(w, mask), at.operand[mask->side]) : NULL;
  nt_code_add(job, step, each_point(w, nt_code_if(job, taken, nt_pairs_step(w, at, (nt_accesses){0}), NULL), true));
  int nodes = 0;
  NT_EACH (nt_statement *const, statement, w->p->step)
    nodes += (*statement)->value->size;
  nt_code *slice = nt_code_block(job, false);
  NT_ADD_LINE(job, slice, "nm_await_copies<0>();");
  NT_ADD_LINE(job, slice, "__syncthreads();");
  nt_code_add(job, slice, fetches);
  NT_ADD_LINE(job, slice, "nm_commit_copies();");
  NT_ADD_LINE(job, slice, "const int nm_steps = nm_own.steps_in(nm_slice);");
  step = nt_pairs_at(w, NT_DEPTH, "nm_slice * nm_tiling::slice_depth + nm_k", step);
  nt_code *any = nt_counted_loop(job, "nm_k", "nm_steps", "unroll 1", step);
  nt_code *whole = nt_counted_loop(job, "nm_k", "nm_tiling::slice_depth", "unroll", step);
  nt_code_add(job, slice,
              nodes > UNROLLED_NODES ? any : nt_code_if(job, "nm_steps == nm_tiling::slice_depth", whole, any));
  const nt_code header = {.type = "int64_t",
                          .name = "nm_slice",
                          .first = "-1",
                          .limit = "nm_own.slices()",
                          .step = 1,
                          .pragma = "unroll 1"};
  return nt_code_for(job, header, slice);
}

static nt_code *kernel_body(const nt_pairs_writer *w) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false);
  if (nt_pairs_condition(w)) {
    NT_ADD_LINE(job, code, "bool nm_has_point = false;");
    nt_code_add(
        job, code,
        each_point(w, nt_code_if(job, nt_pairs_condition(w), nt_code_line(job, "nm_has_point = true;"), NULL), false));
    nt_code_add(job, code, nt_code_if(job, "!nm_any_in_block(nm_has_point)", nt_code_line(job, "return;"), NULL));
  }
  NT_EACH (const nt_element, operand, w->p->operands) {
    const char *name = nt_element_name(w, operand);
    NT_ADD_LINE(job, code, "nm_staged<nm_tiling, %s, %s, /* along depth */ %s, %d> %s;",
                nt_element_variable(operand)->type->name, operand->side == NT_ROW ? "NM_OF_ROWS" : "NM_OF_COLUMNS",
                lies_along_depth(w, operand) ? "true" : "false", (int)(operand - w->p->operands.at), name);
    if (!nt_is_computed(operand))
      nt_code_add(job, code,
                  lambda(job, nt_format(job, "%s.locate(nm_own, [&](int64_t nm_line)", name),
                         nt_line_offset(w, operand, "nm_line", "return ")));
  }
  NT_EACH (const nt_element, held, w->p->held)
    NT_ADD_LINE(job, code, "%s %s[nm_tiling::lane_rows][nm_tiling::lane_columns] = {};",
                nt_element_variable(held)->type->name, nt_element_name(w, held));
  nt_code_add(job, code, each_point(w, nt_pairs_begin(w, held_subscript), false));
  nt_code_add(job, code, slices_code(w));
  nt_code_add(job, code, each_point(w, nt_pairs_end(w, held_subscript), false));
  nt_code *body = nt_code_block(job, false);
  NT_ADD_LINE(job, body, "const nm_pairs_tile<nm_tiling> nm_own(nm_shape);");
  nt_code_add(job, body, nt_pairs_at(w, NT_BATCH, "nm_own.batch", code));
  nt_code_prune(body);
  return body;
}

nt_code *nt_pairs_on_cuda(const nt_pairs_writer *w) {
  nt_job *job = w->job;
  nt_code *body = kernel_body(w);
  nt_texts parameters = {0}, arguments = {0};
  NT_PUSH(job, parameters, "const nm_pairs_shape nm_shape");
  nt_program_pass(w->program, body, w->p->statements, NT_WRITTEN, &parameters, &arguments);
  const char *kernel = nt_program_define(
      w->program,
      "template <class nm_tiling>\nstatic __global__ void __launch_bounds__(nm_tiling::threads, nm_tiling::resident)",
      "pairs", nt_format(job, "(%s)", nt_join(job, parameters, ", ")), body);
  int depth = DEEPEST_SLICE;
  while (depth * nt_elements_bytes(w->p->operands) > SLICE_BYTES)
    depth /= 2;
  nt_code *code = nt_code_block(job, false);
  NT_ADD_LINE(job, code, "NM_TRY((nm_launch_pairs</* held bytes */ %d, /* slice depth */ %d>(",
              nt_elements_bytes(w->p->held), depth);
  NT_ADD_LINE(job, code, "    nm_env, %s, [](auto nm_tiling) { return %s<decltype(nm_tiling)>; }, %s)));", w->shape,
              kernel, nt_join(job, arguments, ", "));
  return code;
}

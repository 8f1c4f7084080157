// Writes a contraction as calls of runtime/nestmark/contraction/. An operand that is no plain strided matrix is first
// computed into a copy, which costs its area where the product costs its volume. A result that is narrower than the
// arithmetic is summed in a copy too.
#include "tiler/patterns/contraction/writer.h"
#include "tiler/schedule/schedules.h"

// One of a product's matrices.
typedef struct matrix {
  const char *at, *stride[NT_ROLE_COUNT];
  bool row_major;
} matrix;

static bool runs_along(const nt_product_writer *w, const nt_access *access, nt_loop_role role) {
  const nt_levels levels = w->c->levels[role];
  return nt_access_is_linear(access) && nt_level_is_contiguous(access, levels.at[levels.count - 1]);
}

static matrix in_place(const nt_product_writer *w, const nt_access *access, nt_matrix_role role) {
  const nt_leaves leaves = {.context = w};
  matrix m = {.at = nt_format(w->job, "&%s", nt_product_access(&leaves, access)),
              .row_major = runs_along(w, access, nt_matrix_axes[role][1])};
  for (nt_loop_role r = 0; r < NT_ROLE_COUNT; r++)
    m.stride[r] =
        w->c->levels[r].count ? nt_level_stride(w->job, access, w->c->levels[r].at[w->c->levels[r].count - 1]) : "0";
  return m;
}

// Whether the runtime can read an operand where it lies. It reads the whole box, so the source must do so too.
static bool lies_ready(const nt_product_writer *w, nt_factors operand, nt_matrix_role role) {
  const nt_contraction *c = w->c;
  const nt_expr *expr = operand.at[0].expr;
  if (operand.count > 1 || operand.at[0].divides || expr->kind != NT_ACCESS)
    return false;
  const nt_access *access = expr->access;
  const nt_variable *result = c->statement->write->variable;
  bool ready = access->variable != result && access->variable->type->bytes == c->type->bytes &&
               access->variable->type->floating == c->type->floating &&
               (runs_along(w, access, nt_matrix_axes[role][0]) || runs_along(w, access, nt_matrix_axes[role][1]));
  for (nt_loop_role r = 0; r < NT_ROLE_COUNT; r++)
    ready = ready && nt_levels_are_even(c, c->levels[r], access);
  const nt_loops opposite = nt_loops_of_levels(c->levels[role == NT_LEFT ? NT_COLUMN : NT_ROW]);
  return ready && isl_set_is_subset(c->box, nt_contraction_shadow(c, ~opposite)) == isl_bool_true;
}

// Adds a dense matrix to the copies.
static matrix copied(const nt_product_writer *w, nt_matrix_role role, bool row_major, bool batched, nt_copies *copies) {
  nt_job *job = w->job;
  const nt_levels *levels = w->c->levels;
  const nt_loop_role order[] = {NT_BATCH, nt_matrix_axes[role][!row_major], nt_matrix_axes[role][row_major]};
  nt_copy copy = {.name = role == NT_RESULT ? "nm_sums" : nt_format(job, "nm_operand%d", copies->count)};
  for (int r = !batched; r < 3; r++)
    for (int i = 0; i < levels[order[r]].count; i++)
      NT_PUSH(job, copy.levels, levels[order[r]].at[i]);
  NT_PUSH(job, *copies, copy);
  matrix m = {.at = copy.name, .row_major = row_major};
  m.stride[order[2]] = "1";
  m.stride[order[1]] = nt_product_trips(w, levels[order[2]]);
  m.stride[NT_BATCH] = batched ? nt_text_times(job, nt_product_trips(w, levels[order[1]]), m.stride[order[1]]) : "0";
  return m;
}

// Adds the code that computes an operand into a copy, with zeros where the source multiplies nothing.
static matrix computed(const nt_product_writer *w, nt_factors operand, nt_matrix_role role, nt_copies *copies,
                       nt_code *code) {
  nt_job *job = w->job;
  const nt_contraction *c = w->c;
  const nt_accesses reads = nt_reads_of_factors(job, operand);
  const nt_loop_role *axes = nt_matrix_axes[role];
  // An image runs along both, and its rows are longer than a filter's.
  const bool along_columns = role == NT_RIGHT && reads.count && runs_along(w, reads.at[0], axes[1]);
  const bool row_major = along_columns || !reads.count || !runs_along(w, reads.at[0], axes[0]);
  const bool batched = nt_loops_of_factors(operand) & nt_loops_of_levels(c->levels[NT_BATCH]);
  const matrix m = copied(w, role, row_major, batched, copies);
  const nt_copy copy = copies->at[copies->count - 1];

  isl_set *used = nt_contraction_shadow(c, nt_loops_of_levels(copy.levels) | nt_loops_of_levels(c->outer));
  const char *value = nt_product_factors(w, operand, nt_type_named(w->element));
  const char *is_used = nt_product_condition(w, used);
  if (is_used)
    value = nt_format(job, "%s ? %s : 0", is_used, value);
  nt_code_add(job, code, nt_product_fill(w, copy, value));
  return m;
}

static void add_matrix(const nt_product_writer *w, nt_code *code, matrix m, nt_matrix_role role) {
  nt_job *job = w->job;
  const nt_triangle triangle = w->c->triangle[role];
  const char name = "abc"[role];
  NT_ADD_LINE(job, code, "nm_call.%c = nm_matrix_at(%s, %s, %s);", name, m.at, m.stride[nt_matrix_axes[role][0]],
              m.stride[nt_matrix_axes[role][1]]);
  if (strcmp(m.stride[NT_BATCH], "0") != 0)
    NT_ADD_LINE(job, code, "nm_call.%c.batch_stride = %s;", name, m.stride[NT_BATCH]);
  if (!triangle.part)
    return;
  NT_ADD_LINE(job, code, "nm_call.%c.part = %s;", name, triangle.part);
  NT_ADD_LINE(job, code, "nm_call.%c.diagonal = %s;", name, nt_product_value(w, triangle.diagonal));
  if (w->in_chunk)
    NT_ADD_LINE(job, code, "nm_call.%c.diagonal += nm_current.first[%s] - nm_current.first[%s];", name,
                nt_role_names[nt_matrix_axes[role][0]], nt_role_names[nt_matrix_axes[role][1]]);
}

// A term's scalars are evaluated only where the source evaluates them: `100 / p` may stand in a loop to p.
static nt_code *set_alpha(const nt_product_writer *w, const nt_product_term *term) {
  nt_job *job = w->job;
  const nt_factors scalars = term->scalars;
  const bool at_once = !w->c->type->floating || !scalars.count || (scalars.count == 1 && !scalars.at[0].divides);
  nt_code *code = nt_code_block(job, false);
  NT_ADD_LINE(job, code, "nm_call.alpha = %s;",
              nt_product_scalar(w, term->negative, at_once ? scalars : (nt_factors){0}));
  for (int i = 0; i < scalars.count && !at_once; i++) {
    nt_factor by = {scalars.at[i].expr, false};
    NT_ADD_LINE(job, code, "nm_product_scale(&nm_call, %s, /* divides */ %s);",
                nt_product_scalar(w, false, (nt_factors){&by, 1}), scalars.at[i].divides ? "true" : "false");
  }
  isl_set *has_terms = nt_keep(job, isl_set_params(isl_set_copy(w->c->statement->domain)));
  return nt_code_if(job, scalars.count ? nt_text_of_condition(job, has_terms, w->c->guard) : NULL, code, NULL);
}

static bool sums_in_copy(const nt_contraction *c) {
  return c->type != c->statement->write->variable->type;
}

// What the first product does to the values that it finds in its result.
static nt_code *set_beta(const nt_product_writer *w) {
  nt_job *job = w->job;
  const nt_contraction *c = w->c;
  nt_code *overwrite = nt_code_line(job, "nm_call.overwrites = true;");
  if (sums_in_copy(c))
    return overwrite;
  if (!c->start)
    return nt_code_block(job, false);
  const char *beta = c->overwrites ? NULL : nt_product_scalar(w, c->beta.negative, c->beta.scalars);
  return nt_code_if(job, w->in_chunk ? "nm_current.first[NM_DEPTH] == 0" : NULL,
                    beta ? nt_code_line(job, nt_format(job, "nm_call.beta = %s;", beta)) : overwrite, NULL);
}

// The counters stand at the box's corner, so each matrix starts at the element that the source names.
static nt_code *call(const nt_product_writer *w, int term, const matrix matrices[NT_MATRIX_COUNT]) {
  static const char *const layouts[] = {"NM_COLUMN_MAJOR", "NM_ROW_MAJOR"};
  nt_job *job = w->job;
  const nt_contraction *c = w->c;
  const char *work = w->in_chunk ? "nm_product_work" : "nm_work";
  nt_code *code = nt_code_block(job, true);
  for (int level = 0; level < c->statement->depth; level++)
    if (!(nt_loops_of_levels(c->outer) >> level & 1))
      nt_code_add(job, code,
                  nt_code_constant(job, "const int64_t", nt_product_counter(w, level), nt_product_first(w, level)));
  NT_ADD_LINE(job, code, "nm_product nm_call = nm_product_sized(%s);", nt_product_sizes(w));
  for (nt_matrix_role role = 0; role < NT_MATRIX_COUNT; role++)
    add_matrix(w, code, matrices[role], role);
  nt_code_add(job, code, set_alpha(w, &c->terms.at[term]));
  if (term == 0)
    nt_code_add(job, code, set_beta(w));
  if (w->on_gpu)
    NT_ADD_LINE(job, code, "NM_TRY((nm_multiply<%s, %s, %s>(nm_env, nm_call, %s)));", w->element,
                layouts[matrices[NT_LEFT].row_major], layouts[matrices[NT_RIGHT].row_major], work);
  else
    NT_ADD_LINE(job, code, "nm_multiply_%c%d(nm_env, nm_call, %s);", c->type->floating ? 'f' : 'u', 8 * c->type->bytes,
                work);
  return code;
}

// One product for each term. All operands are computed before the first changes the result's array.
static nt_code *products(const nt_product_writer *w, nt_copies *copies) {
  nt_job *job = w->job;
  const nt_contraction *c = w->c;
  nt_code *code = nt_code_block(job, false), *calls = nt_code_block(job, false);
  matrix matrices[NT_MATRIX_COUNT];
  const bool copies_sums = sums_in_copy(c);
  matrices[NT_RESULT] = copies_sums ? copied(w, NT_RESULT, true, c->levels[NT_BATCH].count, copies)
                                    : in_place(w, c->statement->write, NT_RESULT);
  for (int t = 0; t < c->terms.count; t++) {
    for (nt_matrix_role role = NT_LEFT; role <= NT_RIGHT; role++) {
      const nt_factors factors = c->terms.at[t].operand[role];
      matrices[role] = lies_ready(w, factors, role) ? in_place(w, factors.at[0].expr->access, role)
                                                    : computed(w, factors, role, copies, code);
    }
    nt_code_add(job, calls, call(w, t, matrices));
  }
  nt_code_add(job, code, calls);
  if (copies_sums)
    nt_code_add(job, code, nt_product_add_copy(w, copies->at[0]));
  return code;
}

static bool computes_operand(const nt_product_writer *w, nt_matrix_role role) {
  NT_EACH (const nt_product_term, term, w->c->terms)
    if (!lies_ready(w, term->operand[role], role))
      return true;
  return false;
}

static void explain(const nt_product_writer *w, int computed_operands) {
  const nt_contraction *c = w->c;
  const char *loops[NT_ROLE_COUNT];
  for (nt_loop_role role = 0; role < NT_ROLE_COUNT; role++) {
    nt_texts names = {0};
    for (int i = 0; i < c->levels[role].count; i++)
      NT_PUSH(w->job, names, nt_counter_name(c->statement, c->levels[role].at[i]));
    loops[role] = names.count ? nt_join(w->job, names, " ") : "none";
  }
  nt_program_note(w->program, "%s is a contraction: rows %s, columns %s, depth %s, batches %s%s", c->statement->name,
                  loops[NT_ROW], loops[NT_COLUMN], loops[NT_DEPTH], loops[NT_BATCH],
                  c->triangle[NT_RESULT].part ? "; its result is a triangle" : "");
  if (computed_operands)
    nt_program_note(w->program, "  operands computed into scratch memory: %d of %d", computed_operands,
                    2 * c->terms.count);
  if (sums_in_copy(c))
    nt_program_note(w->program, "  it computes in %s, which is wider than its result", c->type->name);
  if (c->start)
    nt_program_note(w->program, "  it takes over %s, which %s its result", c->start->name,
                    c->overwrites ? "clears" : "scales");
}

// The sizes at which the product is faster than plain loops; NULL: all.
static const char *repays_on_cpu(const nt_product_writer *w) {
  const nt_levels *levels = w->c->levels;
  nt_texts conditions = {0};
  for (nt_matrix_role role = NT_LEFT; role <= NT_RIGHT; role++)
    if (computes_operand(w, role))
      NT_PUSH(w->job, conditions,
              nt_format(w->job, "nm_operand_repays_its_copy(%s, %s)",
                        nt_product_trips(w, levels[role == NT_LEFT ? NT_COLUMN : NT_ROW]),
                        nt_product_trips(w, levels[NT_DEPTH])));
  if (w->c->outer.count)
    NT_PUSH(w->job, conditions, nt_format(w->job, "nm_product_repays_a_call(nm_env, %s)", nt_product_sizes(w)));
  return conditions.count ? nt_join(w->job, conditions, " && ") : NULL;
}

// What a thread that sums one element pays for each step. A load that strides across the lanes counts as several.
static int loads_of_step(const nt_product_writer *w) {
  enum { STRIDED_LOADS = 6 };
  const nt_levels columns = w->c->levels[NT_COLUMN];
  const nt_accesses accesses = w->c->statement->accesses;
  int loads = 0;
  for (int a = 0; a < accesses.count; a++) {
    const bool strided = nt_loops_of_access(accesses.at[a]) >> columns.at[columns.count - 1] & 1 &&
                         !runs_along(w, accesses.at[a], NT_COLUMN);
    if (accesses.at[a]->variable != w->c->statement->write->variable && accesses.at[a]->variable->extents.count)
      loads += strided ? STRIDED_LOADS : 1;
  }
  return loads;
}

// The sizes at which it is faster than a thread for each element; NULL: all. A lone launch decides that for itself.
static const char *repays_on_gpu(const nt_product_writer *w, nt_copies copies) {
  const nt_contraction *c = w->c;
  const int launches = copies.count + c->terms.count;
  if ((launches == 1 && !c->outer.count) || c->reads_result_array)
    return NULL;
  nt_texts lengths = {0};
  NT_EACH (const nt_copy, copy, copies)
    NT_PUSH(w->job, lengths, nt_product_trips(w, copy->levels));
  return nt_format(w->job,
                   "nm_products_repay(nm_env, nm_product_sized(%s), {/* rounds */ %s, /* terms */ %d, /* copies */ %d, "
                   "/* copied */ %s, /* loads */ %d})",
                   nt_product_sizes(w), nt_product_trips(w, c->outer), c->terms.count, copies.count,
                   copies.count ? nt_join(w->job, lengths, " + ") : "0", loads_of_step(w));
}

static nt_code *plain_loops(const nt_product_writer *w) {
  const nt_scop *scop = w->program->scop;
  nt_statements own = {0};
  for (int s = 0; s < scop->statements.count; s++)
    if (scop->statements.at[s] == w->c->start || scop->statements.at[s] == w->c->statement)
      NT_PUSH(w->job, own, scop->statements.at[s]);
  return nt_classic_code(w->program, own, NT_PLAIN);
}

// For the sizes at which the products do not repay their copies and calls, or the copies cannot be made small enough.
static nt_code *without_products(const nt_product_writer *w) {
  const bool by_threads = w->on_gpu && !w->c->reads_result_array;
  nt_program_note(w->program, "  at sizes that do not repay that, %s",
                  by_threads ? "a thread sums each element" : "it runs as plain loops");
  return by_threads ? nt_product_by_threads(w) : plain_loops(w);
}

const char *nt_contraction_write(nt_program *program, const nt_contraction *c) {
  nt_job *job = program->job;
  const nt_product_writer whole = {
      program, job, c, c->type->floating ? c->type->name : "unsigned", program->options.target == NT_CUDA, false};
  nt_product_writer w = whole;
  w.in_chunk = sums_in_copy(c) || computes_operand(&whole, NT_LEFT) || computes_operand(&whole, NT_RIGHT);
  nt_copies copies = {0};
  nt_code *code = products(&w, &copies);
  if (w.in_chunk)
    code = nt_product_for_chunks(&w, copies, code);
  for (int i = c->outer.count - 1; i >= 0; i--)
    code = nt_product_loop(&whole, c->outer.at[i], code);
  explain(&whole, copies.count - sums_in_copy(c));

  const char *repays = whole.on_gpu ? repays_on_gpu(&whole, copies) : repays_on_cpu(&whole);
  const char *bytes = nt_format(job, "nm_product_work_bytes(nm_env, %s)", nt_product_sizes(&whole));
  nt_code *choice = nt_code_block(job, w.in_chunk);
  if (w.in_chunk) {
    const char *plan = nt_product_plan_chunks(&whole, copies, repays);
    NT_ADD_LINE(job, choice, "const nm_chunks nm_plan = %s;", plan);
    repays = "nm_plan.count";
    bytes = nt_format(job, "%s.bytes", plan);
  } else if (repays) {
    bytes = nt_format(job, "(%s ? %s : 0)", repays, bytes);
  }
  nt_code_add(job, choice, nt_code_if(job, repays, code, repays ? without_products(&whole) : NULL));
  nt_code_add(job, program->body, nt_code_if(job, nt_text_of_condition(job, c->guard, NULL), choice, NULL));
  return bytes;
}

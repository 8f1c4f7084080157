// Writes a substitution's update and finish as functions for the runtime. The finish runs on registers, so that the GPU
// can load its operands before the chain of rows begins, and store its results after.
#include "tiler/analysis/reductions.h"
#include "tiler/patterns/recurrence/instance.h"
#include "tiler/patterns/recurrence/substitution.h"
#include "tiler/patterns/recurrence/wavefront.h"
#include "tiler/schedule/schedules.h"

enum { ROW, PIVOT, SYSTEM };

static const char *const names[] = {"nm_row", "nm_system"};

// An element that the finish touches.
typedef struct element {
  const nt_variable *array;
  isl_multi_aff *subscripts; // NULL for a private scalar
  const char *name;
  bool is_loaded, is_written;
} element;

typedef struct writer {
  nt_job *job;
  nt_program *program;
  const nt_substitution *s;
  bool on_gpu;
  NT_LIST(element) elements; // the first is the sum
  const nt_placed *placed;   // the statement being written
  nt_code *prepare;          // on the GPU: what is done for a row beforehand
  nt_texts operands;         // and the fields that it fills
} writer;

static element *element_for(writer *w, const nt_variable *array, isl_multi_aff *subscripts, bool is_read) {
  if (nt_variables_hold(w->s->privates, array))
    subscripts = NULL;
  NT_EACH (element, e, w->elements)
    if (e->array == array && (!subscripts || isl_multi_aff_plain_is_equal(e->subscripts, subscripts) == isl_bool_true))
      return e;
  const char *name = w->elements.count ? nt_format(w->job, "nm_%s%d", array->legal_name, w->elements.count) : "nm_sum";
  NT_PUSH(w->job, w->elements,
          (element){array, subscripts, name, .is_loaded = is_read && subscripts && w->elements.count});
  return &w->elements.at[w->elements.count - 1];
}

static element *element_of(writer *w, const nt_access *access) {
  return element_for(w, access->variable, nt_placed_subscripts(w->job, w->placed, access), !access->is_write);
}

static const char *memory_text(const writer *w, const element *e) {
  if (nt_program_holds_by_value(w->program, e->array))
    return e->array->name;
  return nt_format(w->job, "%s[%s]", e->array->name, nt_text_of_offset(w->job, e->array, e->subscripts, names));
}

static const char *access_text(const nt_leaves *leaves, const nt_access *access) {
  return element_of((writer *)leaves->context, access)->name;
}

static const char *counter_text(const nt_leaves *leaves, int level) {
  const writer *w = leaves->context;
  isl_multi_aff *counter = isl_multi_aff_from_aff(isl_multi_aff_get_at(w->placed->back, level));
  return nt_text_of_offset(w->job, &(nt_variable){.extents.count = 1}, nt_keep(w->job, counter), names);
}

static bool is_fixed(writer *w, const nt_expr *expr) {
  const element *e = expr->kind == NT_ACCESS ? element_of(w, expr->access) : NULL;
  bool fixed = !e || (e->is_loaded && !e->is_written);
  NT_EACH (nt_expr *const, operand, expr->operands)
    fixed &= is_fixed(w, *operand);
  return fixed;
}

// A division by what is known beforehand goes through a reciprocal that is prepared then.
static nt_expr *with_divisors(writer *w, const nt_expr *expr, const nt_leaves *leaves, bool is_lazy) {
  nt_job *job = w->job;
  nt_expr *copy = nt_duplicate(job, expr, sizeof *expr);
  copy->operands = (nt_exprs){0};
  NT_EACH (nt_expr *const, operand, expr->operands)
    NT_PUSH(job, copy->operands, with_divisors(w, *operand, leaves, is_lazy || nt_expr_is_lazy(expr)));
  if (is_lazy || expr->kind != NT_BINARY || !copy->operands.count || strcmp(expr->text, "/") != 0 ||
      !expr->type->floating || !is_fixed(w, expr->operands.at[1]))
    return copy;
  const char *field = nt_format(job, "divisor%d", w->operands.count);
  NT_PUSH(job, w->operands, nt_format(job, "nm_divisor<%s> %s;", expr->type->name, field));
  NT_ADD_LINE(job, w->prepare, "nm_ready.%s.set(%s);", field, nt_text_of_expr(job, expr->operands.at[1], leaves));
  copy->kind = NT_CALL;
  copy->text = nt_format(job, "nm_ready.%s.divide", field);
  copy->operands.count = 1;
  NT_PUSH(job, copy->operands, NT_NEW(job, nt_expr, .kind = NT_NUMBER, .text = "nm_speculates"));
  return copy;
}

static const char *update_operand(const nt_leaves *leaves, const nt_access *access) {
  const nt_substitution *s = leaves->context;
  return access == s->weight ? "nm_weight" : access == s->solved ? "nm_solved" : "nm_sum";
}

static void find_elements(writer *w) {
  const nt_access *sum = w->s->update.statement->write;
  element_for(w, sum->variable, nt_element_of_row(w->s, sum), true);
  NT_EACH (const nt_placed, placed, w->s->finish) {
    w->placed = placed;
    NT_EACH (nt_access *const, access, placed->statement->accesses)
      element_of(w, *access)->is_written |= (*access)->is_write;
  }
}

static nt_code *finish_code(writer *w) {
  nt_job *job = w->job;
  const nt_leaves leaves = {access_text, counter_text, w};
  nt_code *code = nt_code_block(job, false), *stores = nt_code_block(job, false);
  NT_EACH (const element, e, w->elements) {
    const char *type = e->array->type->name, *value = e->is_loaded ? memory_text(w, e) : "0";
    if (e->is_loaded && w->on_gpu) {
      NT_PUSH(job, w->operands, nt_format(job, "%s %s;", type, e->name));
      NT_ADD_LINE(job, w->prepare, "[[maybe_unused]] const %s %s = nm_ready.%s = %s;", type, e->name, e->name, value);
      value = nt_format(job, "nm_ready.%s", e->name);
    }
    if (e != w->elements.at)
      nt_code_add(job, code, nt_code_constant(job, type, e->name, value));
    if (e->subscripts && (e->is_written || e == w->elements.at))
      NT_ADD_LINE(job, stores, "%s = %s;", memory_text(w, e), e->name);
  }
  NT_EACH (const nt_placed, placed, w->s->finish) {
    w->placed = placed;
    const nt_expr *value =
        w->on_gpu ? with_divisors(w, placed->statement->value, &leaves, false) : placed->statement->value;
    NT_ADD_LINE(job, code, "%s = %s;", access_text(&leaves, placed->statement->write),
                nt_text_of_expr(job, value, &leaves));
  }
  nt_code_add(job, code, nt_code_if(job, w->on_gpu ? "nm_stores" : NULL, stores, NULL));
  NT_ADD_LINE(job, code, "return %s;",
              element_for(w, w->s->solved->variable, nt_element_of_row(w->s, w->s->solved), false)->name);
  return code;
}

static const char *define_solver(writer *w, const char **value) {
  nt_job *job = w->job;
  const nt_statement *update = w->s->update.statement;
  const char *type = update->write->variable->type->name;
  nt_instance solver = {"solver", update->write->variable->type, nt_placed_statements(job, w->s->finish),
                        .header = "recurrence/substitution_instance.h"};
  NT_PUSH(job, solver.statements, w->s->update.statement);
  const char *updated = nt_text_of_expr(job, update->value, &(nt_leaves){update_operand, NULL, w->s});
  NT_PUSH(job, solver.methods,
          (nt_method){type, "nm_update", nt_format(job, "%s nm_sum, %s nm_weight, %s nm_solved", type, type, type),
                      nt_code_line(job, nt_format(job, "return %s;", updated))});
  w->prepare = nt_code_block(job, false);
  find_elements(w);
  nt_code *finish = finish_code(w);
  const char *place = "int64_t nm_row, int64_t nm_system";
  if (w->on_gpu) {
    const bool varies = nt_code_mentions(w->prepare, "nm_system");
    NT_PUSH(job, solver.members,
            nt_format(job, "static constexpr bool nm_systems_share_operands = %s", varies ? "false" : "true"));
    NT_PUSH(job, solver.members, nt_format(job, "struct nm_operands { %s }", nt_join(job, w->operands, " ")));
    NT_PUSH(job, solver.methods,
            (nt_method){"void", "nm_prepare", nt_format(job, "%s, nm_operands &nm_ready", place), w->prepare});
    place = nt_format(job, "%s, const nm_operands &nm_ready, bool nm_speculates, bool nm_stores", place);
  }
  NT_PUSH(job, solver.methods, (nt_method){type, "nm_finish", nt_format(job, "%s nm_sum, %s", type, place), finish});
  return nt_define_instance(w->program, &solver, value);
}

// The coordinate along which an access of the update runs through memory as a product needs it: forwards along systems,
// and along rows and pivots in the direction of `*sense`, which the first call sets. -1 if there is none.
static int contiguous_axis(const writer *w, const nt_access *access, long *sense) {
  isl_multi_aff *subscripts = nt_placed_subscripts(w->job, &w->s->update, access);
  for (int axis = ROW; axis <= SYSTEM; axis++) {
    if (!nt_is_contiguous(subscripts, axis))
      continue;
    const long step = *nt_text_of_stride(w->job, access->variable, subscripts, axis) == '-' ? -1 : 1;
    *sense = *sense || axis == SYSTEM ? *sense : step;
    if (step == (axis == SYSTEM ? 1 : *sense))
      return axis;
  }
  return -1;
}

// The runtime's nm_product_form, or NULL if the updates of a block are no product.
static const char *product_form(const writer *w, long *sense) {
  const nt_substitution *s = w->s;
  if (!s->has_systems || !s->sign || nt_moves_with(nt_placed_subscripts(w->job, &s->update, s->weight), SYSTEM))
    return NULL;
  const int weight = contiguous_axis(w, s->weight, sense), sum = contiguous_axis(w, s->update.statement->write, sense);
  const int solved =
      nt_variables_hold(s->privates, s->solved->variable) ? SYSTEM : contiguous_axis(w, s->solved, sense);
  if (weight < 0 || sum < 0 || solved < 0)
    return NULL;
  return nt_format(w->job, "NM_PRODUCTS%s%s", sum == ROW ? " | NM_SUMS_ALONG_ROWS" : "",
                   solved == PIVOT ? " | NM_SOLVED_ALONG_PIVOTS" : "");
}

static const char *view_text(const writer *w, const nt_access *access, bool by_row, bool by_pivot) {
  const int axes[] = {by_row ? ROW : -1, by_pivot ? PIVOT : -1, w->s->has_systems ? SYSTEM : -1};
  return nt_text_of_view(w->job, access->variable, nt_placed_subscripts(w->job, &w->s->update, access), axes);
}

static void write_substitution(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  const nt_substitution *s = region->match;
  writer w = {job, program, s, .on_gpu = program->options.target == NT_CUDA};
  isl_set *sizes = nt_sizes_with_points(job, s->unknowns);
  const char *type = s->solved->variable->type->name, *value, *solver = define_solver(&w, &value);
  const char *rows = nt_text_of_span(job, s->unknowns, 0, NULL);
  const char *systems = s->has_systems ? nt_text_of_span(job, s->unknowns, 1, NULL) : "nm_span_between(0, 1)";
  long sense = 0;
  const char *products = product_form(&w, &sense);
  const bool along_rows = nt_is_contiguous(nt_placed_subscripts(job, &s->update, s->weight), ROW) &&
                          !nt_is_contiguous(nt_placed_subscripts(job, &s->update, s->weight), PIVOT);
  const bool keeps_solved = nt_variables_hold(s->privates, s->solved->variable);
  const char *form = nt_format(job, "%s%s%s", products ? products : "0", along_rows ? " | NM_WEIGHTS_ALONG_ROWS" : "",
                               keeps_solved ? " | NM_KEEPS_SOLVED" : "");
  const char *solved = keeps_solved
                           ? nt_format(job, "nm_view_of_copy(%s, nm_shape.rows, nm_shape.systems)",
                                       nt_program_add_scratch(program, "solved", type,
                                                              nt_format(job, "nm_unknowns(%s, %s)", rows, systems)))
                           : view_text(&w, s->solved, false, true);
  const char *work = nt_program_add_scratch(
      program, "work", "char",
      nt_format(job, "nm_substitution_bytes(nm_env, %s, %s, %s, sizeof(%s))", form, rows, systems, type));
  nt_code *code = nt_code_block(job, true);
  NT_ADD_LINE(job, code, "nm_substitution nm_shape = nm_substitution_of(%s, %s, %d, %s);", rows, systems, s->sign,
              sense < 0 ? "true" : "false");
  NT_ADD_LINE(job, code, "nm_shape.weights = %s;", view_text(&w, s->weight, true, true));
  NT_ADD_LINE(job, code, "nm_shape.sums = %s;", view_text(&w, s->update.statement->write, true, false));
  NT_ADD_LINE(job, code, "nm_shape.solved = %s;", solved);
  if (w.on_gpu)
    NT_ADD_LINE(job, code, "NM_TRY(nm_substitute<%s>(nm_env, %s, nm_shape, %s));", form, nt_text_operand(job, value),
                work);
  else
    NT_ADD_LINE(job, code, "%s_substitute(nm_env, %s, %s, &nm_shape, %s);", solver, value, form, work);
  if (s->has_systems)
    code = nt_code_if(job, nt_format(job, "nm_blocks_repay(nm_env, %s, %s, %s)", form, rows, systems), code,
                      nt_classic_code(program, region->statements, NT_PLAIN));
  nt_program_include(program, w.on_gpu ? "recurrence/substitution.cuh" : "recurrence/substitution_openmp.h");
  nt_code_add(job, program->body, nt_code_if(job, nt_text_of_condition(job, sizes, NULL), code, NULL));
  nt_program_note(program, "a substitution with %s in blocks of rows; earlier blocks act on later ones as %s",
                  s->weight->variable->source_name, products ? "matrix products" : "they are solved");
}

const nt_pattern nt_substitution_pattern = {"substitution", nt_match_substitution, write_substitution};

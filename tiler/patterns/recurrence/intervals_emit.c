// Writes a recurrence over intervals as functions for the runtime: its two operands, a term, and a cell's statements
// around the total of its terms.
#include "tiler/patterns/recurrence/instance.h"
#include "tiler/patterns/recurrence/intervals.h"
#include "tiler/patterns/recurrence/wavefront.h"
#include "tiler/patterns/reduction/writer.h"

static const char *const names[] = {"nm_first", "nm_last", "nm_split"};

static const char *private_text(const nt_intervals *v, const nt_variable *variable) {
  return nt_variables_hold(v->privates, variable) ? nt_format(v->scop->job, "nm_own_%s", variable->name) : NULL;
}

static const char *place_in_term(const void *context, const nt_access *access, const nt_variable **array) {
  const nt_intervals *v = context;
  const nt_access *operand = nt_operand_of(v, access);
  return nt_accesses_hold(v->totals, access) ? "nm_part"
         : !operand                          ? private_text(v, *array)
         : operand == v->left                ? "nm_left"
                                             : "nm_right";
}

static const char *element_text(const nt_intervals *v, const nt_access *access) {
  nt_job *job = v->scop->job;
  isl_multi_aff *subscripts = nt_placed_subscripts(job, nt_placement_of(v->all, access->statement), access);
  return subscripts ? nt_format(job, "%s[%s]", access->variable->name,
                                nt_text_of_offset(job, access->variable, subscripts, names))
                    : NULL;
}

// The cell's own element stays in a register.
static const char *place_in_cell(const void *context, const nt_access *access, const nt_variable **array) {
  const nt_intervals *v = context;
  return nt_touches_own_cell(v, access) ? "nm_own" : private_text(v, *array);
}

static nt_code *with_privates(const nt_intervals *v, nt_code *body) {
  nt_job *job = v->scop->job;
  nt_code *code = nt_code_block(job, false);
  NT_EACH (nt_variable *const, variable, v->privates)
    if (nt_code_mentions(body, private_text(v, *variable)))
      NT_ADD_LINE(job, code, "%s %s = 0;", (*variable)->type->name, private_text(v, *variable));
  nt_code_add(job, code, body);
  return code;
}

static nt_code *cell_code(nt_program *program, const nt_intervals *v, const nt_total *total) {
  nt_job *job = program->job;
  isl_set *known = nt_named_set(job, v->cells, names);
  isl_set *with_terms = nt_keep(job, isl_set_project_out(isl_set_copy(v->terms.at[0].points), isl_dim_set, 2, 1));
  const nt_storage storage = {place_in_cell, v};
  const char *running = place_in_cell(v, total->element, &(const nt_variable *){total->element->variable});
  running = running ? running : element_text(v, total->element);
  nt_code *code = nt_code_block(job, false);
  nt_code *combine =
      nt_code_line(job, nt_format(job, "%s = %s;", running, nt_combined_text(job, total, running, "nm_part")));
  isl_set *written = nt_keep(job, isl_set_empty(isl_set_get_space(v->cells)));
  NT_EACH (const nt_placed, placed, v->all)
    NT_EACH (nt_access *const, access, placed->statement->accesses)
      if (nt_touches_own_cell(v, *access)) {
        isl_set *own = isl_set_project_out(isl_set_copy(nt_placed_uses(job, placed, *access)), isl_dim_set, 2,
                                           placed->statement->depth - 2);
        written = nt_keep(job, isl_set_coalesce(isl_set_union(isl_set_copy(written), own)));
      }
  const char *touches = nt_text_of_condition(job, nt_named_set(job, written, names), known),
             *own = element_text(v, v->cell);
  NT_ADD_LINE(job, code, "%s nm_own = %s;", v->cell->variable->type->name,
              touches ? nt_format(job, "%s ? %s : 0", touches, own) : own);
  nt_code_add(job, code, nt_placed_code(program, v->before, names, known, storage));
  nt_code_add(job, code,
              nt_code_if(job, nt_text_of_condition(job, nt_named_set(job, with_terms, names), known), combine, NULL));
  nt_code_add(job, code, nt_placed_code(program, v->after, names, known, storage));
  nt_code_add(job, code, nt_code_if(job, touches, nt_code_line(job, nt_format(job, "%s = nm_own;", own)), NULL));
  return nt_code_if(job, nt_text_of_condition(job, known, NULL), with_privates(v, code), NULL);
}

static nt_code *returning(nt_job *job, const char *value) {
  return nt_code_line(job, nt_format(job, "return %s;", value));
}

static void write_intervals(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  const nt_intervals *v = region->match;
  const bool on_gpu = program->options.target == NT_CUDA;
  const nt_total total = {v->totals.at[v->totals.count - 1], .op = v->update.op,
                          .replaces_nan = v->update.replaces_nan};
  nt_instance table = {"table", v->cell->variable->type, region->statements,
                       .header = "recurrence/intervals_instance.h"};
  const char *element = table.element->name, *part = nt_part_type(&total), *value;
  nt_code *term = nt_placed_code(program, v->terms, names, nt_named_set(job, v->terms.at[0].points, names),
                                 (nt_storage){place_in_term, v});
  nt_code_add(job, term, returning(job, "nm_part"));
  const nt_method methods[] = {
      {part, "nm_identity", "", returning(job, nt_identity_text(job, &total))},
      {part, "nm_combine", nt_format(job, "%s nm_part, %s nm_other", part, part),
       returning(job, nt_combined_text(job, &total, "nm_part", "nm_other"))},
      {element, "nm_left_of", "int64_t nm_first, int64_t nm_split", returning(job, element_text(v, v->left))},
      {element, "nm_right_of", "int64_t nm_split, int64_t nm_last", returning(job, element_text(v, v->right))},
      {part, "nm_term",
       nt_format(job, "%s nm_part, %s nm_left, %s nm_right, int64_t nm_first, int64_t nm_last, int64_t nm_split", part,
                 element, element),
       with_privates(v, term)},
      {"void", "nm_cell", nt_format(job, "%s nm_part, int64_t nm_first, int64_t nm_last", part),
       cell_code(program, v, &total)}};
  for (size_t m = 0; m < sizeof methods / sizeof *methods; m++)
    NT_PUSH(job, table.methods, methods[m]);
  const char *name = nt_define_instance(program, &table, &value);
  const char *shape = nt_format(job, "nm_intervals_of(%s, %s, %d, %d, %d, %d)", nt_text_of_span(job, v->cells, 0, NULL),
                                nt_text_of_span(job, v->cells, 1, NULL), v->lowest, v->highest, v->gap, v->shift);
  const char *call = on_gpu ? nt_format(job, "NM_TRY(nm_fill_intervals(nm_env, (%s), %s));", value, shape)
                            : nt_format(job, "%s_fill(nm_env, %s, %s);", name, value, shape);
  nt_program_include(program, on_gpu ? "recurrence/intervals.cuh" : "recurrence/intervals_openmp.h");
  nt_program_add_unless_empty(program, v->cells, nt_code_line(job, call));
  nt_program_note(
      program,
      "%s is filled in tiles, from short intervals to long; a tile takes the %s over finished tiles as one product",
      v->cell->variable->source_name, nt_operator_name(v->update.op));
}

const nt_pattern nt_intervals_pattern = {"intervals", nt_match_intervals, write_intervals};

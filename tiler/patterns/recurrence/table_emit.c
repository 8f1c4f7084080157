// Writes a table's statements and bounds as functions for the runtime, which runtime/nestmark/recurrence/table.h lists.
#include "tiler/patterns/recurrence/instance.h"
#include "tiler/patterns/recurrence/table.h"
#include "tiler/patterns/recurrence/wavefront.h"
#include "tiler/patterns/reduction/writer.h"

static const char *const names[] = {"nm_row", "nm_column", "nm_split"};

typedef struct writer {
  nt_job *job;
  nt_program *program;
  const nt_table *table;
  NT_LIST(const nt_terms *) loops;
  const nt_terms *terms; // while a term is being written
  const char *total_type;
} writer;

static const char *element_text(const writer *w, const nt_access *access) {
  const nt_variable *array;
  isl_multi_aff *element = nt_table_element(w->table, access, &array);
  if (element && !nt_program_holds_by_value(w->program, array))
    return nt_format(w->job, "%s[%s]", array->name, nt_text_of_offset(w->job, array, element, names));
  return nt_variables_hold(w->table->privates, array) ? nt_format(w->job, "nm_own_%s", array->name) : NULL;
}

static const char *place_of(const void *context, const nt_access *access, const nt_variable **array) {
  const writer *w = context;
  const nt_terms *terms = w->terms;
  const char *element = element_text(w, access);
  (void)array;
  if (terms && nt_accesses_hold(terms->total.accesses, access))
    return "nm_total";
  if (terms && element && terms->left && strcmp(element, element_text(w, terms->left)) == 0)
    return "nm_left";
  return terms && element && terms->right && strcmp(element, element_text(w, terms->right)) == 0 ? "nm_right" : element;
}

static nt_code *with_registers(const writer *w, nt_code *body) {
  nt_code *code = nt_code_block(w->job, true);
  NT_EACH (nt_variable *const, variable, w->table->privates)
    if (nt_code_mentions(body, nt_format(w->job, "nm_own_%s", (*variable)->name)))
      NT_ADD_LINE(w->job, code, "%s nm_own_%s = 0;", (*variable)->type->name, (*variable)->name);
  nt_code_add(w->job, code, body);
  return code;
}

static nt_code *returning(nt_job *job, const char *value) {
  return nt_code_line(job, nt_format(job, "return %s;", value));
}

static isl_set *points_of(const nt_terms *terms) {
  return terms->statements.at[0].points;
}

static nt_code *run_terms(const writer *w, const nt_terms *terms, nt_placements statements) {
  return nt_placed_code(w->program, statements, names, nt_named_set(w->job, points_of(terms), names),
                        (nt_storage){place_of, w});
}

// A search assigns its candidate to the total, and then combines that with the best so far.
static nt_code *term_code(writer *w, const nt_terms *terms) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false);
  w->terms = terms;
  if (terms->candidate) {
    nt_placed key = *nt_placement_of(terms->statements, terms->total.element->statement);
    key.statement = nt_duplicate(job, key.statement, sizeof *key.statement);
    key.statement->value = (nt_expr *)terms->candidate;
    NT_ADD_LINE(job, code, "%s nm_total;", terms->candidate->type->name);
    nt_code_add(job, code, run_terms(w, terms, terms->before_candidate));
    nt_code_add(job, code, run_terms(w, terms, (nt_placements){&key, 1}));
    const char *beats =
        nt_format(job, "nm_total %c nm_part.value || (nm_total == nm_part.value && nm_split %c nm_part.split)",
                  terms->total.op == NT_MINIMUM ? '<' : '>', terms->first_wins ? '<' : '>');
    NT_ADD_LINE(job, code, "const bool nm_beats = %s;", beats);
    NT_ADD_LINE(job, code, "nm_part.value = nm_beats ? nm_total : nm_part.value;");
    NT_ADD_LINE(job, code, "nm_part.split = nm_beats ? (int)nm_split : nm_part.split;");
    nt_code_add(job, code, returning(job, "nm_part"));
  } else {
    NT_ADD_LINE(job, code, "%s nm_total = nm_part;", w->total_type);
    nt_code_add(job, code, run_terms(w, terms, terms->statements));
    nt_code_add(job, code, returning(job, "nm_total"));
  }
  w->terms = NULL;
  return with_registers(w, code);
}

// 0 where no term reads it.
static nt_code *operand_code(const writer *w, const nt_terms *terms, const nt_access *operand, int other_axis) {
  nt_job *job = w->job;
  if (!operand)
    return returning(job, "0");
  isl_set *uses = nt_keep(job, isl_set_eliminate(isl_set_copy(points_of(terms)), isl_dim_set, other_axis, 1));
  const char *used =
      nt_text_of_condition(job, nt_named_set(job, uses, names), nt_sizes_with_points(job, w->table->cells));
  return returning(job, used ? nt_format(job, "nm_is_read || (%s) ? %s : 0", used, element_text(w, operand))
                             : element_text(w, operand));
}

static nt_code *left_code(writer *w, const nt_terms *terms) {
  return operand_code(w, terms, terms->left, NT_COLUMN);
}

static nt_code *right_code(writer *w, const nt_terms *terms) {
  return operand_code(w, terms, terms->right, NT_ROW);
}

static nt_code *direction_code(writer *w, const nt_terms *terms) {
  const nt_variable *array;
  const bool along = terms->right && nt_is_contiguous(nt_table_element(w->table, terms->right, &array), NT_SPLIT);
  return returning(w->job, along ? "true" : "false");
}

static nt_code *splits_code(writer *w, const nt_terms *terms) {
  const char *cells = "[nm_row, nm_column] -> { [nm_row, nm_column, s] }";
  isl_set *points = isl_set_intersect(isl_set_copy(points_of(terms)), isl_set_read_from_str(w->job->isl, cells));
  return returning(w->job, nt_text_of_span(w->job, nt_keep(w->job, isl_set_project_out(points, isl_dim_set, 0, 2)), 0,
                                           nt_sizes_with_points(w->job, w->table->cells)));
}

// sign * split + offset < the first row, or column.
static nt_code *finished_code(writer *w, const nt_terms *terms) {
  nt_code *code = nt_code_block(w->job, true);
  NT_ADD_LINE(w->job, code, "nm_span nm_splits = nm_span_between(-INT64_MAX / 2, INT64_MAX / 2);");
  NT_EACH (const nt_reach, reach, terms->reaches)
    if (reach->sign > 0)
      NT_ADD_LINE(w->job, code, "nm_splits.end = nm_min(nm_splits.end, %s + %d);", names[reach->axis], -reach->offset);
    else
      NT_ADD_LINE(w->job, code, "nm_splits.begin = nm_max(nm_splits.begin, %d - %s);", reach->offset + 1,
                  names[reach->axis]);
  nt_code_add(w->job, code, returning(w->job, "nm_splits"));
  return code;
}

static void add_for_each_loop(writer *w, nt_instance *instance, nt_method method,
                              nt_code *(*code)(writer *, const nt_terms *)) {
  method.parameters = nt_format(w->job, "int nm_loop%s%s", *method.parameters ? ", " : "", method.parameters);
  for (int l = w->loops.count - 1; l >= 0; l--)
    method.body = nt_code_if(w->job, method.body ? nt_format(w->job, "nm_loop == %d", l) : NULL,
                             code(w, w->loops.at[l]), method.body);
  NT_PUSH(w->job, instance->methods, method);
}

static const char *no_split(const nt_terms *terms) {
  return terms->first_wins ? "INT32_MAX" : "INT32_MIN";
}

static nt_code *take_total(const writer *w, const nt_terms *terms, const char *total, isl_set *known) {
  nt_job *job = w->job;
  if (terms->candidate) {
    nt_code *winner = nt_code_block(job, false);
    nt_code_add(job, winner, nt_code_constant(job, "const int64_t", "nm_split", nt_format(job, "%s.split", total)));
    nt_code_add(job, winner, run_terms(w, terms, terms->statements));
    return nt_code_if(job, nt_format(job, "%s.split != %s", total, no_split(terms)), winner, NULL);
  }
  const char *running = element_text(w, terms->total.element);
  isl_set *cells = nt_named_set(job, nt_leading(job, points_of(terms), 2), names);
  return nt_code_if(
      job, nt_text_of_condition(job, cells, known),
      nt_code_line(job, nt_format(job, "%s = %s;", running, nt_combined_text(job, &terms->total, running, total))),
      NULL);
}

static nt_code *cell_code(const writer *w) {
  nt_job *job = w->job;
  isl_set *known = nt_named_set(job, nt_hull(job, w->table->cells), names);
  nt_code *code = nt_code_block(job, false);
  int loop = 0;
  NT_EACH (const nt_table_part, part, w->table->parts)
    nt_code_add(job, code,
                part->terms ? take_total(w, part->terms, nt_format(job, "nm_totals[%d]", loop++), known)
                            : nt_placed_code(w->program, part->statements, names, known, (nt_storage){place_of, w}));
  return with_registers(w, code);
}

static void add_total_methods(writer *w, nt_instance *instance) {
  nt_job *job = w->job;
  const nt_table_part *first = w->table->parts.at;
  while (!first->terms)
    first++;
  const nt_terms *terms = first->terms;
  const char *identity = nt_identity_text(job, &terms->total),
             *combined = nt_combined_text(job, &terms->total, "nm_part", "nm_other");
  nt_code *start = nt_code_block(job, false);
  w->total_type = nt_part_type(&terms->total);
  if (terms->candidate) {
    const char *name = nt_format(job, "%s_best%d", w->program->prefix, w->program->definitions.count);
    NT_PUSH(job, w->program->definitions,
            (nt_definition){name, "typedef struct",
                            nt_format(job, " {\n  %s value;\n  int split;\n} %s;", w->total_type, name)});
    w->total_type = name;
    identity = nt_format(job, "{%s, %s}", identity, no_split(terms));
    combined = nt_format(job,
                         "nm_other.value %c nm_part.value || (nm_other.value == nm_part.value && nm_other.split %c "
                         "nm_part.split) ? nm_other : nm_part",
                         terms->total.op == NT_MINIMUM ? '<' : '>', terms->first_wins ? '<' : '>');
  }
  NT_ADD_LINE(job, start, "const %s nm_none = %s;", w->total_type, identity);
  nt_code_add(job, start, returning(job, "nm_none"));
  NT_PUSH(job, instance->methods, (nt_method){w->total_type, "nm_identity", "", start});
  NT_PUSH(job, instance->methods,
          (nt_method){w->total_type, "nm_combine",
                      nt_format(job, "%s nm_part, %s nm_other", w->total_type, w->total_type),
                      returning(job, combined)});
}

static const char *define_table(writer *w, nt_statements statements, const char **value) {
  nt_job *job = w->job;
  nt_instance instance = {"table", w->table->operand_type, statements, .header = "recurrence/table_instance.h"};
  const char *operand = instance.element->name, *cell = "int64_t nm_row, int64_t nm_column";
  const char *exists = nt_text_of_condition(job, nt_named_set(job, nt_hull(job, w->table->cells), names),
                                            nt_sizes_with_points(job, w->table->cells));
  NT_EACH (const nt_spread_scalar, scalar, w->table->spread) {
    NT_PUSH(job, w->program->scratch,
            (nt_scratch){scalar->array.name, scalar->array.type->name, nt_text_of_length(job, &scalar->array)});
    NT_PUSH(job, instance.buffers, &scalar->array);
  }
  add_total_methods(w, &instance);
  NT_PUSH(job, instance.methods,
          (nt_method){"int", "nm_loops", "", returning(job, nt_format(job, "%d", w->loops.count))});
  NT_PUSH(job, instance.methods, (nt_method){"bool", "nm_has_cell", cell, returning(job, exists ? exists : "true")});
  add_for_each_loop(w, &instance, (nt_method){"nm_span", "nm_splits_of", cell, NULL}, splits_code);
  add_for_each_loop(w, &instance, (nt_method){"nm_span", "nm_finished_before", cell, NULL}, finished_code);
  add_for_each_loop(w, &instance,
                    (nt_method){operand, "nm_left_of", "int64_t nm_row, int64_t nm_split, bool nm_is_read", NULL},
                    left_code);
  add_for_each_loop(w, &instance,
                    (nt_method){operand, "nm_right_of", "int64_t nm_split, int64_t nm_column, bool nm_is_read", NULL},
                    right_code);
  add_for_each_loop(w, &instance, (nt_method){"bool", "nm_right_runs_along_splits", "", NULL}, direction_code);
  const char *operands = nt_format(job, "%s nm_part, %s nm_left, %s nm_right, %s, int64_t nm_split", w->total_type,
                                   operand, operand, cell);
  add_for_each_loop(w, &instance, (nt_method){w->total_type, "nm_term", operands, NULL}, term_code);
  NT_PUSH(job, instance.methods,
          (nt_method){"void", "nm_cell", nt_format(job, "const %s *nm_totals, %s", w->total_type, cell), cell_code(w)});
  return nt_define_instance(w->program, &instance, value);
}

static void write_table(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  const nt_table *table = region->match;
  const bool on_gpu = program->options.target == NT_CUDA;
  writer w = {job, program, .table = table};
  NT_EACH (const nt_table_part, part, table->parts)
    if (part->terms)
      NT_PUSH(job, w.loops, part->terms);
  const char *value, *name = define_table(&w, region->statements, &value);
  isl_set *sizes = nt_sizes_with_points(job, table->cells);
  isl_set *fronts =
      nt_keep(job, isl_set_apply(isl_set_copy(table->cells), isl_map_read_from_str(job->isl, "{ [i, j] -> [i + j] }")));
  const char *shape =
      nt_format(job, "nm_table_of(%s, %s, %s)", nt_text_of_span(job, table->cells, NT_ROW, sizes),
                nt_text_of_span(job, table->cells, NT_COLUMN, sizes), nt_text_of_span(job, fronts, 0, sizes));
  const char *call = on_gpu ? nt_format(job, "NM_TRY(nm_fill_table(nm_env, (%s), %s));", value, shape)
                            : nt_format(job, "%s_fill(nm_env, %s, %s);", name, value, shape);
  nt_program_include(program, on_gpu ? "recurrence/table.cuh" : "recurrence/table_openmp.h");
  nt_program_add_unless_empty(program, table->cells, nt_code_line(job, call));
  nt_program_note(program, "a table in waves of tiles; a tile takes its terms from finished tiles as one product");
}

const nt_pattern nt_table_pattern = {"table", nt_match_table, write_table};

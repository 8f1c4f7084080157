// Writes a pass as the types and small functions that runtime/nestmark/matvec/ builds its loops from.
#include "tiler/patterns/matvec/matvec.h"

#include <string.h>

// What the statements of a pass call the row and the column, whichever loops count them in the source.
#define ROW_COUNTER "nm_i"
#define COLUMN_COUNTER "nm_j"
static const char *const counters[NT_MATRIX_AXES] = {ROW_COUNTER, COLUMN_COUNTER};

typedef NT_LIST(nt_operand) operands;

typedef struct writer {
  nt_program *program;
  const nt_pass *pass;
  const char *scope; // before each name: C has no nested ones
  const nt_type *real;
  const char *first[NT_MATRIX_AXES], *count[NT_MATRIX_AXES];
  operands fields;              // each element that is held in a row, column or element, once
  nt_texts declarations, names; // of the variables that the functions use
} writer;

static const char *const holders[] = {[NT_PER_ROW] = "row", [NT_PER_COLUMN] = "column", [NT_PER_ELEMENT] = "element"};

// Where an operand is in memory.
static const char *element_text(const writer *w, const nt_operand *operand) {
  nt_job *job = w->program->job;
  const nt_variable *variable = operand->access->variable;
  if (nt_program_holds_by_value(w->program, variable))
    return variable->name;
  isl_multi_aff *named = isl_multi_aff_copy(operand->subscripts);
  for (nt_matrix_axis axis = 0; axis < NT_MATRIX_AXES; axis++)
    named = isl_multi_aff_set_dim_id(named, isl_dim_in, axis, isl_id_alloc(job->isl, counters[axis], NULL));
  named = isl_multi_aff_move_dims(named, isl_dim_param, 0, isl_dim_in, 0, NT_MATRIX_AXES);
  isl_pw_multi_aff *point = isl_pw_multi_aff_from_multi_aff(isl_multi_aff_project_domain_on_params(named));
  return nt_text_of_element(job, variable, nt_text_of_point(job, nt_keep(job, point), NULL));
}

static int find_field(const writer *w, const nt_operand *operand) {
  for (int f = 0; f < w->fields.count; f++)
    if (nt_operands_coincide(&w->fields.at[f], operand))
      return f;
  return -1;
}

// The array's name, numbered if the pass reads several of its elements.
static const char *field_name(const writer *w, const nt_operand *operand) {
  const nt_variable *variable = operand->access->variable;
  int earlier = 0;
  for (int f = 0; f < w->fields.count && !nt_operands_coincide(&w->fields.at[f], operand); f++)
    earlier += w->fields.at[f].access->variable == variable && w->fields.at[f].kind == operand->kind;
  return earlier ? nt_format(w->program->job, "nm_%s_%d", variable->name, earlier + 1) : variable->name;
}

static const char *field_text(const writer *w, const nt_operand *operand) {
  return nt_format(w->program->job, "nm_%s->%s", holders[operand->kind], field_name(w, operand));
}

// What ends a column works on memory itself.
static const char *operand_text(const writer *w, const nt_operand *operand) {
  return operand->stage == NT_COLUMN_END ? element_text(w, operand) : field_text(w, operand);
}

// How many of the steps before `end` are sums that are added at a stage.
static int count_sums(const writer *w, const nt_step *end, nt_stage stage) {
  int count = 0;
  for (const nt_step *step = w->pass->steps.at; step < end; step++)
    count += nt_step_target(step)->adds && nt_step_target(step)->stage == stage;
  return count;
}

static const char *sum_text(const writer *w, const nt_step *step) {
  const nt_operand *total = nt_step_target(step);
  return nt_format(w->program->job, "nm_%s_sums[%d]", holders[total->kind], count_sums(w, step, total->stage));
}

typedef struct step_writer {
  const writer *w;
  const nt_step *step;
} step_writer;

static const char *access_text(const nt_leaves *leaves, const nt_access *access) {
  const step_writer *at = leaves->context;
  const nt_operand *operand = at->step->operands.at;
  while (operand->access != access)
    operand++;
  return operand->adds ? sum_text(at->w, at->step) : operand_text(at->w, operand);
}

static const char *counter_text(const nt_leaves *leaves, int level) {
  return counters[((const step_writer *)leaves->context)->step->axis[level]];
}

// The statements of a stage. A sum's own statement adds to a partial sum, which its row's or column's end adds in.
static nt_code *stage_code(const writer *w, nt_stage stage) {
  nt_job *job = w->program->job;
  nt_code *code = nt_code_block(job, false);
  NT_EACH (const nt_step, step, w->pass->steps) {
    const nt_operand *target = nt_step_target(step);
    const nt_type *type = target->access->variable->type;
    const nt_leaves leaves = {access_text, counter_text, &(step_writer){w, step}};
    if (step->stage == stage)
      NT_ADD_LINE(job, code, "%s", nt_text_of_statement(job, step->statement, &leaves));
    if (target->stage == stage && target->adds)
      NT_ADD_LINE(job, code, "%s += %s%s;", operand_text(w, target),
                  type == w->real ? "" : nt_format(job, "(%s)", type->name), sum_text(w, step));
    if (target->stage == stage && target->kind == NT_PER_ELEMENT && !target->local)
      NT_ADD_LINE(job, code, "%s = %s;", element_text(w, target), field_text(w, target));
  }
  return code;
}

static nt_code *load_code(const writer *w, nt_operand_kind kind) {
  nt_job *job = w->program->job;
  nt_code *code = nt_code_block(job, false);
  NT_EACH (const nt_operand, field, w->fields)
    if (field->kind == kind && !field->local)
      NT_ADD_LINE(job, code, "%s = %s;", field_text(w, field), element_text(w, field));
  return code;
}

static nt_code *store_row_code(const writer *w) {
  nt_job *job = w->program->job;
  nt_code *code = nt_code_block(job, false);
  bool *stored = nt_allocate(job, w->fields.count);
  for (int s = 0; s < w->pass->steps.count; s++) {
    const nt_operand *target = nt_step_target(&w->pass->steps.at[s]);
    if (target->stage != NT_ROW_END || stored[find_field(w, target)])
      continue;
    stored[find_field(w, target)] = true;
    NT_ADD_LINE(job, code, "%s = %s;", element_text(w, target), field_text(w, target));
  }
  return code;
}

static nt_code *declare_fields(const writer *w, nt_operand_kind kind) {
  nt_job *job = w->program->job;
  nt_code *code = nt_code_block(job, false);
  for (int f = 0; f < w->fields.count; f++)
    if (w->fields.at[f].kind == kind)
      NT_ADD_LINE(job, code, "%s %s;", w->fields.at[f].access->variable->type->name, field_name(w, &w->fields.at[f]));
  if (nt_code_is_empty(code))
    NT_ADD_LINE(job, code, "char nm_none;");
  return code;
}

// Gives a function's body the names that it uses. Its counters arrive counted from 0.
static nt_code *with_prologue(const writer *w, const char *parameters, nt_code *body) {
  static const char *const all[] = {"nm_arguments", ROW_COUNTER,  COLUMN_COUNTER, "nm_row",
                                    "nm_column",    "nm_element", "nm_row_sums",  "nm_column_sums"};
  nt_job *job = w->program->job;
  nt_code *code = nt_code_block(job, false), *whole = nt_code_block(job, false);
  for (nt_matrix_axis axis = 0; axis < NT_MATRIX_AXES; axis++)
    if (nt_code_mentions(body, counters[axis]) && strcmp(w->first[axis], "0") != 0)
      NT_ADD_LINE(job, code, "%s += %s;", counters[axis], w->first[axis]);
  nt_code_add(job, code, body);
  for (int v = 0; v < w->names.count; v++)
    if (nt_code_mentions(code, w->names.at[v]))
      NT_ADD_LINE(job, whole, "%s = nm_arguments->%s;", w->declarations.at[v], w->names.at[v]);
  nt_code_add(job, whole, code);
  nt_texts unused = {0};
  for (size_t p = 0; p < sizeof all / sizeof *all; p++)
    if (nt_text_mentions(parameters, all[p]) && !nt_code_mentions(whole, all[p]))
      NT_PUSH(job, unused, nt_format(job, "(void)%s", all[p]));
  if (unused.count)
    NT_ADD_LINE(job, whole, "%s;", nt_join(job, unused, ", "));
  return whole;
}

typedef struct function {
  const char *name, *parameters;
  nt_code *body;
} function;

static void print_types(FILE *out, const writer *w) {
  nt_job *job = w->program->job;
  const nt_step *end = w->pass->steps.at + w->pass->steps.count;
  bool revisits = false, ends_rows = false, ends_columns = false;
  for (const nt_step *step = w->pass->steps.at; step < end; step++) {
    revisits |= step->stage == NT_SECOND_VISIT;
    ends_rows |= nt_step_target(step)->stage == NT_ROW_END;
    ends_columns |= nt_step_target(step)->stage == NT_COLUMN_END;
  }
  fprintf(out, "typedef %s %sreal;\n", w->real->name, w->scope);
  fprintf(out, "enum { %srow_sums = %d, %scolumn_sums = %d };\n", w->scope, count_sums(w, end, NT_ROW_END), w->scope,
          count_sums(w, end, NT_COLUMN_END));
  fprintf(out, "enum { %sends_rows = %d, %srevisits = %d, %sends_columns = %d };\n", w->scope, ends_rows, w->scope,
          revisits, w->scope, ends_columns);
  fprintf(out, "typedef struct {\n  %s;\n} %sarguments;\n", nt_join(job, w->declarations, ";\n  "), w->scope);
  for (int kind = NT_PER_ROW; kind <= NT_PER_ELEMENT; kind++)
    fprintf(out, "typedef struct {\n%s} %s%s;\n", nt_code_text(job, declare_fields(w, kind)), w->scope, holders[kind]);
}

static void find_arguments(writer *w, const function *functions, int count) {
  nt_job *job = w->program->job;
  nt_code *code = nt_code_block(job, false);
  NT_ADD_LINE(job, code, "%s, %s", w->first[NT_ROW_AXIS], w->first[NT_COLUMN_AXIS]);
  for (int f = 0; f < count; f++)
    nt_code_add(job, code, functions[f].body);
  nt_program_pass(w->program, code, w->pass->statements, NT_EXCHANGED, &w->declarations, &w->names);
}

static const char *pass_text(writer *w) {
  nt_job *job = w->program->job;
  const char *s = w->scope, *i = "int64_t " ROW_COUNTER, *j = "int64_t " COLUMN_COUNTER;
  const char *visit = nt_format(job,
                                "%s, %s, const %srow *nm_row,\n    const %scolumn *nm_column, %selement *nm_element, "
                                "%sreal *nm_row_sums, %sreal *nm_column_sums",
                                i, j, s, s, s, s, s);
  const function functions[] = {
      {"load_row", nt_format(job, "%s, %srow *nm_row", i, s), load_code(w, NT_PER_ROW)},
      {"load_column", nt_format(job, "%s, %scolumn *nm_column", j, s), load_code(w, NT_PER_COLUMN)},
      {"load_element", nt_format(job, "%s, %s, %selement *nm_element", i, j, s), load_code(w, NT_PER_ELEMENT)},
      {"visit", visit, stage_code(w, NT_FIRST_VISIT)},
      {"end_row", nt_format(job, "%s, %srow *nm_row, const %sreal *nm_row_sums", i, s, s), stage_code(w, NT_ROW_END)},
      {"store_row", nt_format(job, "%s, const %srow *nm_row", i, s), store_row_code(w)},
      {"revisit", visit, stage_code(w, NT_SECOND_VISIT)},
      {"end_column", nt_format(job, "%s, const %sreal *nm_column_sums", j, s), stage_code(w, NT_COLUMN_END)},
  };
  const int count = sizeof functions / sizeof *functions;
  find_arguments(w, functions, count);
  nt_writer text;
  print_types(nt_writer_open(&text), w);
  for (const function *f = functions; f < functions + count; f++) {
    const char *parameters = nt_format(job, "const %sarguments *nm_arguments, %s", s, f->parameters);
    fprintf(text.stream, "\nNM_SWEEP_STEP void %s%s(%s) {\n%s}\n", s, f->name, parameters,
            nt_code_text(job, with_prologue(w, parameters, f->body)));
  }
  return nt_writer_close(job, &text);
}

static void find_fields(writer *w) {
  NT_EACH (const nt_step, step, w->pass->steps)
    NT_EACH (const nt_operand, operand, step->operands) {
      if (operand->stage != NT_COLUMN_END && find_field(w, operand) < 0)
        NT_PUSH(w->program->job, w->fields, *operand);
      if (operand->adds && operand->access->variable->type->bytes > w->real->bytes)
        w->real = operand->access->variable->type;
    }
}

static void explain(const writer *w) {
  static const char *const stages[] = {[NT_FIRST_VISIT] = "at each element",
                                       [NT_ROW_END] = "as each row ends",
                                       [NT_SECOND_VISIT] = "at each element, after its row ends",
                                       [NT_COLUMN_END] = "as each column ends"};
  nt_program_note(w->program, "one pass over %s rows of %s columns", w->count[NT_ROW_AXIS], w->count[NT_COLUMN_AXIS]);
  NT_EACH (const nt_step, step, w->pass->steps) {
    const nt_operand *target = nt_step_target(step);
    const char *sum = target->kind == NT_PER_ROW ? ": a sum along the row" : ": a sum down the column";
    nt_program_note(w->program, "  %s %s%s", step->statement->name, stages[step->stage], target->adds ? sum : "");
  }
}

static void include_once(nt_program *program, const char *header) {
  NT_EACH (const char *const, known, program->headers)
    if (strcmp(*known, header) == 0)
      return;
  NT_PUSH(program->job, program->headers, header);
}

nt_code *nt_matvec_write(nt_program *program, const nt_pass *pass) {
  nt_job *job = program->job;
  const bool on_gpu = program->options.target == NT_CUDA;
  const char *name = nt_format(job, "%s_pass%d", program->prefix, program->definitions.count);
  writer w = {program, pass, on_gpu ? "" : nt_format(job, "%s_", name), nt_type_named("float"), .fields = {0}};
  for (nt_matrix_axis axis = 0; axis < NT_MATRIX_AXES; axis++) {
    w.first[axis] = nt_text_of_value(job, pass->sides[axis].first, pass->guard);
    w.count[axis] = nt_text_of_value(job, pass->sides[axis].count, pass->guard);
  }
  explain(&w);
  include_once(program, on_gpu ? "matvec/cuda.cuh" : "matvec/openmp.h");
  find_fields(&w);
  const char *text = pass_text(&w);
  if (on_gpu)
    NT_PUSH(job, program->definitions, (nt_definition){name, "struct", nt_format(job, " {\n%s};", text)});
  else
    NT_PUSH(job, program->definitions,
            (nt_definition){name, nt_format(job, "%s\n#define NM_SWEEP_PASS", text),
                            "\n#include <nestmark/matvec/pass.h>"});

  const char *callee = on_gpu ? nt_format(job, "nm_sweep<%s>::", name) : w.scope;
  const char *box = nt_format(job, "nm_env, %s, %s", w.count[NT_ROW_AXIS], w.count[NT_COLUMN_AXIS]);
  const char *arguments = nt_join(job, w.names, ", ");
  const char *sums =
      nt_program_add_scratch(program, "sums", w.real->name, nt_format(job, "%sscratch_length(%s)", callee, box));
  return nt_code_line(
      job, on_gpu ? nt_format(job, "NM_TRY(%srun(%s, %s, {%s}));", callee, box, sums, arguments)
                  : nt_format(job, "%srun(%s, %s, &(%sarguments){%s});", callee, box, sums, w.scope, arguments));
}

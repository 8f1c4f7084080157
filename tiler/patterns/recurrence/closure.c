// Floyd and Warshall's loops around any statements: at each pivot k, a cell (i, j) is updated from itself, from (i, k)
// and from (k, j). A cell may be the elements of several matrices, such as a distance and the next vertex.
//
// The runtime gives every update the source's operands in the source's order of pivots, so nothing is assumed of the
// statements. It works on copies of the pivots' rows and columns, which no order could describe to the check.
#include "tiler/analysis/footprint.h"
#include "tiler/patterns/recurrence/coordinates.h"
#include "tiler/patterns/recurrence/instance.h"
#include "tiler/patterns/recurrence/wavefront.h"

enum { PIVOT, ROW, COLUMN, MOST_STATEMENTS = 12, MOST_CELL_BYTES = 24 };

typedef enum { OWN, LEFT, UP, ELSEWHERE } operand;

// A statement outside the innermost loop reads a matrix as it was before the pivot's step.
typedef struct field {
  const nt_variable *matrix;
  bool is_earlier;
} field;

typedef struct closure {
  const nt_scop *scop;
  nt_placements statements; // one with two loops is placed as if it ran at each cell of its line
  isl_set *cube;
  NT_LIST(field) fields;
  nt_variables privates;
} closure;

static operand operand_of(const closure *c, const nt_access *access) {
  static const char *const forms[] = {
      [OWN] = "{ [k, i, j] -> [i, j] }", [LEFT] = "{ [k, i, j] -> [i, k] }", [UP] = "{ [k, i, j] -> [k, j] }"};
  nt_job *job = c->scop->job;
  isl_multi_aff *subscripts = nt_placed_subscripts(job, nt_placement_of(c->statements, access->statement), access);
  if (!subscripts || access->variable->extents.count != 2)
    return ELSEWHERE;
  isl_map *elements = nt_keep(job, isl_map_from_multi_aff(isl_multi_aff_copy(subscripts)));
  operand found = OWN;
  while (found < ELSEWHERE && !nt_pairs_obey(elements, forms[found]))
    found++;
  return found;
}

static int field_number(const closure *c, const nt_access *access) {
  for (int f = 0; f < c->fields.count; f++)
    if (c->fields.at[f].matrix == access->variable && c->fields.at[f].is_earlier == (access->statement->depth < 3))
      return f;
  return -1;
}

static void place_all(closure *c, nt_statements statements, bool rows_are_inner) {
  nt_job *job = c->scop->job;
  const char *const order = rows_are_inner ? "[k, j, i]" : "[k, i, j]";
  c->statements = (nt_placements){0};
  NT_EACH (nt_statement *const, statement, statements) {
    const char *counters = (*statement)->depth == 3 ? order : rows_are_inner ? "[k, j]" : "[k, i]";
    isl_multi_aff *back = isl_multi_aff_read_from_str(job->isl, nt_format(job, "{ [k, i, j] -> %s }", counters));
    back = nt_keep(job, isl_multi_aff_set_tuple_id(back, isl_dim_out, isl_set_get_tuple_id((*statement)->domain)));
    isl_set *points = isl_set_preimage_multi_aff(isl_set_copy((*statement)->domain), isl_multi_aff_copy(back));
    NT_PUSH(job, c->statements, (nt_placed){*statement, .back = back, .points = nt_keep(job, points)});
  }
}

// The least cube that holds the innermost statements.
static isl_set *cube_around(const closure *c) {
  nt_job *job = c->scop->job;
  isl_set *indices = isl_set_empty(isl_space_set_alloc(job->isl, 0, 1));
  isl_map *each =
      nt_keep(job, isl_map_read_from_str(job->isl, "{ [k, i, j] -> [k]; [k, i, j] -> [i]; [k, i, j] -> [j] }"));
  NT_EACH (const nt_placed, placed, c->statements)
    if (placed->statement->depth == 3)
      indices = isl_set_union(indices, isl_set_apply(isl_set_copy(placed->points), isl_map_copy(each)));
  const nt_interval side = nt_interval_of(job, nt_keep(job, isl_set_coalesce(indices)), 0);
  isl_set *cube = isl_set_universe(isl_space_set_alloc(job->isl, 0, 3));
  for (int d = PIVOT; d <= COLUMN; d++)
    cube = nt_clip(cube, d, side);
  return nt_keep(job, cube);
}

// Conditions may leave out planes, such as i == k, but no more: a triangle has patterns of its own.
static bool fills_most_of_cube(const closure *c, const nt_placed *placed) {
  nt_job *job = c->scop->job;
  isl_set *apart = isl_set_read_from_str(job->isl, "{ [k, i, j] : k != i and k != j and i != j }");
  return isl_set_is_subset(nt_keep(job, isl_set_intersect(isl_set_copy(c->cube), apart)), placed->points) ==
         isl_bool_true;
}

static bool read_accesses(closure *c, nt_statements statements) {
  nt_job *job = c->scop->job;
  bool has[ELSEWHERE + 1] = {false};
  int bytes = 0;
  c->fields.count = 0;
  NT_EACH (nt_statement *const, statement, statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses) {
      const nt_variable *variable = (*access)->variable;
      if (nt_variables_hold(c->privates, variable) || !nt_statements_write(statements, variable))
        continue;
      const operand place = operand_of(c, *access);
      if (place == ELSEWHERE || ((*access)->is_write && place != OWN))
        return false;
      has[place] = true;
      if (field_number(c, *access) < 0) {
        NT_PUSH(job, c->fields, (field){variable, (*statement)->depth < 3});
        bytes += variable->type->bytes;
      }
    }
  return has[LEFT] && has[UP] && bytes <= MOST_CELL_BYTES;
}

// The runtime loads and stores every cell of the square.
static bool holds_square(const closure *c, const nt_variable *matrix) {
  nt_job *job = c->scop->job;
  isl_set *square = isl_set_project_out(isl_set_copy(c->cube), isl_dim_set, PIVOT, 1);
  isl_set *elements = isl_set_reset_tuple_id(isl_set_copy(nt_existing_elements(c->scop, matrix)));
  square = isl_set_intersect_params(square, isl_set_copy(c->scop->valid_sizes));
  return isl_set_is_subset(nt_keep(job, square), nt_keep(job, elements)) == isl_bool_true;
}

static bool has_rising_loops(nt_statements statements) {
  const nt_statement *last = statements.at[statements.count - 1];
  bool has = last->depth == 3 && last->long_loops == nt_outer_loops(3) && !last->descending;
  int depth = 2;
  NT_EACH (nt_statement *const, statement, statements) {
    has &= (*statement)->depth >= depth && (*statement)->depth <= 3;
    depth = (*statement)->depth;
    for (int level = 0; has && level < depth; level++)
      has = (*statement)->loop[level] == last->loop[level];
  }
  return has;
}

static const char *match_closure(nt_offer offer, nt_region *region) {
  nt_job *job = offer.scop->job;
  const nt_statements statements = offer.components.at[0];
  closure *c = NT_NEW(job, closure, .scop = offer.scop);
  if (statements.count > MOST_STATEMENTS || !has_rising_loops(statements))
    return "";
  NT_EACH (nt_statement *const, statement, statements) {
    nt_variable *written = (*statement)->write->variable;
    if (!written->dimensions.count && written->private_depth == (*statement)->depth &&
        nt_is_local_to(offer.scop, statements, written) && !nt_variables_hold(c->privates, written))
      NT_PUSH(job, c->privates, written);
  }
  for (int rows_are_inner = 0; rows_are_inner < 2; rows_are_inner++) {
    place_all(c, statements, rows_are_inner);
    if (!read_accesses(c, statements))
      continue;
    c->cube = cube_around(c);
    bool fits = true;
    NT_EACH (const nt_placed, placed, c->statements)
      fits = fits && fills_most_of_cube(c, placed);
    NT_EACH (const field, f, c->fields)
      fits = fits && holds_square(c, f->matrix);
    *region = (nt_region){"recurrence", statements, .match = c};
    return fits ? NULL : "its three loops do not run over the same indices";
  }
  return "its statements do not update each element from those in the pivot's row and column";
}

static const char *const names[] = {"nm_pivot", "nm_row", "nm_column"};

static const char *field_text(const closure *c, const char *cell, int number) {
  return c->fields.count > 1 ? nt_format(c->scop->job, "%s.field%d", cell, number) : cell;
}

// In the pivot's column the left operand is the cell itself, as the statements so far have left it; and so on.
static const char *place_of(const void *context, const nt_access *access, const nt_variable **array) {
  const closure *c = context;
  nt_job *job = c->scop->job;
  const int number = field_number(c, access);
  if (nt_variables_hold(c->privates, *array))
    return nt_format(job, "nm_own_%s", (*array)->name);
  if (number < 0)
    return NULL;
  const operand place = operand_of(c, access);
  const char *own = field_text(c, "nm_own", number);
  return place == OWN ? own
                      : nt_format(job, "(%s ? %s : %s)", place == LEFT ? "nm_in_column" : "nm_in_row", own,
                                  field_text(c, place == LEFT ? "nm_left" : "nm_up", number));
}

static const nt_type *define_cell(nt_program *program, const closure *c) {
  nt_job *job = program->job;
  if (c->fields.count == 1)
    return c->fields.at[0].matrix->type;
  const char *name = nt_format(job, "%s_cell%d", program->prefix, program->definitions.count), *members = "";
  for (int f = 0; f < c->fields.count; f++)
    members = nt_format(job, "%s  %s field%d;\n", members, c->fields.at[f].matrix->type->name, f);
  NT_PUSH(job, program->definitions,
          (nt_definition){name, "typedef struct", nt_format(job, " {\n%s} %s;", members, name)});
  return NT_NEW(job, nt_type, .name = name);
}

// Whether it can be evaluated where the source would skip it: it only compares cells.
static bool is_harmless(const closure *c, const nt_expr *expr) {
  if (expr->kind == NT_ACCESS)
    return field_number(c, expr->access) >= 0 || nt_variables_hold(c->privates, expr->access->variable);
  bool harmless = expr->kind != NT_BINARY || nt_is_one_of(expr->text, "&& || & | ^ < <= > >= == !=");
  NT_EACH (nt_expr *const, part, expr->operands)
    harmless &= is_harmless(c, *part);
  return harmless;
}

// Compilers do not vectorise the branches of && and ||.
static nt_expr *without_branches(const closure *c, const nt_expr *expr) {
  nt_job *job = c->scop->job;
  const bool is_eager =
      expr->kind == NT_BINARY && nt_is_one_of(expr->text, "&& ||") && is_harmless(c, expr->operands.at[1]);
  nt_expr *copy = nt_duplicate(job, expr, sizeof *expr);
  copy->text = is_eager ? expr->text + 1 : expr->text;
  copy->operands = (nt_exprs){0};
  NT_EACH (nt_expr *const, part, expr->operands) {
    nt_expr *own = without_branches(c, *part);
    for (int negations = 0; is_eager && negations < 2; negations++)
      own = NT_NEW(job, nt_expr, .kind = NT_UNARY, .type = expr->type, .text = "!",
                   .operands = {(nt_expr **)nt_duplicate(job, (const void *)&own, sizeof(nt_expr *)), 1});
    NT_PUSH(job, copy->operands, own);
  }
  return copy;
}

static nt_code *step_code(nt_program *program, const closure *c) {
  nt_job *job = program->job;
  isl_set *known = nt_named_set(job, c->cube, names);
  nt_code *code = nt_code_block(job, false);
  NT_EACH (nt_variable *const, variable, c->privates)
    NT_ADD_LINE(job, code, "%s nm_own_%s = 0;", (*variable)->type->name, (*variable)->name);
  NT_EACH (const nt_placed, placed, c->statements) {
    nt_placed at = *placed;
    at.statement = nt_duplicate(job, at.statement, sizeof *at.statement);
    at.statement->value = without_branches(c, at.statement->value);
    isl_map *counters =
        isl_map_intersect_domain(isl_map_from_multi_aff(isl_multi_aff_copy(at.back)), isl_set_copy(at.points));
    nt_code_add(job, code,
                nt_map_instance(nt_site_at(program, nt_keep(job, isl_map_reverse(counters)), names, known,
                                           (nt_storage){place_of, c}),
                                at.statement));
  }
  NT_ADD_LINE(job, code, "return nm_own;");
  return code;
}

static void write_closure(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  const closure *c = region->match;
  const bool on_gpu = program->options.target == NT_CUDA;
  nt_instance cells = {"cells", define_cell(program, c), region->statements, .header = "recurrence/closure_instance.h"};
  const char *cell = cells.element->name, *place = "int64_t nm_row, int64_t nm_column", *value;
  nt_code *load = nt_code_block(job, false), *store = nt_code_block(job, false), *begin = nt_code_block(job, false);
  NT_ADD_LINE(job, load, "%s nm_own;", cell);
  for (int f = 0; f < c->fields.count; f++) {
    const char *element = nt_text_of_element(job, c->fields.at[f].matrix, (nt_texts){(const char **)names + ROW, 2});
    NT_ADD_LINE(job, load, "%s = %s;", field_text(c, "nm_own", f), element);
    if (!c->fields.at[f].is_earlier)
      NT_ADD_LINE(job, store, "%s = %s;", element, field_text(c, "nm_own", f));
    for (int now = 0; c->fields.at[f].is_earlier && now < c->fields.count; now++)
      if (now != f && c->fields.at[now].matrix == c->fields.at[f].matrix)
        NT_ADD_LINE(job, begin, "%s = %s;", field_text(c, "nm_own", f), field_text(c, "nm_own", now));
  }
  NT_ADD_LINE(job, load, "return nm_own;");
  NT_ADD_LINE(job, begin, "return nm_own;");
  NT_PUSH(job, cells.methods, (nt_method){cell, "nm_get", place, load});
  NT_PUSH(job, cells.methods, (nt_method){"void", "nm_put", nt_format(job, "%s nm_own, %s", cell, place), store});
  NT_PUSH(job, cells.methods, (nt_method){cell, "nm_begin", nt_format(job, "%s nm_own", cell), begin});
  NT_PUSH(job, cells.methods,
          (nt_method){
              cell, "nm_step",
              nt_format(job, "%s nm_own, %s nm_left, %s nm_up, int64_t nm_pivot, %s, bool nm_in_row, bool nm_in_column",
                        cell, cell, cell, place),
              step_code(program, c)});
  const char *name = nt_define_instance(program, &cells, &value), *indices = nt_text_of_span(job, c->cube, PIVOT, NULL);
  const char *copies =
      nt_program_add_scratch(program, "pivots", cell, nt_format(job, "nm_pivot_copies_length(%s)", indices));
  const char *call = on_gpu ? nt_format(job, "NM_TRY(nm_close(nm_env, (%s), %s, %s));", value, indices, copies)
                            : nt_format(job, "%s_close(nm_env, %s, %s, %s);", name, value, indices, copies);
  nt_program_include(program, on_gpu ? "recurrence/closure.cuh" : "recurrence/closure_openmp.h");
  nt_program_add_unless_empty(program, c->cube, nt_code_line(job, call));
  nt_program_note(program,
                  "pivots act in blocks: on their own rows and columns first, and through copies of those on the rest");
}

const nt_pattern nt_closure_pattern = {"closure", match_closure, write_closure};

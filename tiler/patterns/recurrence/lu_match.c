// Proves that some statements compute an LU factorisation, whatever their loops and temporaries.
//
// Version (i, j, k) is element (i, j) once the pivots before k have acted on it. A statement is one of
//   (i, j, k + 1) = (i, j, k) - final(i, k) * final(k, j)    for k < min(i, j)
//   (i, j, m + 1) = (i, j, m) / final(m, m)                  for m = min(i, j), on one side of the diagonal
//   (m, m, m + 1) = sqrt((m, m, m))                          only in Cholesky's form, where (j, k) serves for (k, j)
// or a copy. Each statement's subscripts suggest the version that it makes; the exact flow of values must then bring it
// the operands above, and the last write to each element must be its final version.
#include "tiler/patterns/recurrence/lu.h"

#include "tiler/analysis/box.h"
#include "tiler/analysis/dependences.h"

typedef enum { COPY, UPDATE, DIVISION, ROOT } step_kind;

typedef struct step {
  step_kind kind;
  const nt_access *old, *lower, *upper, *pivot;
  isl_map *made; // from each instance to a version; NULL for a copy that has not been traced yet
  bool tracing;
} step;

typedef struct proof {
  const nt_scop *scop;
  nt_statements statements;
  step *steps;
  nt_lu *lu;
  isl_union_map *writes;
} proof;

// An update, a division or a root takes the version before the one that it makes.
static const char previous[] = "{ [i, j, k] -> [i, j, k - 1] }";

static const struct rules {
  const char *updated, *divided, *rooted; // the versions that each kind of step may make
  const char *lower, *upper, *pivot;      // from the version made to its other operands
  const char *upper_clue;                 // from the element that holds an update's upper factor to what it may make
  const char *final;                      // of each element
} rules[] = {
    [NT_UNIT_LOWER] = {.updated = "{ [i, j, k] : k <= i and k <= j }",
                       .divided = "{ [i, j, j + 1] : j < i }",
                       .lower = "{ [i, j, k] -> [i, k - 1, k] }",
                       .upper = "{ [i, j, k] -> [k - 1, j, k - 1] }",
                       .pivot = "{ [i, j, k] -> [j, j, j] }",
                       .upper_clue = "{ [k, j] -> [i, j, k + 1] }",
                       .final = "{ [i, j] -> [i, j, j + 1] : j < i; [i, j] -> [i, j, i] : j >= i }"},
    [NT_UNIT_UPPER] = {.updated = "{ [i, j, k] : k <= i and k <= j }",
                       .divided = "{ [i, j, i + 1] : i < j }",
                       .lower = "{ [i, j, k] -> [i, k - 1, k - 1] }",
                       .upper = "{ [i, j, k] -> [k - 1, j, k] }",
                       .pivot = "{ [i, j, k] -> [i, i, i] }",
                       .upper_clue = "{ [k, j] -> [i, j, k + 1] }",
                       .final = "{ [i, j] -> [i, j, i + 1] : i < j; [i, j] -> [i, j, j] : i >= j }"},
    [NT_SYMMETRIC] = {.updated = "{ [i, j, k] : k <= j <= i }",
                      .divided = "{ [i, j, j + 1] : j < i }",
                      .rooted = "{ [i, i, i + 1] }",
                      .lower = "{ [i, j, k] -> [i, k - 1, k] }",
                      .upper = "{ [i, j, k] -> [j, k - 1, k] }",
                      .pivot = "{ [i, j, k] -> [j, j, k] }",
                      .upper_clue = "{ [j, k] -> [i, j, k + 1] }",
                      .final = "{ [i, j] -> [i, j, j + 1] : j <= i }"},
};

static isl_map *then(nt_job *job, isl_map *map, const char *rule) {
  return nt_keep(job, isl_map_apply_range(isl_map_copy(map), isl_map_read_from_str(job->isl, rule)));
}

static bool maps_into(nt_job *job, isl_map *map, const char *set) {
  return isl_set_is_subset(nt_keep(job, isl_map_range(isl_map_copy(map))),
                           nt_keep(job, isl_set_read_from_str(job->isl, set))) == isl_bool_true;
}

static isl_map *as_lower(const proof *p, __isl_take isl_map *elements) {
  nt_job *job = p->scop->job;
  elements = nt_keep(job, isl_map_reset_tuple_id(elements, isl_dim_out));
  return p->lu->is_transposed ? then(job, elements, "{ [j, i] -> [i, j] }") : elements;
}

static isl_map *element_of(const proof *p, const nt_access *access) {
  return as_lower(p, isl_map_copy(access->relation));
}

static bool covers(nt_job *job, isl_map *map, const nt_statement *statement) {
  return isl_set_is_equal(nt_keep(job, isl_map_domain(isl_map_copy(map))), statement->domain) == isl_bool_true;
}

// Two of the three must be in the matrix, to name all of i, j and k. NULL if they do not fit.
static isl_map *guess_update(const proof *p, const nt_access *write, const nt_access *lower, const nt_access *upper) {
  nt_job *job = p->scop->job;
  const struct {
    const nt_access *access;
    const char *versions;
  } clues[] = {{write, "{ [i, j] -> [i, j, k] }"},
               {lower, "{ [i, k] -> [i, j, k + 1] }"},
               {upper, rules[p->lu->form].upper_clue}};
  isl_map *made = NULL;
  for (int c = 0; c < 3; c++)
    if (clues[c].access->variable == p->lu->matrix) {
      isl_map *allowed = then(job, element_of(p, clues[c].access), clues[c].versions);
      made = made ? nt_keep(job, isl_map_intersect(isl_map_copy(made), isl_map_copy(allowed))) : allowed;
    }
  const bool fits = made && covers(job, made, write->statement) && isl_map_is_single_valued(made) == isl_bool_true &&
                    maps_into(job, made, rules[p->lu->form].updated);
  return fits ? made : NULL;
}

static const nt_access *operand(const nt_expr *expr, const char *symbol, int number) {
  const bool fits =
      expr->kind == NT_BINARY && strcmp(expr->text, symbol) == 0 && expr->operands.at[number]->kind == NT_ACCESS;
  return fits ? expr->operands.at[number]->access : NULL;
}

// A float's root is the same whether it is taken in float or in double.
static const nt_access *radicand(const nt_statement *statement) {
  const nt_expr *value = statement->value;
  if (value->kind != NT_CALL || !nt_is_one_of(value->text, "sqrt sqrtf"))
    return NULL;
  const nt_expr *argument = value->operands.at[0];
  if (argument->kind == NT_CAST && argument->type == nt_type_named("double"))
    argument = argument->operands.at[0];
  return argument->kind == NT_ACCESS ? argument->access : NULL;
}

static bool read_step(const proof *p, const nt_statement *statement, step *s) {
  nt_job *job = p->scop->job;
  const nt_expr *value = statement->value;
  for (int a = 0; a < statement->accesses.count; a++)
    if (statement->accesses.at[a]->variable->type != p->lu->matrix->type)
      return false;
  if (value->kind == NT_ACCESS) {
    *s = (step){COPY, .old = value->access};
    return true;
  }
  if (radicand(statement) || (operand(value, "/", 0) && operand(value, "/", 1))) {
    *s = radicand(statement) ? (step){ROOT, .old = radicand(statement)}
                             : (step){DIVISION, .old = operand(value, "/", 0), .pivot = operand(value, "/", 1)};
    const nt_access *element = s->old->variable == p->lu->matrix ? s->old : statement->write;
    if (element->variable != p->lu->matrix)
      return false;
    s->made = then(job, element_of(p, element), "{ [i, j] -> [i, j, min(i, j) + 1] }");
    if (p->lu->form != NT_SYMMETRIC && maps_into(job, s->made, rules[NT_UNIT_UPPER].divided))
      p->lu->form = NT_UNIT_UPPER;
    return true;
  }
  for (int first = 0; first < 2 && operand(value, "-", 0) && !s->made; first++) {
    *s = (step){UPDATE, operand(value, "-", 0), operand(value->operands.at[1], "*", first),
                operand(value->operands.at[1], "*", !first), .made = NULL};
    s->made = s->lower && s->upper ? guess_update(p, statement->write, s->lower, s->upper) : NULL;
  }
  return s->made;
}

static isl_map *version_read(const proof *p, const nt_access *read);

static isl_map *version_made(const proof *p, const nt_statement *statement) {
  step *s = &p->steps[nt_statements_find(p->statements, statement)];
  if (!s->made && !s->tracing) {
    s->tracing = true;
    s->made = version_read(p, s->old);
  }
  return s->made;
}

// NULL unless every instance reads a version.
static isl_map *version_read(const proof *p, const nt_access *read) {
  nt_job *job = p->scop->job;
  isl_union_map *unwritten, *reads = nt_keep(job, isl_union_map_from_map(isl_map_copy(read->relation)));
  const nt_maps sources = nt_maps_of(job, nt_flow_between(p->scop, p->writes, reads, &unwritten));
  isl_map *version =
      nt_keep(job, isl_map_empty(isl_space_add_dims(isl_space_from_domain(isl_set_get_space(read->statement->domain)),
                                                    isl_dim_out, 3)));
  if (read->variable == p->lu->matrix) {
    isl_map *elements = isl_union_map_extract_map(unwritten, isl_map_get_space(read->relation));
    isl_pw_aff *first = nt_on_space_of(read->statement->domain, p->lu->first);
    version = nt_keep(job, isl_map_flat_range_product(isl_map_copy(as_lower(p, elements)), isl_map_from_pw_aff(first)));
  }
  for (int i = 0; i < sources.count; i++) {
    isl_map *made = version_made(p, nt_statement_of(sources.at[i], isl_dim_in));
    if (!made)
      return NULL;
    isl_map *passed = isl_map_apply_range(isl_map_reverse(isl_map_copy(sources.at[i])), isl_map_copy(made));
    version = nt_keep(job, isl_map_coalesce(isl_map_union(isl_map_copy(version), passed)));
  }
  return covers(job, version, read->statement) ? version : NULL;
}

static bool reads(const proof *p, const step *s, const nt_access *read, const char *rule) {
  isl_map *version = version_read(p, read);
  return version && isl_map_is_equal(version, then(p->scop->job, s->made, rule)) == isl_bool_true;
}

static bool has_operands(const proof *p, const nt_statement *statement, const step *s) {
  const struct rules *rule = &rules[p->lu->form];
  if (s->kind == COPY)
    return version_made(p, statement);
  if (s->kind == ROOT)
    return maps_into(p->scop->job, s->made, rule->rooted) && reads(p, s, s->old, previous);
  if (s->kind == UPDATE)
    return reads(p, s, s->old, previous) && reads(p, s, s->lower, rule->lower) && reads(p, s, s->upper, rule->upper);
  return maps_into(p->scop->job, s->made, rule->divided) && reads(p, s, s->old, previous) &&
         reads(p, s, s->pivot, rule->pivot);
}

// The smallest square on the diagonal that holds all that is written.
static void find_square(nt_job *job, nt_lu *lu) {
  isl_set *indices =
      isl_set_apply(isl_set_copy(lu->written), isl_map_read_from_str(job->isl, "{ [i, j] -> [i]; [i, j] -> [j] }"));
  const nt_interval side = nt_interval_of(job, nt_keep(job, indices), 0);
  lu->first = side.first;
  lu->order = side.count;
}

// Each element of the square ends as its final version, which for one that is never written is the first.
static bool leaves_factors(const proof *p) {
  nt_job *job = p->scop->job;
  const nt_lu *lu = p->lu;
  isl_set *corner = isl_set_flat_product(isl_set_from_pw_aff(isl_pw_aff_copy(lu->first)),
                                         isl_set_from_pw_aff(isl_pw_aff_copy(lu->order)));
  nt_keep(job, corner);
  isl_set *square =
      isl_set_apply(isl_set_copy(corner), isl_map_read_from_str(job->isl, "{ [f, n] -> [i, j] : f <= i, j < f + n }"));
  isl_map *final =
      nt_keep(job, isl_map_intersect_domain(isl_map_read_from_str(job->isl, rules[lu->form].final), square));
  isl_set *first = isl_set_apply(isl_set_copy(corner), isl_map_read_from_str(job->isl, "{ [f, n] -> [i, j, f] }"));
  isl_map *left = isl_map_intersect_range(isl_map_read_from_str(job->isl, "{ [i, j] -> [i, j, k] }"), first);
  left =
      isl_map_intersect_domain(left, isl_set_subtract(isl_map_domain(isl_map_copy(final)), isl_set_copy(lu->written)));
  isl_union_map *overwrites = nt_dependences_between(job, p->scop->output, p->statements, p->statements);
  isl_union_set *overwritten = nt_keep(job, isl_union_map_domain(isl_union_map_copy(overwrites)));
  for (int s = 0; s < p->statements.count; s++) {
    const nt_statement *statement = p->statements.at[s];
    if (statement->write->variable != lu->matrix)
      continue;
    isl_map *last =
        isl_map_subtract_domain(isl_map_copy(element_of(p, statement->write)),
                                isl_union_set_extract_set(overwritten, isl_set_get_space(statement->domain)));
    left = isl_map_union(left, isl_map_apply_range(isl_map_reverse(last), isl_map_copy(p->steps[s].made)));
  }
  return isl_map_is_equal(nt_keep(job, left), final) == isl_bool_true;
}

static const char *find_matrix(proof *p) {
  nt_job *job = p->scop->job;
  nt_lu *lu = p->lu;
  for (int s = 0; s < p->statements.count; s++) {
    const nt_access *write = p->statements.at[s]->write;
    p->writes = nt_keep(job, isl_union_map_add_map(isl_union_map_copy(p->writes), isl_map_copy(write->relation)));
    if (nt_is_local_to(p->scop, p->statements, write->variable))
      continue;
    if ((lu->matrix && lu->matrix != write->variable) || write->variable->extents.count != 2 ||
        !write->variable->type->floating)
      return "its results are not one floating-point matrix";
    isl_set *elements = isl_map_range(isl_map_copy(element_of(p, write)));
    lu->written =
        nt_keep(job, lu->matrix ? isl_set_coalesce(isl_set_union(elements, isl_set_copy(lu->written))) : elements);
    lu->matrix = write->variable;
  }
  return lu->matrix ? NULL : "it has no result";
}

static const char *prove(const nt_scop *scop, nt_statements statements, bool is_transposed, const void **match) {
  nt_job *job = scop->job;
  proof p = {scop, statements, nt_allocate(job, statements.count * sizeof(step)), nt_allocate(job, sizeof(nt_lu)),
             nt_keep(job, isl_union_map_empty_ctx(job->isl))};
  p.lu->is_transposed = is_transposed;
  const char *objection = find_matrix(&p);
  if (objection)
    return objection;
  for (int s = 0; s < statements.count; s++)
    if (radicand(statements.at[s]))
      p.lu->form = NT_SYMMETRIC;
  for (int s = 0; s < statements.count; s++)
    if (!read_step(&p, statements.at[s], &p.steps[s]))
      return nt_format(job, "the statement on line %d is not a step of an elimination",
                       statements.at[s]->position.line);
  find_square(job, p.lu);
  for (int s = 0; s < statements.count; s++)
    if (!has_operands(&p, statements.at[s], &p.steps[s]))
      return nt_format(job, "the statement on line %d does not get the values that an elimination would give it",
                       statements.at[s]->position.line);
  if (!leaves_factors(&p))
    return nt_format(job, "it does not leave both factors of a square part of %s", p.lu->matrix->source_name);
  *match = p.lu;
  return NULL;
}

// Only Cholesky's form changes when it is transposed: the other two turn into each other.
const char *nt_match_lu(const nt_scop *scop, nt_statements statements, const void **match) {
  const char *objection = prove(scop, statements, false, match);
  NT_EACH (nt_statement *const, statement, statements)
    if (objection && radicand(*statement))
      return prove(scop, statements, true, match) ? objection : NULL;
  return objection;
}

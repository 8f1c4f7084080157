// Proves that each statement can run to its end before the next begins, then fuses neighbours into passes.
#include "tiler/patterns/matvec/sweeps.h"

#include <string.h>

// The first keeps a pass in registers; with the second, it also bounds the search.
enum { MOST_STEPS = 12, MOST_TRIES = 100000, MOST_STATEMENTS = 64 };

static bool is_total(const nt_access *access) {
  const nt_access *total = access->statement->depth == 2 ? nt_sweeps_total(access->statement) : NULL;
  return total && (access == total || access->is_write);
}

static isl_union_map *times_of(const nt_scop *scop, const nt_statement *statement) {
  return isl_union_map_intersect_domain(isl_schedule_get_map(scop->order),
                                        isl_union_set_from_set(isl_set_copy(statement->domain)));
}

// Whether `below` must touch a place before `above`, which stands earlier in the source, does. The scop's dependences
// would not do here: they leave out pairs with a write between them, and that write may be an addition that moves.
static bool must_come_first(const nt_scop *scop, const nt_access *below, const nt_access *above) {
  const nt_variable *variable = below->variable;
  if (variable != above->variable || (!below->is_write && !above->is_write) || (is_total(below) && is_total(above)))
    return false;
  isl_map *pairs = isl_map_apply_range(isl_map_copy(below->relation), isl_map_reverse(isl_map_copy(above->relation)));
  // Each element gets its own copy of a local scalar.
  for (int level = 0; nt_sweeps_is_local(variable) && level < 2; level++)
    pairs = isl_map_equate(pairs, isl_dim_in, level, isl_dim_out, level);
  isl_union_map *earlier =
      isl_union_map_lex_lt_union_map(times_of(scop, below->statement), times_of(scop, above->statement));
  return isl_union_map_is_empty(nt_keep(scop->job, isl_union_map_intersect(isl_union_map_from_map(pairs), earlier))) !=
         isl_bool_true;
}

static const char *backward_dependence(const nt_scop *scop, const nt_statement *below, const nt_statement *above) {
  for (int b = 0; above->depth && above->loop[0] == below->loop[0] && b < below->accesses.count; b++)
    for (int a = 0; a < above->accesses.count; a++)
      if (must_come_first(scop, below->accesses.at[b], above->accesses.at[a]))
        return nt_format(scop->job, "%s depends on an earlier trip of %s through %s", above->name, below->name,
                         above->accesses.at[a]->variable->source_name);
  return NULL;
}

// Whether a pass keeps the order of two operands, given in the order of the source.
static bool keeps_order(const nt_operand *early, const nt_operand *late) {
  if (early->access->variable != late->access->variable)
    return true;
  if (early->local)
    return early->stage == late->stage && strcmp(early->text, late->text) == 0;
  if (!early->access->is_write && !late->access->is_write)
    return true;
  // Columns end after every visit, but alongside the rows. All else is ordered only within a row, element or column.
  if (late->stage == NT_COLUMN_END && (early->stage == NT_FIRST_VISIT || early->stage == NT_SECOND_VISIT))
    return true;
  return early->stage <= late->stage && strcmp(early->text, late->text) == 0;
}

// Whether they are the same, where both are set.
static bool spans_agree(nt_span a, nt_span b) {
  return !a.count || !b.count || (strcmp(a.first, b.first) == 0 && strcmp(a.count, b.count) == 0);
}

static bool may_follow(const nt_step *early, const nt_step *late) {
  bool may = spans_agree(early->rows, late->rows) && spans_agree(early->columns, late->columns);
  for (int e = 0; may && e < early->operands.count; e++)
    for (int l = 0; may && l < late->operands.count; l++)
      may = keeps_order(&early->operands.at[e], &late->operands.at[l]);
  return may;
}

// The search for the longest pass that starts at one statement.
typedef struct search {
  const nt_steps *ways; // of each statement from that one on
  int remaining;        // how many those are
  int tries;
  const nt_step *trial[MOST_STEPS], *best[MOST_STEPS];
  int best_length;
} search;

static bool shares_a_local(const nt_step *a, const nt_step *b) {
  for (int i = 0; i < a->operands.count; i++)
    for (int j = 0; a->operands.at[i].local && j < b->operands.count; j++)
      if (a->operands.at[i].access->variable == b->operands.at[j].access->variable)
        return true;
  return false;
}

// A pass needs a matrix, and cannot end while a scalar that lives for one element is still needed.
static bool may_end(const search *s, int length) {
  bool has_matrix = false;
  for (int i = 0; i < length; i++) {
    const nt_step *step = s->trial[i];
    for (int o = 0; o < step->operands.count; o++)
      has_matrix |= step->operands.at[o].kind == NT_PER_ELEMENT && !step->operands.at[o].local;
    for (int later = length; later < s->remaining; later++)
      if (s->ways[later].count && shares_a_local(step, &s->ways[later].at[0]))
        return false;
  }
  return has_matrix;
}

static void extend(search *s, int length) {
  if (length > s->best_length && may_end(s, length)) {
    memcpy(s->best, s->trial, sizeof s->best);
    s->best_length = length;
  }
  for (int w = 0; length < MOST_STEPS && length < s->remaining && w < s->ways[length].count && s->tries++ < MOST_TRIES;
       w++) {
    bool fits = true;
    s->trial[length] = &s->ways[length].at[w];
    for (int i = 0; fits && i < length; i++)
      fits = may_follow(s->trial[i], s->trial[length]);
    if (fits)
      extend(s, length + 1);
  }
}

static nt_pass longest_pass(const nt_scop *scop, const nt_steps *ways, int first) {
  search s = {ways + first, scop->statements.count - first, .tries = 0};
  extend(&s, 0);
  nt_pass pass = {.statements = {scop->statements.at + first, s.best_length ? s.best_length : 1}};
  for (int i = 0; i < s.best_length; i++) {
    NT_PUSH(scop->job, pass.steps, *s.best[i]);
    if (s.best[i]->statement->depth == 2)
      pass.rows = s.best[i]->rows, pass.columns = s.best[i]->columns;
  }
  return pass;
}

static const char *objection_to_loops(const nt_scop *scop) {
  const nt_statements all = scop->statements;
  bool sums = false;
  for (int s = 0; s < all.count; s++) {
    if (all.at[s]->depth > 2)
      return nt_format(scop->job, "%s is in more than two loops", all.at[s]->name);
    sums |= all.at[s]->depth == 2 && nt_sweeps_total(all.at[s]);
  }
  if (!sums)
    return "no statement in two loops is a floating-point sum";
  if (all.count > MOST_STATEMENTS)
    return nt_format(scop->job, "there are more than %d statements", MOST_STATEMENTS);
  const char *objection = NULL;
  for (int below = 0; below < all.count; below++)
    for (int above = 0; above < below && !objection; above++)
      objection = backward_dependence(scop, all.at[below], all.at[above]);
  return objection;
}

const char *nt_sweeps_plan(const nt_program *program, nt_passes *passes) {
  const nt_scop *scop = program->scop;
  nt_job *job = program->job;
  const char *objection = objection_to_loops(scop);
  if (objection)
    return objection;
  nt_steps ways[MOST_STATEMENTS];
  for (int s = 0; s < scop->statements.count; s++)
    ways[s] = nt_sweeps_steps(program, scop->statements.at[s]);
  for (int s = 0; s < scop->statements.count;) {
    const nt_pass pass = longest_pass(scop, ways, s);
    if (!pass.steps.count && pass.statements.at[0]->depth > 1)
      return nt_format(job, "%s does not update a whole rectangle of a matrix, or sum along its rows or columns",
                       pass.statements.at[0]->name);
    NT_PUSH(job, *passes, pass);
    s += pass.statements.count;
  }
  return NULL;
}

// Proves that each statement can run to its end before the next begins, then fuses as many as it can into a pass.
#include "tiler/patterns/matvec/matvec.h"

#include "tiler/analysis/conflicts.h"

#include <string.h>

enum { MOST_STEPS = 12 }; // keeps a pass in registers
enum { MOST_WAYS = 4, MOST_TRIES = 100000 };

static bool is_total(const nt_access *access) {
  const nt_access *total = nt_matvec_total(access->statement);
  return total && (access == total || access->is_write);
}

static isl_union_map *times_of(const nt_scop *scop, const nt_statement *statement) {
  return isl_union_map_intersect_domain(isl_schedule_get_map(scop->order),
                                        isl_union_set_from_set(isl_set_copy(statement->domain)));
}

// Whether `below` must touch an element before `above`, which stands earlier in the pass, does. The scop's dependences
// would not do here: they leave out pairs with a write between them, and that write may be an addition that moves.
static bool must_come_first(const nt_scop *scop, const nt_access *below, const nt_access *above) {
  const nt_variable *variable = below->variable;
  if (variable != above->variable || (!below->is_write && !above->is_write) || (is_total(below) && is_total(above)))
    return false;
  isl_map *pairs = isl_map_apply_range(isl_map_copy(below->relation), isl_map_reverse(isl_map_copy(above->relation)));
  // Each element gets its own copy of a local scalar.
  if (nt_matvec_is_local(variable))
    pairs = nt_pairs_within(pairs, nt_outer_loops(2));
  isl_union_map *earlier =
      isl_union_map_lex_lt_union_map(times_of(scop, below->statement), times_of(scop, above->statement));
  return isl_union_map_is_empty(nt_keep(scop->job, isl_union_map_intersect(isl_union_map_from_map(pairs), earlier))) !=
         isl_bool_true;
}

static const char *backward_dependence(const nt_scop *scop, const nt_statement *below, const nt_statement *above) {
  for (int b = 0; b < below->accesses.count; b++)
    for (int a = 0; a < above->accesses.count; a++)
      if (must_come_first(scop, below->accesses.at[b], above->accesses.at[a]))
        return nt_format(scop->job, "%s depends on an earlier iteration of %s through %s", above->name, below->name,
                         above->accesses.at[a]->variable->source_name);
  return NULL;
}

// Whether a pass keeps the order of two operands, given in the order of their statements.
static bool keeps_order(const nt_operand *early, const nt_operand *late) {
  if (early->access->variable != late->access->variable)
    return true;
  if (early->local)
    return early->stage == late->stage && nt_operands_coincide(early, late);
  if (!early->access->is_write && !late->access->is_write)
    return true;
  // Columns end after every visit, but alongside the rows. All else is ordered only within a row, element or column.
  if (late->stage == NT_COLUMN_END && (early->stage == NT_FIRST_VISIT || early->stage == NT_SECOND_VISIT))
    return true;
  return early->stage <= late->stage && nt_operands_coincide(early, late);
}

// Whether `other` has work wherever `step` has a matrix.
static bool runs_whenever(nt_job *job, const nt_step *other, const nt_step *step) {
  return step->statement->depth < 2 ||
         isl_set_is_subset(nt_sizes_with_points(job, step->statement->domain),
                           nt_sizes_with_points(job, other->statement->domain)) == isl_bool_true;
}

static bool may_follow(nt_job *job, const nt_step *early, const nt_step *late) {
  NT_EACH (const nt_operand, first, early->operands)
    NT_EACH (const nt_operand, second, late->operands)
      if (!keeps_order(first, second))
        return false;
  for (nt_matrix_axis axis = 0; axis < NT_MATRIX_AXES; axis++)
    if (early->sides[axis].count && late->sides[axis].count &&
        !nt_intervals_agree(job, early->sides[axis], late->sides[axis]))
      return false;
  return runs_whenever(job, early, late) && runs_whenever(job, late, early);
}

typedef enum { UNKNOWN, FITS, CLASHES } verdict;

// The search for a way to run each statement of the longest prefix.
typedef struct search {
  const nt_scop *scop;
  nt_statements statements; // at most MOST_STEPS
  nt_steps ways[MOST_STEPS];
  int components[MOST_STEPS + 1];                                 // by the length of a prefix; 0 if it ends inside one
  verdict verdicts[MOST_STEPS][MOST_WAYS][MOST_STEPS][MOST_WAYS]; // of may_follow, which asks isl
  int trial[MOST_STEPS], best[MOST_STEPS];                        // the way of each statement
  int best_length, tries;
} search;

// Adds a component's statements to the search, or returns why no pass can take them.
static const char *admit(search *s, nt_statements component) {
  nt_job *job = s->scop->job;
  const int first = s->statements.count, end = first + component.count;
  if (end > MOST_STEPS)
    return nt_format(job, "a pass holds at most %d statements", MOST_STEPS);
  NT_EACH (nt_statement *const, statement, component) {
    if ((*statement)->depth < 1 || (*statement)->depth > 2)
      return nt_format(job, "%s is not in one or two loops", (*statement)->name);
    NT_PUSH(job, s->statements, *statement);
  }
  for (int below = first; below < end; below++)
    for (int above = 0; above < below; above++) {
      const char *objection = backward_dependence(s->scop, s->statements.at[below], s->statements.at[above]);
      if (objection)
        return objection;
    }
  for (int i = first; i < end; i++) {
    s->ways[i] = nt_matvec_steps(s->scop, s->statements.at[i]);
    if (!s->ways[i].count)
      return nt_format(job, "%s does not update a whole rectangle of a matrix, or sum along its rows or columns",
                       s->statements.at[i]->name);
  }
  return NULL;
}

// Whether a prefix holds every use of its local scalars.
static bool owns_its_locals(const nt_scop *scop, nt_statements prefix) {
  NT_EACH (nt_statement *const, statement, prefix)
    NT_EACH (nt_access *const, access, (*statement)->accesses)
      if (nt_matvec_is_local((*access)->variable) && !nt_is_local_to(scop, prefix, (*access)->variable))
        return false;
  return true;
}

static bool has_matrix_and_sum(const search *s, int length) {
  bool has_matrix = false, has_sum = false;
  for (int i = 0; i < length; i++)
    NT_EACH (const nt_operand, operand, s->ways[i].at[s->trial[i]].operands) {
      has_matrix |= operand->kind == NT_PER_ELEMENT && !operand->local;
      has_sum |= operand->adds;
    }
  return has_matrix && has_sum;
}

static bool fits_after_the_others(search *s, int last) {
  for (int i = 0; i < last; i++) {
    verdict *known = &s->verdicts[i][s->trial[i]][last][s->trial[last]];
    if (*known == UNKNOWN)
      *known =
          may_follow(s->scop->job, &s->ways[i].at[s->trial[i]], &s->ways[last].at[s->trial[last]]) ? FITS : CLASHES;
    if (*known == CLASHES)
      return false;
  }
  return true;
}

static void extend(search *s, int length) {
  if (length > s->best_length && s->components[length] && has_matrix_and_sum(s, length)) {
    memcpy(s->best, s->trial, sizeof s->best);
    s->best_length = length;
  }
  for (int way = 0; length < MOST_STEPS && way < s->ways[length].count; way++) {
    s->trial[length] = way;
    if (s->best_length < s->statements.count && s->tries++ < MOST_TRIES && fits_after_the_others(s, length))
      extend(s, length + 1);
  }
}

static bool offers_a_sum(nt_components offered) {
  NT_EACH (const nt_statements, component, offered)
    NT_EACH (nt_statement *const, statement, *component)
      if (nt_matvec_total(*statement))
        return true;
  return false;
}

const char *nt_matvec_match(const nt_scop *scop, nt_components offered, nt_pass *pass) {
  nt_job *job = scop->job;
  if (!offers_a_sum(offered))
    return "no statement in two loops is a floating-point sum";
  search *s = nt_allocate(job, sizeof *s);
  s->scop = scop;
  const char *objection = NULL;
  for (int c = 0; c < offered.count && !objection; c++) {
    objection = admit(s, offered.at[c]);
    if (!objection && owns_its_locals(scop, s->statements))
      s->components[s->statements.count] = c + 1;
  }
  extend(s, 0);
  if (!s->best_length)
    return objection ? objection
                     : nt_format(job, "%s shares no pass with a sum over a matrix", s->statements.at[0]->name);
  *pass = (nt_pass){s->components[s->best_length], .statements = {s->statements.at, s->best_length}};
  for (int i = 0; i < s->best_length; i++) {
    const nt_step *step = &s->ways[i].at[s->best[i]];
    NT_PUSH(job, pass->steps, *step);
    if (step->statement->depth == 2) {
      memcpy(pass->sides, step->sides, sizeof pass->sides);
      pass->guard = nt_sizes_with_points(job, step->statement->domain);
    }
  }
  return NULL;
}

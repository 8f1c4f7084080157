// Guesses a box and triangles from a statement's constraints, and has isl prove that they hold just its instances.
#include "tiler/analysis/box.h"
#include "tiler/patterns/contraction/contraction.h"
#include "tiler/read/affine.h"

#include <ctype.h>
#include <isl/constraint.h>
#include <stdlib.h>

// `value`, and 0 where it has none.
static isl_pw_aff *or_zero(nt_job *job, isl_pw_aff *value) {
  isl_set *anywhere = isl_set_universe(isl_space_params_alloc(job->isl, 0));
  isl_pw_aff *zero = isl_pw_aff_val_on_domain(anywhere, isl_val_zero(job->isl));
  return nt_keep(job, isl_pw_aff_coalesce(isl_pw_aff_union_add(isl_pw_aff_copy(value), zero)));
}

static void measure_loops(nt_contraction *c, isl_set *points, nt_loops loops) {
  for (int level = 0; loops >> level; level++)
    if (loops >> level & 1) {
      const nt_interval side = nt_interval_of(c->job, points, level);
      c->trips[level] = or_zero(c->job, side.count);
      c->first[level] = or_zero(c->job, side.first);
    }
}

void nt_contraction_measure(nt_contraction *c) {
  measure_loops(c, c->statement->domain, (1U << c->statement->depth) - 1);
  c->guard = nt_sizes_with_points(c->job, c->statement->domain);
}

static isl_set *box_of(const nt_contraction *c, nt_loops loops) {
  isl_set *box = isl_set_universe(isl_set_get_space(c->statement->domain));
  for (int level = 0; loops >> level; level++)
    if (loops >> level & 1)
      box = nt_clip(box, level, nt_interval_from(c->job, c->first[level], c->trips[level]));
  return isl_set_coalesce(box);
}

// If `bound >= 0` says that a matrix's column less its row is at most, or at least, some function of the sizes, that
// becomes its triangle, and the points inside are returned.
static isl_set *as_triangle(nt_contraction *c, nt_matrix_role matrix, isl_aff *bound) {
  const nt_levels rows = c->levels[nt_matrix_axes[matrix][0]], columns = c->levels[nt_matrix_axes[matrix][1]];
  if (rows.count != 1 || columns.count != 1 || c->triangle[matrix].part)
    return NULL;
  for (int lower = 0; lower < 2; lower++) {
    isl_pw_aff *across = isl_pw_aff_sub(nt_dimension_of(c->statement->domain, columns.at[0]),
                                        nt_dimension_of(c->statement->domain, rows.at[0]));
    isl_pw_aff *slack = isl_pw_aff_from_aff(isl_aff_copy(bound));
    isl_pw_aff *limit = nt_keep(c->job, (lower ? isl_pw_aff_add : isl_pw_aff_sub)(across, slack));
    if (isl_pw_aff_involves_dims(limit, isl_dim_in, 0, c->statement->depth) != isl_bool_false)
      continue;
    isl_pw_aff *corner =
        isl_pw_aff_sub(isl_pw_aff_copy(c->first[columns.at[0]]), isl_pw_aff_copy(c->first[rows.at[0]]));
    isl_pw_aff *diagonal = isl_pw_aff_sub(isl_pw_aff_project_domain_on_params(isl_pw_aff_copy(limit)), corner);
    c->triangle[matrix] = (nt_triangle){lower ? "NM_LOWER" : "NM_UPPER", nt_keep(c->job, diagonal)};
    return isl_pw_aff_nonneg_set(isl_pw_aff_from_aff(isl_aff_copy(bound)));
  }
  return NULL;
}

// The points that lie in a matrix's triangle.
static isl_set *find_triangle(nt_contraction *c, nt_matrix_role matrix) {
  isl_basic_set *hull = isl_set_simple_hull(isl_set_remove_divs(isl_set_copy(c->statement->domain)));
  isl_constraint_list *constraints = isl_basic_set_get_constraint_list(hull);
  isl_set *inside = NULL;
  c->triangle[matrix].part = NULL;
  for (int i = 0; !inside && i < isl_constraint_list_size(constraints); i++) {
    isl_constraint *constraint = isl_constraint_list_get_at(constraints, i);
    isl_aff *bound = isl_constraint_get_aff(constraint);
    inside = as_triangle(c, matrix, bound);
    isl_aff_free(bound);
    isl_constraint_free(constraint);
  }
  isl_constraint_list_free(constraints);
  isl_basic_set_free(hull);
  return inside ? inside : isl_set_universe(isl_set_get_space(c->statement->domain));
}

bool nt_contraction_bound(nt_contraction *c) {
  c->box = nt_keep(c->job, box_of(c, (1U << c->statement->depth) - 1));
  isl_set *covered = isl_set_copy(c->box);
  for (nt_matrix_role matrix = 0; matrix < NT_MATRIX_COUNT; matrix++)
    covered = isl_set_intersect(covered, find_triangle(c, matrix));
  return isl_set_is_equal(nt_keep(c->job, covered), c->statement->domain) == isl_bool_true;
}

isl_set *nt_contraction_shadow(const nt_contraction *c, nt_loops loops) {
  isl_set *shadow = isl_set_copy(c->statement->domain);
  for (int level = 0; level < c->statement->depth; level++)
    if (!(loops >> level & 1))
      shadow = isl_set_eliminate(shadow, isl_dim_set, level, 1);
  return nt_keep(c->job, shadow);
}

static bool is_zero(const nt_expr *expr) {
  return expr->kind == NT_CAST
             ? is_zero(expr->operands.at[0])
             : expr->kind == NT_NUMBER && isdigit((unsigned char)expr->text[0]) && strtod(expr->text, NULL) == 0;
}

// The box then takes its result's sides from `start`, which also runs where the sum has no terms.
bool nt_contraction_absorb(nt_contraction *c, const nt_statement *start) {
  nt_job *job = c->job;
  const nt_access *result = c->statement->write;
  const nt_terms terms = nt_terms_of(job, start);
  nt_contraction wider = *c;
  wider.start = start;
  wider.beta = terms.at[0];
  wider.overwrites = is_zero(start->value);
  if (c->reads_result_array || start->write->variable != result->variable || terms.count != 1 ||
      !(wider.overwrites || nt_term_is_own_element(&wider.beta)) ||
      isl_map_is_injective(start->write->relation) != isl_bool_true)
    return false;
  isl_set *elements = nt_keep(job, isl_map_range(isl_map_copy(start->write->relation)));
  isl_set *instances =
      nt_keep(job, isl_set_preimage_pw_multi_aff(isl_set_copy(elements), isl_pw_multi_aff_copy(result->index)));
  wider.started = instances;
  measure_loops(&wider, instances, nt_loops_of_access(result));
  wider.guard = nt_sizes_with_points(job, elements);
  bool fits = nt_contraction_bound(&wider);
  for (nt_loop_role role = 0; role < NT_ROLE_COUNT; role++)
    fits &= nt_levels_are_even(&wider, wider.levels[role], result);
  isl_set *written = isl_set_intersect(box_of(&wider, nt_loops_of_access(result)), find_triangle(&wider, NT_RESULT));
  written = isl_set_apply(written, isl_map_from_pw_multi_aff(isl_pw_multi_aff_copy(result->index)));
  fits &= isl_set_is_equal(nt_keep(job, written), elements) == isl_bool_true;
  if (fits)
    *c = wider;
  return fits;
}

#include "tiler/analysis/footprint.h"

#include "tiler/analysis/conflicts.h"
#include "tiler/read/affine.h"

#include <isl/ilp.h>

enum { TINY_LENGTH = 4096 };

static long largest_of(__isl_take isl_set *values, int dimension, long most) {
  isl_val *largest = isl_set_dim_max_val(isl_set_project_out_all_params(values), dimension);
  const bool bounded = isl_val_is_int(largest) == isl_bool_true && isl_val_cmp_si(largest, most) <= 0;
  const long result = bounded ? isl_val_get_num_si(largest) : most + 1;
  isl_val_free(largest);
  return result;
}

long nt_largest_value(isl_pw_aff *value, long most) {
  return largest_of(isl_set_from_pw_aff(isl_pw_aff_copy(value)), 0, most);
}

long nt_stack_elements(const nt_variable *variable) {
  enum { STACK_BYTES = 1024 };
  long bytes = variable->type->bytes;
  for (int d = 0; d < variable->extents.count && bytes <= STACK_BYTES; d++)
    bytes *= nt_largest_value(variable->extents.at[d], STACK_BYTES);
  return bytes <= STACK_BYTES ? bytes / variable->type->bytes : 0;
}

static long length_within(nt_job *job, __isl_take isl_set *domain, int level, nt_loops fixed) {
  domain = nt_keep(job, isl_set_remove_divs(domain));
  isl_map *pairs = isl_map_from_domain_and_range(isl_set_copy(domain), isl_set_copy(domain));
  return largest_of(isl_map_deltas(nt_pairs_within(pairs, fixed)), level, NT_SHORT_LOOP - 1) + 1;
}

long nt_loop_length(nt_job *job, const nt_statement *statement, int level) {
  isl_set *domain =
      isl_set_project_out(isl_set_copy(statement->domain), isl_dim_set, level + 1, statement->depth - level - 1);
  return length_within(job, domain, level, nt_outer_loops(level));
}

long nt_length_if_innermost(nt_job *job, const nt_statement *statement, int level) {
  return length_within(job, isl_set_copy(statement->domain), level, nt_outer_loops(statement->depth) & ~(1U << level));
}

void nt_find_long_loops(nt_job *job, nt_statement *statement) {
  for (int level = 0; level < statement->depth; level++)
    statement->long_loops |= (nt_loops)(nt_loop_length(job, statement, level) > NT_SHORT_LOOP) << level;
}

nt_loops nt_long_loops(nt_statements statements) {
  nt_loops any = 0;
  NT_EACH (nt_statement *const, statement, statements)
    any |= (*statement)->long_loops;
  return any;
}

bool nt_writes_oversized(nt_statements statements) {
  NT_EACH (nt_statement *const, statement, statements)
    if ((*statement)->write->variable->oversized)
      return true;
  return false;
}

static bool is_at_most(const nt_scop *scop, isl_pw_aff *side, isl_pw_aff *extent) {
  isl_set *longer = isl_pw_aff_gt_set(isl_pw_aff_copy(side), isl_pw_aff_copy(extent));
  longer = isl_set_intersect(longer, isl_pw_aff_pos_set(isl_pw_aff_copy(extent)));
  return isl_set_is_disjoint(nt_keep(scop->job, longer), scop->valid_sizes) == isl_bool_true;
}

// How many times the shape can be as long as the array that the source declares, if that is at most `most`. Each side
// takes an extent of the array that is never shorter, or else counts with its own largest value.
static long excess_over(const nt_scop *scop, nt_shape shape, const nt_variable *array, long most) {
  unsigned taken = 0;
  long excess = 1;
  for (int s = 0; s < shape.count && excess <= most; s++) {
    int d = array->extents.count - array->dimensions.count;
    while (d < array->extents.count && (taken >> d & 1 || !is_at_most(scop, shape.at[s], array->extents.at[d])))
      d++;
    if (d < array->extents.count)
      taken |= 1U << d;
    else
      excess *= nt_largest_value(shape.at[s], most);
  }
  return excess;
}

bool nt_shape_is_affordable(const nt_scop *scop, nt_shape shape) {
  NT_EACH (nt_variable *const, array, scop->function.variables)
    if ((*array)->extents.count && (*array)->dimensions.count &&
        excess_over(scop, shape, *array, NT_SMALL_FACTOR) <= NT_SMALL_FACTOR)
      return true;
  return excess_over(scop, shape, &(nt_variable){0}, TINY_LENGTH) <= TINY_LENGTH;
}

isl_set *nt_loop_values(nt_job *job, nt_statements statements, int level) {
  isl_set *values = isl_set_empty(isl_space_set_alloc(job->isl, 0, 1));
  for (int s = 0; s < statements.count; s++) {
    isl_set *domain = statements.at[s]->domain;
    values =
        isl_set_union(values, isl_set_apply(isl_set_copy(domain), isl_map_from_pw_aff(nt_dimension_of(domain, level))));
  }
  return nt_keep(job, values);
}

isl_set *nt_existing_elements(const nt_scop *scop, const nt_variable *array) {
  nt_job *job = scop->job;
  isl_set *all = nt_variable_elements(job, (nt_variable *)array);
  if (!array->is_flat)
    return all;
  isl_map *earlier =
      isl_set_lex_ge_set(isl_set_copy(nt_touched_elements(scop, (nt_variable *)array, false)), isl_set_copy(all));
  return nt_keep(job, isl_set_coalesce(isl_map_range(earlier)));
}

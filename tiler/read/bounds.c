// Sets accesses against the extents of their arrays.
#include "tiler/read/affine.h"
#include "tiler/read/scop.h"

// The part of `elements` whose subscript `d` is within the array.
static isl_set *within(__isl_take isl_set *elements, const nt_variable *variable, int d) {
  isl_pw_aff *extent = isl_pw_aff_insert_domain(isl_pw_aff_copy(variable->extents.at[d]), isl_set_get_space(elements));
  isl_set *below = isl_pw_aff_lt_set(nt_dimension_of(elements, d), extent);
  return isl_set_intersect(isl_set_lower_bound_si(elements, isl_dim_set, d, 0), below);
}

isl_set *nt_variable_elements(nt_job *job, nt_variable *variable) {
  isl_space *space = isl_space_set_alloc(job->isl, 0, variable->extents.count);
  isl_set *elements = isl_set_universe(isl_space_set_tuple_name(space, isl_dim_set, variable->name));
  for (int d = 0; d < variable->extents.count; d++)
    elements = within(elements, variable, d);
  return nt_keep(job, elements);
}

// An access that fits at some sizes only, as A[n][n] does in a loop to m, becomes a condition on the sizes. One that
// never fits is a mistake, and so is one that fits only while an array of variable extent is tiny, as A[2 * i] does.
static void check_subscript(nt_scop *scop, const nt_access *access, int d) {
  nt_job *job = scop->job;
  const nt_variable *variable = access->variable;
  isl_set *touched = nt_keep(job, isl_map_range(isl_map_copy(access->relation)));
  isl_set *outside = isl_set_subtract(isl_set_copy(touched), within(isl_set_copy(touched), variable, d));
  isl_set *overruns = nt_keep(job, isl_set_params(outside));
  if (isl_set_is_empty(overruns))
    return;
  isl_set *fits = nt_keep(job, isl_set_subtract(isl_set_params(isl_set_copy(touched)), isl_set_copy(overruns)));
  const bool outgrows = !isl_pw_aff_is_cst(variable->extents.at[d]) && !nt_holds_at_sizes_from(fits, NT_LARGE_SIZE);
  const bool never_fits = isl_set_is_empty(fits);
  if (variable->is_pointer && d == 0 && (never_fits || outgrows))
    nt_fail(job, access->position, "this reaches before '%s': pass the address of the first element that is used",
            variable->source_name);
  else if (!variable->is_flat && (never_fits || outgrows))
    nt_fail(job, access->position, "subscript %d of '%s' goes out of bounds", d + 1, variable->source_name);
  isl_set *valid = isl_set_subtract(isl_set_copy(scop->valid_sizes), isl_set_copy(overruns));
  scop->valid_sizes = nt_keep(job, isl_set_coalesce(valid));
}

void nt_scop_check_bounds(nt_scop *scop) {
  nt_job *job = scop->job;
  for (int s = 0; s < scop->statements.count; s++) {
    const nt_accesses accesses = scop->statements.at[s]->accesses;
    for (int a = 0; a < accesses.count && !nt_job_failed(job); a++) {
      nt_access *access = accesses.at[a];
      const nt_variable *variable = access->variable;
      // Data may keep an access within a declared array. But C lets it pass the ends that have only been derived.
      for (int d = 0; d < variable->extents.count; d++)
        if (access->is_certain || (!access->is_gather && (variable->is_flat || (variable->is_pointer && d == 0))))
          check_subscript(scop, access, d);
      if (!access->is_certain) {
        isl_set *elements = isl_set_copy(nt_variable_elements(job, access->variable));
        access->relation = nt_keep(job, isl_map_intersect_range(isl_map_copy(access->relation), elements));
      }
    }
  }
}

isl_set *nt_touched_elements(const nt_scop *scop, nt_variable *array, bool only_writes) {
  isl_set *touched = isl_set_empty(isl_set_get_space(nt_variable_elements(scop->job, array)));
  NT_EACH (nt_statement *const, statement, scop->statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses)
      if ((*access)->variable == array && !(*access)->is_gather && ((*access)->is_write || !only_writes))
        touched = isl_set_coalesce(isl_set_union(touched, isl_map_range(isl_map_copy((*access)->relation))));
  return nt_keep(scop->job, touched);
}

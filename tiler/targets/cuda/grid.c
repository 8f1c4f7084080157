#include "tiler/targets/cuda/grid.h"

#include "tiler/read/affine.h"

enum { MAX_FORMULA_OPERATIONS = 400000 };

isl_pw_aff *nt_effective_grid(nt_job *job, isl_set *tiles, int request) {
  isl_pw_aff *block = isl_pw_aff_mod_val(nt_dimension_of(tiles, 0), isl_val_int_from_si(job->isl, request));
  isl_set *busy = isl_set_coalesce(isl_set_apply(isl_set_copy(tiles), isl_map_from_pw_aff(block)));
  return nt_keep(job,
                 isl_pw_aff_coalesce(isl_pw_aff_add_constant_val(isl_set_dim_max(busy, 0), isl_val_one(job->isl))));
}

static nt_code *launch_line(nt_job *job, const char *name, const char *grid, const char *rest) {
  return nt_code_line(job, nt_format(job, "NM_TRY(nm_launch(nm_env, %s, %s, %s));", name, grid, rest));
}

static isl_set *has_work(nt_site site) {
  return nt_keep(site.program->job, isl_union_set_params(isl_union_set_copy(site.instances)));
}

// It travels as text, in which isl would take a size called `max` or `mod` for a keyword.
static isl_set *moved_to(nt_job *other, isl_set *set) {
  const int count = isl_set_dim(set, isl_dim_param);
  isl_set *numbered = isl_set_copy(set);
  for (int i = 0; i < count; i++)
    numbered = isl_set_set_dim_name(numbered, isl_dim_param, i, nt_format(other, "nm_%d", i));
  isl_set *moved = isl_set_read_from_str(other->isl, nt_keep_text(other, isl_set_to_str(numbered)));
  isl_set_free(numbered);
  for (int i = 0; i < count; i++)
    moved = isl_set_set_dim_name(moved, isl_dim_param, i, isl_set_get_dim_name(set, isl_dim_param, i));
  return nt_keep(other, moved);
}

// The launch's condition ("" if there is none), then the grid's extents from x on. Empty where isl finds no
// closed form at once; it works in a job of its own, so that a failure there is not the tiler's.
static nt_texts find_formulas(nt_site site, const nt_kernel *kernel) {
  nt_job *job = site.program->job, trial;
  nt_job_begin(&trial, "");
  isl_ctx_set_max_operations(trial.isl, MAX_FORMULA_OPERATIONS);
  isl_set *known = moved_to(&trial, site.known), *busy = moved_to(&trial, has_work(site));
  isl_set *launched = nt_keep(&trial, isl_set_intersect(isl_set_copy(known), isl_set_copy(nt_hull(&trial, busy))));
  const char *guard = nt_text_of_condition(&trial, busy, known);
  nt_texts formulas = {0};
  NT_PUSH(job, formulas, nt_format(job, "%s", guard ? guard : ""));
  for (int i = kernel->blocks.count - 1; i >= 0; i--) {
    const nt_plan *loop = kernel->blocks.at[i];
    const char *extent = nt_format(job, "%d", loop->grid);
    if (!site.program->options.full_grid) {
      isl_pw_aff *blocks = nt_effective_grid(&trial, moved_to(&trial, nt_site_values(site, loop->value)), loop->grid);
      blocks = nt_keep(&trial, isl_pw_aff_gist_params(isl_pw_aff_copy(blocks), isl_set_copy(launched)));
      extent = nt_format(job, "%s", nt_text_of_value(&trial, blocks, launched));
    }
    NT_PUSH(job, formulas, extent);
  }
  const bool found = !nt_job_failed(&trial);
  nt_job_end(&trial);
  return found ? formulas : (nt_texts){0};
}

static nt_code *launch_by_formula(nt_program *program, nt_texts formulas, const char *name, const char *rest) {
  nt_job *job = program->job;
  const char *guard = *formulas.at[0] ? formulas.at[0] : NULL;
  const nt_texts grid = {formulas.at + 1, formulas.count - 1};
  if (guard)
    nt_program_note(program, "  launched if %s", guard);
  for (int i = 0; i < grid.count; i++)
    nt_program_note(program, "  grid.%c = %s", 'x' + i, grid.at[i]);
  const char *extents = nt_format(job, "nm_dim(%s)", grid.count ? nt_join(job, grid, ", ") : "1");
  return nt_code_if(job, guard, launch_line(job, name, extents, rest), NULL);
}

// Runs `visit` for each tile with work, in the loops from `loop` down to the tile.
static nt_code *each_tile(nt_site site, const nt_plan *loop, nt_code *visit) {
  nt_job *job = site.program->job;
  if (!loop->tile)
    return nt_code_if(job, nt_text_of_condition(job, has_work(site), site.known), visit, NULL);
  isl_set *values = nt_site_loosen(site, nt_site_values(site, loop->value));
  nt_code *body = each_tile(nt_site_bind(site, loop->value, loop->name, values), loop->children.at[0], visit);
  return nt_code_scan(job, values, site.known, loop->name, body);
}

// Where the closed form has hundreds of cases, as for a wave of skewed tiles, the host finds the same box from the
// tiles' symbolic bounds.
static nt_code *launch_by_scan(nt_site site, const nt_kernel *kernel, const char *name, const char *rest) {
  nt_program *program = site.program;
  nt_job *job = program->job;
  nt_texts blocks = {0};
  for (int i = kernel->blocks.count - 1; i >= 0; i--) {
    const nt_plan *loop = kernel->blocks.at[i];
    const char *block = program->options.full_grid ? nt_format(job, "%d", loop->grid - 1)
                                                   : nt_format(job, "nm_floor_mod(%s, %d)", loop->name, loop->grid);
    nt_program_note(program, "  grid.%c = 1 + the largest %s among the tiles with work", 'x' + blocks.count, block);
    NT_PUSH(job, blocks, block);
  }
  nt_code *code = nt_code_block(job, true);
  nt_code *cover =
      nt_code_line(job, nt_format(job, "nm_cover(&nm_grid, %s);", blocks.count ? nt_join(job, blocks, ", ") : "0"));
  nt_code_add(job, code, nt_code_line(job, "dim3 nm_grid(0, 0, 0);"));
  nt_code_add(job, code, each_tile(site, kernel->plan->children.at[0], cover));
  nt_code_add(job, code, nt_code_if(job, "nm_grid.x > 0", launch_line(job, name, "nm_grid", rest), NULL));
  return code;
}

nt_code *nt_map_launch(nt_site site, const nt_kernel *kernel, const char *name, const char *rest) {
  const nt_texts formulas = kernel->plan->threads_exchange ? (nt_texts){0} : find_formulas(site, kernel);
  return formulas.count ? launch_by_formula(site.program, formulas, name, rest)
                        : launch_by_scan(site, kernel, name, rest);
}

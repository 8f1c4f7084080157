#include "tiler/targets/walk.h"

#include "tiler/analysis/footprint.h"
#include "tiler/emit/math.h"
#include "tiler/schedule/plain.h"
#include "tiler/targets/cuda/kernel.h"
#include "tiler/targets/cuda/promote.h"
#include "tiler/targets/openmp/machine.h"

isl_id *nt_parameter(nt_job *job, const char *name) {
  return isl_id_alloc(job->isl, name, NULL);
}

isl_set *nt_hull(nt_job *job, isl_set *set) {
  isl_basic_set *hull = isl_set_simple_hull(isl_set_remove_divs(isl_set_copy(set)));
  return nt_keep(job, isl_set_from_basic_set(isl_basic_set_remove_redundancies(hull)));
}

isl_set *nt_site_values(nt_site site, isl_union_pw_aff *value) {
  nt_job *job = site.program->job;
  isl_union_set *values = isl_union_set_apply(isl_union_set_copy(site.instances),
                                              isl_union_map_from_union_pw_aff(isl_union_pw_aff_copy(value)));
  return nt_keep(job, isl_union_set_extract_set(nt_keep(job, values), isl_space_set_alloc(job->isl, 0, 1)));
}

// That the counter `name` is one of `values`.
static __isl_give isl_set *as_condition(nt_job *job, __isl_take isl_set *values, const char *name) {
  const int parameters = isl_set_dim(values, isl_dim_param);
  values = isl_set_set_dim_id(values, isl_dim_set, 0, nt_parameter(job, name));
  return isl_set_params(isl_set_move_dims(values, isl_dim_param, parameters, isl_dim_set, 0, 1));
}

nt_site nt_site_bind(nt_site site, isl_union_pw_aff *value, const char *name, isl_set *values) {
  nt_job *job = site.program->job;
  isl_union_set *bound = isl_union_pw_aff_bind_id(isl_union_pw_aff_copy(value), nt_parameter(job, name));
  bound = isl_union_set_intersect(isl_union_set_copy(site.instances), bound);
  site.instances = nt_keep(job, bound);
  isl_set *range = as_condition(job, isl_set_copy(nt_hull(job, values)), name);
  site.known = nt_keep(job, isl_set_remove_redundancies(isl_set_intersect(isl_set_copy(site.known), range)));
  const nt_texts outer = site.counters;
  site.counters = (nt_texts){0};
  for (int i = 0; i <= outer.count; i++)
    NT_PUSH(job, site.counters, i < outer.count ? outer.at[i] : name);
  return site;
}

isl_set *nt_axis_points(nt_job *job, const nt_axis *axis) {
  const int size = axis->tiles->tile;
  isl_set *points = isl_set_read_from_str(
      job->isl, nt_format(job, "[tile] -> { [p] : %d tile <= p < %d tile + %d }", size, size, size));
  return nt_keep(job, isl_set_set_dim_id(points, isl_dim_param, 0, nt_parameter(job, axis->tiles->name)));
}

typedef struct instance {
  nt_site site;
  isl_pw_multi_aff *counters;
} instance;

static const char *access_text(const nt_leaves *leaves, const nt_access *access) {
  const instance *at = leaves->context;
  nt_job *job = at->site.program->job;
  const nt_storage storage = at->site.storage;
  const nt_variable *array = access->variable;
  const char *held = storage.place ? storage.place(storage.context, access, &array) : NULL;
  if (!held && at->site.stage)
    held = at->site.stage(storage.context, access, leaves);
  if (held)
    return held;
  if (nt_program_holds_by_value(at->site.program, access->variable))
    return access->variable->name;
  isl_pw_multi_aff *element =
      isl_pw_multi_aff_pullback_pw_multi_aff(isl_pw_multi_aff_copy(access->index), isl_pw_multi_aff_copy(at->counters));
  const nt_buffer *buffer = nt_buffer_for(at->site, access);
  nt_keep(job, element);
  return buffer ? nt_buffer_element(at->site, buffer, element)
                : nt_text_of_last_subscripts(job, array, element, at->site.known);
}

static const char *counter_text(const nt_leaves *leaves, int level) {
  const instance *at = leaves->context;
  nt_job *job = at->site.program->job;
  return nt_text_of_value(job, nt_keep(job, isl_pw_multi_aff_get_pw_aff(at->counters, level)), at->site.known);
}

nt_code *nt_map_instance(nt_site site, const nt_statement *statement) {
  nt_job *job = site.program->job;
  isl_set *point = nt_keep(job, isl_union_set_extract_set(site.instances, isl_set_get_space(statement->domain)));
  const char *guard = nt_text_of_condition(job, nt_keep(job, isl_set_params(isl_set_copy(point))), site.known);
  const instance at = {site, nt_keep(job, isl_pw_multi_aff_from_set(isl_set_copy(point)))};
  const nt_leaves leaves = {access_text, counter_text, &at};
  nt_statement written = *statement;
  written.value = (nt_expr *)nt_running_form(job, statement->value, site.parts);
  // `x += y` may read x from one place and write it to another.
  if (site.storage.place && statement->compound)
    written.compound =
        strcmp(access_text(&leaves, statement->write), access_text(&leaves, statement->accesses.at[0])) == 0;
  return nt_code_if(job, guard, nt_code_line(job, nt_text_of_statement(job, &written, &leaves)), NULL);
}

// Whether the loop's body is just a parallel loop whose bounds do not depend on it.
static bool can_collapse(const nt_code *loop, const nt_plan *plan) {
  const nt_code *body = loop->children.at[0];
  if (!plan->parallel || !plan->children.at[0]->collapsible || body->children.count != 1)
    return false;
  const nt_code *inner = body->children.at[0];
  return inner->kind == NT_CODE_FOR && strcmp(inner->name, plan->children.at[0]->name) == 0 &&
         !nt_text_mentions(inner->first, loop->name) && !nt_text_mentions(inner->limit, loop->name);
}

// A condition on the extents of the loops around the deepest statements; NULL if they are unknown.
static const char *enough_work(nt_site site, const nt_plan *plan) {
  nt_job *job = site.program->job;
  const nt_statements deepest = nt_deepest_statements(job, nt_plan_statements(job, plan));
  isl_union_set *first = isl_union_set_copy(nt_domain_of(job, (nt_statements){deepest.at, 1}));
  site.instances = nt_keep(job, isl_union_set_intersect(isl_union_set_copy(site.instances), first));
  if (isl_union_set_is_empty(site.instances))
    return NULL;
  int accesses = 0;
  NT_EACH (nt_statement *const, statement, deepest)
    accesses += (*statement)->accesses.count;
  const char *work = nt_format(job, "(int64_t)%d", accesses);
  const nt_values loops = nt_point_loops(job, plan, deepest.at[0]);
  NT_EACH (isl_union_pw_aff *const, value, loops) {
    isl_set *values = nt_hull(job, nt_site_loosen(site, nt_site_values(site, *value)));
    if (isl_set_is_bounded(values) != isl_bool_true)
      return NULL;
    isl_pw_aff *span =
        isl_pw_aff_sub(isl_set_dim_max(isl_set_copy(values), 0), isl_set_dim_min(isl_set_copy(values), 0));
    isl_pw_aff *extent = nt_keep(job, isl_pw_aff_add_constant_val(span, isl_val_one(job->isl)));
    work = nt_format(job, "%s * %s", work, nt_text_operand(job, nt_text_of_value(job, extent, site.known)));
  }
  return nt_format(job, "%s >= %d", work, NT_CPU_LEAST_PARALLEL_ACCESSES);
}

// Even a region that its `if` clause leaves to one thread costs a call to OpenMP's runtime. A loop that may start often
// has a copy outside the region instead.
static bool chooses_outside(nt_site site, const nt_plan *plan) {
  return plan->serial_if_small && (plan->vector || site.counters.count);
}

static const char *loop_pragma(nt_site site, const nt_plan *plan, const nt_code *loop) {
  nt_job *job = site.program->job;
  if (plan->unrolled)
    return site.program->options.target == NT_CUDA ? "unroll" : "GCC unroll 16";
  if (site.program->options.target == NT_CUDA)
    return site.kernel ? nt_kernel_pragma(site, plan) : NULL;
  const char *enough = plan->serial_if_small && !chooses_outside(site, plan) ? enough_work(site, plan) : NULL;
  if (!plan->serial_if_small && plan->parallel && plan->vector)
    enough = nt_format(job, "%s - %s >= %d", loop->limit, nt_text_operand(job, loop->first), NT_CPU_LEAST_PARALLEL);
  const char *condition = enough ? nt_format(job, " if (parallel : %s)", enough) : "";
  if (plan->parallel && plan->vector)
    return nt_format(job, "omp parallel for simd%s", condition);
  if (plan->parallel)
    return nt_format(job, "omp parallel for%s schedule(%s)%s", can_collapse(loop, plan) ? " collapse(2)" : "",
                     plan->uneven ? "dynamic" : "static", condition);
  return plan->vector ? nt_format(job, "omp simd%s", plan->clauses ? plan->clauses : "") : NULL;
}

static void add_pragmas(nt_site site, const nt_plan *plan, nt_code *code, const nt_code *body) {
  if (code == body)
    return;
  if (code->kind == NT_CODE_FOR && strcmp(code->name, plan->name) == 0)
    code->pragma = loop_pragma(site, plan, code);
  else if (code->kind != NT_CODE_FOR)
    for (int i = 0; i < code->children.count; i++)
      add_pragmas(site, plan, code->children.at[i], body);
}

isl_set *nt_site_loosen(nt_site site, isl_set *values) {
  nt_job *job = site.program->job;
  isl_set *loose = isl_set_gist_params(isl_set_remove_divs(isl_set_copy(values)), isl_set_copy(site.known));
  loose = nt_keep(job, isl_set_coalesce(loose));
  return isl_set_n_basic_set(loose) > 1 && isl_set_is_bounded(nt_hull(job, loose)) == isl_bool_true
             ? nt_hull(job, loose)
             : loose;
}

// The equalities that hold for all of `values`, such as a stride.
static isl_set *strides_of(isl_set *values) {
  return isl_set_compute_divs(isl_set_from_basic_set(isl_set_affine_hull(isl_set_copy(values))));
}

typedef struct local_scope {
  const nt_plan *loop;
  nt_storage outer;
} local_scope;

static const char *place_local(const void *context, const nt_access *access, const nt_variable **array) {
  const local_scope *scope = context;
  NT_EACH (const nt_local, local, scope->loop->locals)
    if (local->temporary == access->variable) {
      *array = local->shape;
      return local->shape->extents.count ? NULL : local->shape->name;
    }
  return scope->outer.place ? scope->outer.place(scope->outer.context, access, array) : NULL;
}

static nt_code *map_iteration(nt_site site, const nt_plan *loop) {
  nt_job *job = site.program->job;
  if (!loop->locals.count)
    return nt_map(site, loop->children.at[0]);
  const local_scope scope = {loop, site.storage};
  site.storage = (nt_storage){place_local, &scope};
  nt_code *statements = nt_map(site, loop->children.at[0]), *body = nt_code_block(job, true);
  NT_EACH (const nt_local, local, loop->locals) {
    const nt_variable *shape = local->shape;
    if (nt_code_mentions(statements, shape->name))
      NT_ADD_LINE(job, body, "%s %s%s;", shape->type->name, shape->name,
                  shape->extents.count ? nt_format(job, "[%ld]", nt_stack_elements(shape)) : " = 0");
  }
  nt_code_add(job, body, statements);
  return body;
}

static nt_code *map_split(nt_site site, const nt_plan *split) {
  nt_job *job = site.program->job;
  nt_code *block = nt_code_block(job, false);
  isl_union_map *back = isl_union_map_reverse(isl_union_map_from_union_pw_aff(isl_union_pw_aff_copy(split->value)));
  nt_keep(job, back);
  for (int side = -1; side <= 1; side++) {
    isl_union_set *own = isl_union_set_read_from_str(job->isl, nt_format(job, "{ [%d] }", side));
    own = isl_union_set_apply(own, isl_union_map_copy(back));
    nt_site part = site;
    part.instances = nt_keep(job, isl_union_set_intersect(isl_union_set_copy(site.instances), own));
    nt_code_add(job, block, nt_map(part, split->children.at[0]));
  }
  return block;
}

// isl leaves out a loop that has one trip.
static bool has_loop_over(const nt_code *code, const char *name) {
  bool found = code->kind == NT_CODE_FOR && strcmp(code->name, name) == 0;
  for (int i = 0; i < code->children.count && code->kind != NT_CODE_FOR; i++)
    found |= has_loop_over(code->children.at[i], name);
  return found;
}

static nt_code *loop_around(nt_site site, const nt_plan *plan, isl_set *values, nt_code *body) {
  nt_code *loop = nt_code_scan(site.program->job, values, site.known, plan->name, body);
  add_pragmas(site, plan, loop, body);
  return loop;
}

static nt_code *map_loop(nt_site site, const nt_plan *plan) {
  nt_job *job = site.program->job;
  isl_set *exact = nt_site_values(site, plan->value), *values = nt_site_loosen(site, exact);
  nt_site inside = nt_site_bind(site, plan->value, plan->name, values);
  if (plan->grid)
    return nt_kernel_block_loop(site, plan, values, map_iteration(inside, plan));
  if (!plan->tile && !plan->wavefront) {
    isl_set *strides = nt_keep(job, strides_of(exact));
    values = nt_keep(job, isl_set_intersect(isl_set_copy(values), isl_set_copy(strides)));
    if (plan->vector) // a test of the stride would keep it from vectors
      inside.known = nt_keep(
          job, isl_set_intersect(isl_set_copy(inside.known), as_condition(job, isl_set_copy(strides), plan->name)));
  }
  nt_code *body = map_iteration(inside, plan), *loop = loop_around(site, plan, values, body);
  const char *enough = chooses_outside(site, plan) && has_loop_over(loop, plan->name) ? enough_work(site, plan) : NULL;
  if (enough) {
    nt_plan alone = *plan;
    alone.parallel = alone.serial_if_small = false;
    loop = nt_code_if(job, enough, loop, loop_around(site, &alone, values, body));
  }
  return site.around_loop ? site.around_loop(site.storage.context, plan, loop) : loop;
}

// The tiles in which each of the statements has all its points, if one convex condition says so; else NULL.
static isl_set *full_tiles(nt_site site, const nt_plan *tile, nt_statements statements) {
  nt_job *job = site.program->job;
  nt_values values = {0};
  isl_set *box = isl_set_from_params(isl_set_copy(site.known));
  for (int i = 0; i < tile->axes.count; i++) {
    NT_PUSH(job, values, tile->axes.at[i].value);
    box = isl_set_flat_product(box, isl_set_copy(nt_axis_points(job, &tile->axes.at[i])));
  }
  nt_keep(job, box);
  isl_set *full = isl_set_copy(site.known);
  for (int s = 0; s < statements.count; s++) {
    isl_union_map *places = nt_values_map(job, values, nt_domain_of(job, (nt_statements){statements.at + s, 1}));
    isl_union_set *taken =
        nt_keep(job, isl_union_set_apply(isl_union_set_copy(site.instances), isl_union_map_copy(places)));
    isl_set *points = nt_hull(job, nt_keep(job, isl_union_set_extract_set(taken, isl_set_get_space(box))));
    isl_set *gaps = isl_set_params(isl_set_subtract(isl_set_copy(box), isl_set_copy(points)));
    full = isl_set_coalesce(isl_set_subtract(full, isl_set_remove_divs(gaps)));
  }
  nt_keep(job, full);
  return isl_set_n_basic_set(full) == 1 && isl_set_is_empty(full) == isl_bool_false ? full : NULL;
}

static nt_code *map_tile_body(nt_site site, const nt_plan *tile) {
  return site.kernel ? nt_kernel_tile(site, tile) : nt_map(site, tile->children.at[0]);
}

typedef NT_LIST(isl_set *) tile_kinds;

// The tiles that all the deepest statements fill. Two may instead divide the tiles between them, as those below and
// above the diagonal do in a row-wise LU; each then has full tiles of its own.
static tile_kinds find_full_tiles(nt_site site, const nt_plan *tile) {
  nt_job *job = site.program->job;
  const nt_statements deepest = nt_deepest_statements(job, nt_plan_statements(job, tile));
  tile_kinds kinds = {0};
  isl_set *common = full_tiles(site, tile, deepest);
  if (common)
    NT_PUSH(job, kinds, common);
  if (common || deepest.count != 2)
    return kinds;
  for (int s = 0; s < deepest.count; s++) {
    isl_set *own = full_tiles(site, tile, (nt_statements){deepest.at + s, 1});
    if (!own)
      return (tile_kinds){0};
    NT_PUSH(job, kinds, own);
  }
  return kinds;
}

// Each kind of full tile gets a copy of its own, with constant bounds and no guards.
static nt_code *map_tile(nt_site site, const nt_plan *tile, tile_kinds kinds) {
  nt_job *job = site.program->job;
  if (!kinds.count)
    return map_tile_body(site, tile);
  isl_set *full = kinds.at[0];
  nt_site inside = site;
  inside.known = full, inside.in_full_tile = true;
  inside.instances =
      nt_keep(job, isl_union_set_intersect_params(isl_union_set_copy(site.instances), isl_set_copy(full)));
  const char *condition = nt_text_of_condition(job, full, site.known);
  nt_code *fast = map_tile_body(inside, tile);
  const tile_kinds others = {kinds.at + 1, kinds.count - 1};
  return nt_code_if(job, condition, fast, condition ? map_tile(site, tile, others) : NULL);
}

nt_code *nt_map(nt_site site, const nt_plan *plan) {
  nt_job *job = site.program->job;
  nt_code *block = nt_code_block(job, false);
  isl_union_set *own = isl_union_set_universe(isl_union_set_copy(nt_domain_of(job, nt_plan_statements(job, plan))));
  site.instances = nt_keep(job, isl_union_set_intersect(isl_union_set_copy(site.instances), own));
  if (isl_union_set_is_empty(site.instances) || nt_job_failed(job))
    return block;
  switch (plan->kind) {
  case NT_PLAN_STATEMENT:
    return site.kernel ? nt_kernel_statement(site, plan->statement) : nt_map_instance(site, plan->statement);
  case NT_PLAN_LOOP:
    return plan->is_split ? map_split(site, plan) : map_loop(site, plan);
  case NT_PLAN_TILE:
    return map_tile(site, plan,
                    site.program->options.schedule == NT_PLAIN && site.kernel ? (tile_kinds){0}
                                                                              : find_full_tiles(site, plan));
  case NT_PLAN_STAGE:
    return nt_promote(site, plan);
  case NT_PLAN_KERNEL:
    return nt_map_kernel(site, plan);
  default:
    for (int i = 0; i < plan->children.count; i++)
      nt_code_add(job, block, nt_map(site, plan->children.at[i]));
    return block;
  }
}

void nt_map_plan(nt_program *program, const nt_plan *plan) {
  nt_job *job = program->job;
  const nt_site top = {.program = program,
                       .instances = program->scop->domain,
                       .known = nt_keep(job, isl_set_universe(isl_space_params_alloc(job->isl, 0)))};
  nt_code_add(job, program->body, nt_map(top, plan));
}

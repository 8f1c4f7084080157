// Writes what is particular to a relaxation: its shape, and its statements on a tile's copy of the fields.
#include "tiler/patterns/recurrence/relaxation.h"

#include "tiler/targets/openmp/machine.h"

typedef struct writer {
  nt_program *program;
  const nt_relaxation *nest;
  bool on_gpu;
  const char *type;
} writer;

static const char *counter_text(const nt_leaves *leaves, int level) {
  const writer *w = leaves->context;
  return w->nest->statements.at[0]->loop[level]->target->variable->name;
}

static const char *scalar_name(nt_job *job, const nt_variable *scalar) {
  return nt_format(job, "nm_own_%s", scalar->name);
}

static const char *element_text(const nt_leaves *leaves, const nt_access *access) {
  const writer *w = leaves->context;
  nt_job *job = w->program->job;
  const int depth = access->statement->depth;
  isl_id_list *list = isl_id_list_alloc(job->isl, depth);
  for (int level = 0; level < depth; level++)
    list = isl_id_list_add(list, isl_id_alloc(job->isl, counter_text(leaves, level), NULL));
  isl_multi_id *names = isl_multi_id_from_id_list(isl_set_get_space(access->statement->domain), list);
  isl_pw_multi_aff *point = nt_keep(job, isl_pw_multi_aff_bind_domain(isl_pw_multi_aff_copy(access->index), names));
  return nt_text_of_element(job, access->variable, nt_text_of_point(job, point, NULL));
}

// On the CPU a neighbour in another row costs an unaligned load. Two parities halve those, but shorten the loops.
static int parities_of(const nt_relaxation *nest) {
  int unaligned = 0;
  for (int n = 0; n < nest->neighbours.count; n++)
    unaligned += nest->neighbours.at[n].offset[NT_ROWS] != 0;
  return unaligned >= NT_CPU_MANY_UNALIGNED_LOADS ? 2 : 1;
}

static const char *access_text(const nt_leaves *leaves, const nt_access *access) {
  const writer *w = leaves->context;
  nt_job *job = w->program->job;
  const nt_relaxation *nest = w->nest;
  NT_EACH (const nt_neighbour, n, nest->neighbours) {
    const int down = n->offset[NT_ROWS], right = n->offset[NT_COLUMNS];
    if (n->access != access)
      continue;
    if (w->on_gpu)
      return nt_format(job, "nm_near(%d, %d, %d)", n->field, down, right);
    return n->field || down || right ? nt_format(job, "nm_cell[nm_near(%d, %d, %d, %d, %d, nm_parity)]", n->field, down,
                                                 right, nest->skew, parities_of(nest))
                                     : "nm_centre";
  }
  if (nt_statements_write(nest->statements, access->variable))
    return scalar_name(job, access->variable);
  return nt_program_holds_by_value(w->program, access->variable) ? access->variable->name
                                                                 : element_text(leaves, access);
}

// Adds the statements of the point whose step, row and column are `iterations`.
static void add_point(const writer *w, nt_code *block, const char *const iterations[3]) {
  nt_job *job = w->program->job;
  const nt_relaxation *nest = w->nest;
  const nt_leaves leaves = {access_text, counter_text, w};
  for (int level = 0; level < nest->row_level + 2; level++) {
    const nt_loop_range *loop = &nest->loops[level];
    const char *value = nt_format(job, "%s %c %s", nt_text_operand(job, nt_text_of_value(job, loop->first, NULL)),
                                  loop->direction > 0 ? '+' : '-', iterations[level + 1 - nest->row_level]);
    nt_code_add(job, block, nt_code_constant(job, "const int64_t", counter_text(&leaves, level), value));
  }
  for (int v = 0; v < nest->scalars.count; v++)
    NT_ADD_LINE(job, block, "%s %s;", nest->scalars.at[v]->type->name, scalar_name(job, nest->scalars.at[v]));
  for (int s = 0; s < nest->statements.count; s++)
    nt_code_add(job, block, nt_code_line(job, nt_text_of_statement(job, nest->statements.at[s], &leaves)));
  nt_code_prune(block);
}

// Defines a function whose parameters are `leading` and the variables that `used` mentions. Returns its name, and the
// arguments for the latter, each after a comma.
static const char *define(nt_program *program, const char *before, const char *stem, const char *leading, nt_code *used,
                          nt_code *body, const char **arguments) {
  nt_job *job = program->job;
  nt_texts parameters = {0}, passed = {0};
  NT_PUSH(job, parameters, leading);
  NT_PUSH(job, passed, "");
  nt_program_pass(program, used, (nt_statements){0}, NT_READ, &parameters, &passed);
  *arguments = nt_join(job, passed, ", ");
  return nt_program_define(program, before, stem, nt_format(job, "(%s)", nt_join(job, parameters, ", ")), body);
}

static const char *axis_text(nt_job *job, const nt_tile_field *field, nt_plane_axis axis) {
  const nt_placement *along = &field->along[axis];
  return nt_format(job, "{%s, %d, %s, %s}", nt_text_of_value(job, along->first, NULL), along->direction,
                   nt_text_of_extent(job, field->array, along->dimension),
                   along->dimension ? "1" : nt_text_of_extent(job, field->array, 1));
}

// A call that gives the nm_relaxation of some steps, as yet without its arrays.
static const char *define_shape(const writer *w, const char *steps) {
  nt_job *job = w->program->job;
  const nt_relaxation *nest = w->nest;
  nt_texts fields = {0};
  NT_EACH (const nt_tile_field, f, nest->fields)
    NT_PUSH(job, fields, nt_format(job, "{NULL, %s, %s}", axis_text(job, f, NT_ROWS), axis_text(job, f, NT_COLUMNS)));
  const char *value = nt_format(job, "{0, nm_steps, %s, %s, %d, %d, sizeof(%s), %d,\n      {%s}}",
                                nt_text_of_value(job, nest->loops[nest->row_level].count, NULL),
                                nt_text_of_value(job, nest->loops[nest->row_level + 1].count, NULL), nest->radius,
                                nest->skew, w->type, nest->fields.count, nt_join(job, fields, ",\n       "));
  nt_code *body = nt_code_block(job, false);
  nt_code_add(job, body, nt_code_constant(job, "const nm_relaxation", "nm_shape", value));
  nt_code_add(job, body, nt_code_line(job, "return nm_shape;"));
  const char *arguments;
  const char *name = define(w->program, "static nm_relaxation", "shape", "int64_t nm_steps", body, body, &arguments);
  return nt_format(job, "%s(%s%s)", name, steps, arguments);
}

// A call that gives a point's new value, in the counters of NM_FRONTS.
static const char *define_point(const writer *w) {
  nt_job *job = w->program->job;
  nt_code *point = nt_code_block(job, false);
  NT_ADD_LINE(job, point,
              "const %s *const nm_cell = (const %s *)nm_pass->cells + nm_pass_cell(nm_pass, %d, nm_front, nm_along);",
              w->type, w->type, parities_of(w->nest));
  NT_ADD_LINE(job, point, "%s nm_centre = nm_cell[nm_parity * NM_PARITY_CELLS];", w->type);
  nt_code_add(job, point,
              nt_code_constant(job, "const int64_t", "nm_row",
                               nt_format(job, "nm_pass->top + %d * nm_along + nm_parity", parities_of(w->nest))));
  const char *column = nt_format(job, "(nm_front - %d * nm_row)", w->nest->skew);
  add_point(w, point, (const char *[]){"nm_pass->step", "nm_row", column});
  NT_ADD_LINE(job, point, "return nm_centre;");
  const char *arguments,
      *name = define(w->program, nt_format(job, "NM_POINT %s", w->type), "point",
                     "const nm_tile_pass *nm_pass, int64_t nm_front, int64_t nm_along, int64_t nm_parity", point, point,
                     &arguments);
  return nt_format(job, "%s(&nm_pass, nm_front, nm_along, nm_parity%s)", name, arguments);
}

static nt_code *run_on_cpu(const writer *w, const char *shape) {
  nt_program *program = w->program;
  nt_job *job = program->job;
  const int parities = parities_of(w->nest);
  nt_code *body = nt_code_line(job, nt_format(job, "NM_FRONTS(%s, nm_pass, %d, %d, nm_front, nm_along, nm_parity, %s);",
                                              w->type, w->nest->skew, parities, define_point(w)));
  const char *arguments,
      *pass = define(program, "static void", "pass", "const nm_tile_pass nm_pass", body, body, &arguments);

  const char *flags = nt_program_add_scratch(
      program, "flags", "nm_counter", nt_format(job, "nm_relaxation_flags_length(nm_env, %s, %d)", shape, parities));
  const char *buffers = nt_program_add_scratch(
      program, "buffers", w->type,
      nt_format(job, "nm_relaxation_buffers_length(nm_env, %d, %d)", w->nest->fields.count, parities));
  nt_code *team = nt_code_block(job, true), *region = nt_code_block(job, false);
  nt_code_add(
      job, team,
      nt_code_constant(job, "nm_worker", "nm_self",
                       nt_format(job, "nm_worker_join(nm_env, &nm_nest, %d, %s, %s)", parities, flags, buffers)));
  NT_ADD_LINE(job, team, "while (nm_worker_next(&nm_self))");
  NT_ADD_LINE(job, team, "  %s(nm_self.pass%s);", pass, arguments);
  NT_ADD_LINE(job, region, "#pragma omp parallel num_threads(nm_relaxation_threads(nm_env, &nm_nest, %d))", parities);
  nt_code_add(job, region, team);
  return region;
}

static nt_code *run_on_gpu(const writer *w, const char *shape) {
  nt_program *program = w->program;
  nt_job *job = program->job;
  const char *relaxer =
      nt_format(job, "nm_relaxer<%s, %d, %d, %d>", w->type, w->nest->fields.count, w->nest->radius, w->nest->skew);
  nt_code *point = nt_code_block(job, true), *body = nt_code_block(job, false);
  add_point(w, point, (const char *[]){"nm_point.step", "nm_point.row", "nm_point.column"});
  NT_ADD_LINE(job, body, "const auto nm_update = [=](auto &nm_near, nm_relaxation_point%s) {",
              nt_code_mentions(point, "nm_point") ? " nm_point" : "");
  for (int i = 0; i < point->children.count; i++) {
    const char *indented = nt_code_text(job, point->children.at[i]);
    NT_ADD_LINE(job, body, "%.*s", (int)strcspn(indented, "\n"), indented);
  }
  NT_ADD_LINE(job, body, "};");
  NT_ADD_LINE(job, body, "%s::run(nm_nest, nm_steps, nm_flags, nm_update);", relaxer);
  const char *before = nt_format(job, "static __global__ void __launch_bounds__(%s::threads)", relaxer);
  const char *arguments,
      *kernel = define(program, before, "relax", "nm_relaxation nm_nest, nm_round nm_steps, nm_counter *nm_flags",
                       point, body, &arguments);
  const char *flags =
      nt_program_add_scratch(program, "flags", "nm_counter", nt_format(job, "%s::flags_length(%s)", relaxer, shape));
  return nt_code_line(
      job, nt_format(job, "NM_TRY((%s::launch(nm_env, %s, nm_nest, %s%s)));", relaxer, kernel, flags, arguments));
}

// `first_step` may be NULL, for 0.
static nt_code *run_steps(nt_program *program, const nt_relaxation *nest, const char *first_step, const char *steps) {
  nt_job *job = program->job;
  const nt_variable *matrix = nest->fields.at[0].array;
  const writer w = {program, nest, program->options.target == NT_CUDA, matrix->type->name};
  const char *shape = define_shape(&w, steps);
  nt_code *block = nt_code_block(job, true);
  nt_code_add(job, block, nt_code_constant(job, "nm_relaxation", "nm_nest", shape));
  if (first_step)
    NT_ADD_LINE(job, block, "nm_nest.first_step = %s;", first_step);
  for (int f = 0; f < nest->fields.count; f++)
    NT_ADD_LINE(job, block, "nm_nest.field[%d].data = (void *)%s;", f, nest->fields.at[f].array->name);
  nt_code_add(job, block, (w.on_gpu ? run_on_gpu : run_on_cpu)(&w, shape));
  const nt_statement *first = nest->statements.at[0];
  nt_program_note(program,
                  "line %d relaxes %s in place, with radius %d; the points with equal column + %d * row run together, "
                  "and tiles keep a copy of %d %s",
                  first->position.line, matrix->source_name, nest->radius, nest->skew, nest->fields.count,
                  nest->fields.count > 1 ? "matrices" : "matrix");
  return block;
}

static void write_relaxations(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  const nt_relaxations *all = region->match;
  const nt_relaxation *first = &all->at[0];
  const char *steps = first->row_level ? nt_text_of_value(job, first->loops[0].count, NULL) : "1";
  NT_PUSH(job, program->headers,
          program->options.target == NT_CUDA ? "recurrence/relaxation.cuh" : "recurrence/relaxation_openmp.h");
  nt_code *code = nt_code_block(job, false);
  // Sweeps that take turns cannot overlap their steps: each may start where the last one ended.
  for (int n = 0; n < all->count; n++)
    nt_code_add(job, code,
                all->count > 1 ? run_steps(program, &all->at[n], "nm_step", "1")
                               : run_steps(program, first, NULL, steps));
  if (all->count > 1)
    code = nt_code_for(
        job,
        (nt_code){.type = "int64_t", .name = "nm_step", .first = "0", .limit = nt_text_operand(job, steps), .step = 1},
        code);
  nt_program_add_unless_empty(program, first->statements.at[0]->domain, code);
}

// Front by front, with the rows of each in parallel.
static nt_plan *fronts_of(const nt_scop *scop, const nt_relaxation *nest) {
  nt_job *job = scop->job;
  const int rows = nest->row_level;
  isl_union_pw_aff *front = isl_union_pw_aff_scale_val(isl_union_pw_aff_copy(nt_loop_time(job, nest->statements, rows)),
                                                       isl_val_int_from_si(job->isl, nest->skew));
  front = isl_union_pw_aff_add(front, isl_union_pw_aff_copy(nt_loop_time(job, nest->statements, rows + 1)));
  nt_plan *point = nt_plan_within(scop, nest->statements, nt_outer_loops(rows + 2));
  return nt_plan_wrap(job, (nt_plan){.kind = NT_PLAN_LOOP, .value = nt_keep(job, front)},
                      nt_plan_parallel_loops(job, nest->statements, 1U << rows, point));
}

static const char *match_relaxations(nt_offer offer, nt_region *region) {
  nt_job *job = offer.scop->job;
  *region = (nt_region){.kind = "recurrence", .statements = offer.components.at[0]};
  if (nt_deepest_statements(job, region->statements).at[0]->depth < 2)
    return "";
  const char *objection = nt_match_relaxations(offer.scop, region->statements, &region->match);
  if (objection)
    return objection;
  const nt_relaxations *all = region->match;
  nt_plans sweeps = {0};
  NT_EACH (const nt_relaxation, nest, *all) {
    NT_PUSH(job, sweeps, fronts_of(offer.scop, nest));
    NT_EACH (nt_variable *const, scalar, nest->scalars)
      NT_PUSH(job, region->order.copied, *scalar);
  }
  region->order.plan = nt_plan_sequence(job, sweeps);
  if (all->at[0].row_level)
    region->order.plan = nt_plan_wrap(
        job, (nt_plan){.kind = NT_PLAN_LOOP, .value = nt_loop_time(job, region->statements, 0)}, region->order.plan);
  return NULL;
}

const nt_pattern nt_relaxation_pattern = {"relaxation", match_relaxations, write_relaxations};

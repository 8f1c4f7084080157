#include "tiler/targets/cuda/kernel.h"

#include "tiler/targets/cuda/barriers.h"
#include "tiler/targets/cuda/grid.h"
#include "tiler/targets/cuda/promote.h"

enum { MAX_UNROLLED_POINTS = 64 };
// A thread gets half the registers that it could have, so that one block computes while another waits.
enum { RESIDENT_THREADS = 2 * NT_GPU_REGISTERS / NT_GPU_THREAD_REGISTERS };

// The letter of dimension `index` out of `count`, outermost first.
static char letter(int index, int count) {
  return (char)('x' + count - 1 - index);
}

int nt_axis_copies(const nt_axis *axis) {
  return (axis->tiles->tile + axis->threads - 1) / axis->threads;
}

const char *nt_axis_copy_name(const nt_program *program, const nt_axis *axis) {
  return nt_free_name(program->scop, nt_format(program->job, "%s_copy", axis->name));
}

bool nt_kernel_unrolls(const nt_kernel *kernel) {
  int64_t points = 1;
  for (int i = 0; i < kernel->plan->axes.count; i++)
    points *= nt_axis_copies(&kernel->plan->axes.at[i]);
  return points <= MAX_UNROLLED_POINTS;
}

nt_site nt_kernel_at_point(nt_site site) {
  const nt_axes axes = site.kernel->plan->axes;
  for (int i = 0; i < axes.count; i++)
    site = nt_site_bind(site, axes.at[i].value, axes.at[i].name, nt_axis_points(site.program->job, &axes.at[i]));
  return site;
}

isl_union_map *nt_kernel_points(nt_site site) {
  const nt_axes axes = site.kernel->plan->axes;
  nt_values values = {0};
  for (int i = 0; i < axes.count; i++)
    NT_PUSH(site.program->job, values, axes.at[i].value);
  return nt_values_map(site.program->job, values, site.instances);
}

// Along x, a thread's points are a block's width apart, so that a warp's accesses coalesce. Along y and z they are
// neighbours, so that they share loads.
static const char *offset_in_tile(const nt_program *program, const nt_axis *axis, char dimension) {
  const char *copy = nt_axis_copy_name(program, axis);
  if (nt_axis_copies(axis) == 1)
    return nt_format(program->job, "threadIdx.%c", dimension);
  if (dimension == 'x')
    return nt_format(program->job, "%d * %s + threadIdx.x", axis->threads, copy);
  return nt_format(program->job, "%d * threadIdx.%c + %s", nt_axis_copies(axis), dimension, copy);
}

nt_code *nt_kernel_each_point(nt_site site, nt_code *body) {
  nt_job *job = site.program->job;
  const nt_axes axes = site.kernel->plan->axes;
  for (int i = axes.count - 1; i >= 0; i--) {
    const nt_axis *axis = &axes.at[i];
    const char *offset = offset_in_tile(site.program, axis, letter(i, axes.count));
    const int size = axis->tiles->tile, copies = nt_axis_copies(axis);
    nt_code *block = nt_code_block(job, i == 0);
    nt_code_add(
        job, block,
        nt_code_constant(job, "const int64_t", axis->name,
                         nt_format(job, "%d * %s + %s", size, axis->tiles->name, nt_text_operand(job, offset))));
    nt_code_add(job, block,
                nt_code_if(job, size % axis->threads ? nt_format(job, "%s < %d", offset, size) : NULL, body, NULL));
    const nt_code loop = {.type = "int",
                          .name = nt_axis_copy_name(site.program, axis),
                          .first = "0",
                          .limit = nt_format(job, "%d", copies),
                          .step = 1,
                          .pragma = nt_kernel_unrolls(site.kernel) ? "unroll" : "unroll 1"};
    body = copies > 1 ? nt_code_for(job, loop, block) : block;
  }
  return nt_code_if(job, site.kernel->plan->helpers ? "threadIdx.y == 0" : NULL, body, NULL);
}

nt_code *nt_kernel_statement(nt_site site, const nt_statement *statement) {
  nt_job *job = site.program->job;
  nt_code *code = nt_code_block(job, false);
  nt_code_add(job, code, nt_kernel_each_point(site, nt_map_instance(nt_kernel_at_point(site), statement)));
  nt_effect *effect = &site.kernel->effects[statement->number];
  effect->name = statement->name;
  for (int a = 0; a < statement->accesses.count; a++) {
    const nt_buffer *buffer = nt_buffer_for(site, statement->accesses.at[a]);
    if (buffer && buffer->shared)
      NT_PUSH(job, effect->touches, nt_buffer_touch(buffer, statement->accesses.at[a]->is_write));
  }
  code->effect = effect;
  return code;
}

static nt_effect *create_effects(const nt_program *program) {
  return nt_allocate(program->job, program->scop->statements.count * sizeof(nt_effect));
}

// Notes which statements of a tile depend on which at another point, and so perhaps in another thread.
static void find_exchanges(nt_site site) {
  nt_job *job = site.program->job;
  isl_union_map *points = nt_kernel_points(site);
  isl_union_map *together =
      isl_union_map_apply_range(isl_union_map_copy(points), isl_union_map_reverse(isl_union_map_copy(points)));
  isl_union_map *inside = isl_union_map_intersect_domain(isl_union_map_copy(site.program->scop->dependences),
                                                         isl_union_set_copy(site.instances));
  inside = isl_union_map_intersect_range(inside, isl_union_set_copy(site.instances));
  const nt_maps apart = nt_maps_of(job, nt_keep(job, isl_union_map_subtract(inside, together)));
  for (int i = 0; i < apart.count; i++) {
    const nt_statement *from = nt_statement_of(apart.at[i], isl_dim_in),
                       *to = nt_statement_of(apart.at[i], isl_dim_out);
    if (from && to)
      NT_PUSH(job, site.kernel->effects[to->number].follows, &site.kernel->effects[from->number]);
  }
}

nt_code *nt_kernel_tile(nt_site site, const nt_plan *tile) {
  site.kernel->effects = create_effects(site.program);
  if (site.kernel->plan->threads_exchange)
    find_exchanges(site);
  return nt_promote(site, tile);
}

const char *nt_kernel_pragma(nt_site site, const nt_plan *loop) {
  if (!site.kernel->plan->promotes)
    return NULL;
  const bool hot = site.in_full_tile && !loop->tile && !loop->wavefront && !nt_plan_has_loop(loop->children.at[0]);
  return hot ? "unroll 4" : "unroll 1";
}

// The loop over `name` in a scan, if that is one loop with step 1, perhaps under conditions.
static nt_code *single_loop(nt_code *scan, const char *name) {
  if (scan->kind == NT_CODE_FOR)
    return scan->step == 1 && strcmp(scan->name, name) == 0 ? scan : NULL;
  return scan->children.count == 1 ? single_loop(scan->children.at[0], name) : NULL;
}

// isl is not told of the wrapping: given it as a stride, it may start a block that has no tile on another's.
nt_code *nt_kernel_block_loop(nt_site site, const nt_plan *loop, isl_set *tiles, nt_code *body) {
  nt_job *job = site.program->job;
  int index = 0;
  while (site.kernel->blocks.at[index] != loop)
    index++;
  const char *block = nt_format(job, "blockIdx.%c", letter(index, site.kernel->blocks.count));
  nt_code *scan = nt_code_scan(job, tiles, site.known, loop->name, body), *wrapped = single_loop(scan, loop->name);
  if (!wrapped) {
    const char *own = nt_format(job, "nm_floor_mod(%s, %d) == %s", loop->name, loop->grid, block);
    return nt_code_scan(job, tiles, site.known, loop->name, nt_code_if(job, own, body, NULL));
  }
  wrapped->first = strcmp(wrapped->first, "0") == 0
                       ? block
                       : nt_format(job, "nm_first_tile(%s, %s, %d)", wrapped->first, block, loop->grid);
  wrapped->step = loop->grid;
  wrapped->pragma = "unroll 1";
  return scan;
}

static nt_code *map_body(nt_site site) {
  nt_job *job = site.program->job;
  const nt_kernel *kernel = site.kernel;
  nt_code *body = nt_code_block(job, false);
  nt_code *work = nt_map(site, kernel->plan->children.at[0]);
  if (kernel->shared_bytes)
    NT_ADD_LINE(job, body, "__shared__ __align__(%d) unsigned char nm_shared[%d];", NT_GPU_COPY_BYTES,
                kernel->shared_bytes);
  nt_code_add(job, body, work);
  nt_place_barriers(job, body, site.program->options.all_barriers);
  nt_code_prune(body);
  return body;
}

int nt_kernel_threads(const nt_plan *plan) {
  int threads = 1 + plan->helpers;
  for (int i = 0; i < plan->axes.count; i++)
    threads *= plan->axes.at[i].threads;
  return threads;
}

static nt_texts block_texts(nt_job *job, const nt_plan *plan) {
  nt_texts block = {0};
  for (int i = plan->axes.count - 1; i >= 0; i--)
    NT_PUSH(job, block, nt_format(job, "%d", plan->axes.at[i].threads));
  if (plan->helpers || !block.count)
    NT_PUSH(job, block, nt_format(job, "%d", 1 + plan->helpers));
  return block;
}

static void note_barriers(nt_program *program, const nt_code *code) {
  if (code->kind == NT_CODE_BARRIER)
    nt_program_note(program, "  barrier: %s", code->text);
  for (int i = 0; i < code->children.count; i++)
    note_barriers(program, code->children.at[i]);
}

nt_code *nt_map_kernel(nt_site site, const nt_plan *plan) {
  nt_program *program = site.program;
  nt_job *job = program->job;
  nt_kernel kernel = {.plan = plan, .effects = create_effects(program)};
  for (const nt_plan *loop = plan->children.at[0]; loop->grid; loop = loop->children.at[0])
    NT_PUSH(job, kernel.blocks, loop);
  isl_set *has_work = nt_keep(job, isl_union_set_params(isl_union_set_copy(site.instances)));
  nt_site inside = site;
  inside.kernel = &kernel;
  inside.known = nt_keep(job, isl_set_intersect(isl_set_copy(site.known), isl_set_copy(nt_hull(job, has_work))));
  nt_code *body = map_body(inside);

  nt_texts parameters = {0}, arguments = {0};
  nt_program_pass(program, body, nt_plan_statements(job, plan), plan->threads_exchange ? NT_EXCHANGED : NT_WRITTEN,
                  &parameters, &arguments);
  for (int i = 0; i < site.counters.count; i++)
    if (nt_code_mentions(body, site.counters.at[i])) {
      NT_PUSH(job, parameters, nt_format(job, "int64_t %s", site.counters.at[i]));
      NT_PUSH(job, arguments, site.counters.at[i]);
    }
  const char *block = nt_join(job, block_texts(job, plan), ", ");
  const int threads = nt_kernel_threads(plan);
  const char *head = nt_format(job, "static __global__ void __launch_bounds__(%d, %d)", threads,
                               threads < NT_GPU_WARP ? 1 : RESIDENT_THREADS / threads);
  const char *name =
      nt_program_define(program, head, "kernel", nt_format(job, "(%s)", nt_join(job, parameters, ", ")), body);

  nt_program_note(program, "%s: block (%s), %d bytes of shared memory", name, block, kernel.shared_bytes);
  nt_code *launch =
      nt_map_launch(site, &kernel, name, nt_format(job, "nm_dim(%s), %s", block, nt_join(job, arguments, ", ")));
  for (int i = 0; i < kernel.notes.count; i++)
    nt_program_note(program, "  %s", kernel.notes.at[i]);
  note_barriers(program, body);
  return launch;
}

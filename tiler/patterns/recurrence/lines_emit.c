// Writes a group of lines for either target. What a line keeps is a variable of its thread on the GPU, and an array
// over the lanes on the CPU.
#include "tiler/analysis/footprint.h"
#include "tiler/patterns/recurrence/lines.h"
#include "tiler/patterns/recurrence/wavefront.h"
#include "tiler/schedule/schedules.h"

enum {
  GPU_LANES = 32,
  GPU_TILE_BYTES = 55 << 10, // four blocks share a multiprocessor
  CPU_TILE_STEPS = 32,
  CPU_TRANSPOSED_BYTES = 128, // of a step: two vectors, whose chains overlap
  CPU_STRIP_BYTES = 4096,     // where nothing is transposed
  CPU_LEAST_LANES = 4,
  CPU_LEAST_TILED_STEPS = 40,
};

typedef struct writer {
  nt_job *job;
  nt_program *program;
  const nt_lines *region;
  bool on_gpu;
  int lanes, shared_bytes;
  const char *names[NT_MAX_DEPTH];
  isl_set *sizes;             // at which there are lines
  const nt_line_phase *phase; // the one being written
} writer;

static const char *of_lane(const writer *w, const char *name) {
  return w->on_gpu ? name : nt_format(w->job, "%s[nm_lane]", name);
}

static void declare_for_lanes(const writer *w, nt_code *code, const nt_variable *like, const char *name) {
  NT_ADD_LINE(w->job, code, w->on_gpu ? "%s %s = 0;" : "%s %s[nm_lanes] = {0};", like->type->name, name);
}

static const char *private_name(const writer *w, const nt_variable *variable) {
  return nt_format(w->job, "nm_own_%s", variable->name);
}

static int window_number(const writer *w, const nt_window *window) {
  return (int)(window - w->phase->windows.at);
}

static const char *register_name(const writer *w, const nt_window *window, int offset) {
  return nt_format(w->job, "nm_%s%d_%d", window->array->legal_name, window_number(w, window), offset - window->behind);
}

static const char *register_text(const writer *w, const nt_window *window, int offset) {
  return of_lane(w, register_name(w, window, offset));
}

static const char *offset_at(const writer *w, const nt_variable *array, isl_multi_aff *subscripts, const char *lane,
                             const char *step) {
  const char *at[NT_MAX_DEPTH];
  memcpy((void *)at, (const void *)w->names, sizeof at);
  at[w->region->lane] = lane;
  at[w->region->rank] = step;
  return nt_text_of_offset(w->job, array, subscripts, at);
}

// A private array has each element's lanes side by side.
static const char *element_text(const writer *w, const nt_window *window, const char *step) {
  const char *offset = offset_at(w, window->array, window->subscripts, w->names[w->region->lane], step);
  return window->is_private ? nt_format(w->job, "%s[%s * nm_pitch + nm_lane]", private_name(w, window->array),
                                        nt_text_operand(w->job, offset))
                            : nt_format(w->job, "%s[%s]", window->array->name, offset);
}

static const char *place_of(const void *context, const nt_access *access, const nt_variable **array) {
  const writer *w = context;
  int offset;
  const nt_window *window = nt_window_of(w->phase, access, &offset);
  if (window)
    return register_text(w, window, offset);
  if (!nt_variables_hold(w->region->privates, *array))
    return NULL;
  if (!(*array)->dimensions.count)
    return of_lane(w, private_name(w, *array));
  const nt_window alone = {nt_declared_shape(w->job, *array), nt_line_subscripts(w->region, access),
                           .is_private = true};
  return element_text(w, &alone, w->names[w->region->rank]);
}

static nt_code *for_lanes(const writer *w, nt_code *body) {
  nt_job *job = w->job;
  if (w->on_gpu)
    return nt_code_if(job, "nm_own.computes()", body, NULL);
  nt_code *block = nt_code_block(job, false);
  nt_code_add(job, block, nt_code_constant(job, "const int64_t", w->names[w->region->lane], "nm_first + nm_lane"));
  nt_code_add(job, block, body);
  const nt_code header = {
      .type = "int64_t", .name = "nm_lane", .first = "0", .limit = "nm_width", .step = 1, .pragma = "omp simd"};
  return nt_code_for(job, header, block);
}

static nt_expr *with_quotients(nt_job *job, const nt_expr *expr) {
  nt_expr *copy = nt_duplicate(job, expr, sizeof *expr);
  copy->operands = (nt_exprs){0};
  NT_EACH (nt_expr *const, operand, expr->operands)
    NT_PUSH(job, copy->operands, with_quotients(job, *operand));
  if (expr->kind == NT_BINARY && strcmp(expr->text, "/") == 0 && expr->type == nt_type_named("double")) {
    copy->kind = NT_CALL;
    copy->text = "nm_quotient";
  }
  return copy;
}

static nt_code *statements_code(const writer *w) {
  nt_job *job = w->job;
  nt_placements statements = {0};
  NT_EACH (const nt_placed, placed, w->phase->statements) {
    nt_placed own = *placed;
    if (w->on_gpu && w->phase->sweeps) {
      own.statement = nt_duplicate(job, own.statement, sizeof *own.statement);
      own.statement->value = with_quotients(job, own.statement->value);
      own.statement->compound &= own.statement->value->kind == NT_BINARY;
    }
    NT_PUSH(job, statements, own);
  }
  return nt_placed_code(w->program, statements, w->names, nt_named_set(job, w->phase->points, w->names),
                        (nt_storage){place_of, w});
}

static const char *plus(nt_job *job, const char *text, int number) {
  return number ? nt_format(job, "%s %c %d", text, number < 0 ? '-' : '+', abs(number)) : text;
}

static const char *span_text(const writer *w, isl_set *points) {
  return nt_text_of_span(w->job, points, w->region->rank, nt_sizes_with_points(w->job, w->phase->points));
}

// One direction of a window's traffic with memory.
typedef struct stream {
  const nt_window *window;
  bool stores;
  int offset;
  isl_set *steps;
  const char *name;
  bool is_direct; // on the CPU it needs no tile
} stream;

typedef NT_LIST(stream) streams;

static bool lies_across_lanes(const nt_lines *region, const nt_window *window) {
  return window->is_private || !nt_moves_with(window->subscripts, region->lane) ||
         nt_is_contiguous(window->subscripts, region->lane);
}

static streams streams_of(const writer *w) {
  nt_job *job = w->job;
  streams found = {0};
  for (int stores = 0; stores < 2; stores++)
    NT_EACH (const nt_window, window, w->phase->windows) {
      if (stores ? !window->slides || !window->writes : !window->streams_in)
        continue;
      const int offset = stores ? window->written : window->ahead;
      isl_set *steps = nt_steps_later(job, stores ? window->writes : window->reads, -offset);
      if (stores && window->writes_ahead)
        steps = nt_keep(job, isl_set_intersect(isl_set_copy(steps), isl_set_copy(w->phase->points)));
      const bool is_whole = isl_set_is_subset(w->phase->points, steps) == isl_bool_true;
      NT_PUSH(job, found,
              (stream){window, stores, offset, is_whole ? w->phase->points : steps,
                       nt_format(job, "nm_%s%d", stores ? "out" : "in", window_number(w, window)),
                       is_whole && lies_across_lanes(w->region, window)});
    }
  return found;
}

static const char *stream_text(const writer *w, const stream *s) {
  nt_job *job = w->job;
  const nt_window *window = s->window;
  const char *origin = offset_at(w, window->array, window->subscripts, "nm_first", nt_format(job, "%d", s->offset));
  const char *stride = nt_text_of_stride(job, window->array, window->subscripts, w->region->rank);
  const char *steps = s->steps == w->phase->points ? "nm_steps" : span_text(w, s->steps);
  if (window->is_private)
    return nt_format(job, "nm_stream_of(%s, %s * nm_pitch, 1, %s * nm_pitch, %s)", private_name(w, window->array),
                     nt_text_operand(job, origin), nt_text_operand(job, stride), steps);
  return nt_format(job, "nm_stream_of(%s, %s, %s, %s, %s)", window->array->name, origin,
                   nt_text_of_stride(job, window->array, window->subscripts, w->region->lane), stride, steps);
}

static const char *stream_element(const writer *w, const stream *s) {
  const char *step = w->names[w->region->rank];
  if (w->on_gpu)
    return s->name;
  return s->is_direct ? element_text(w, s->window, plus(w->job, step, s->offset))
                      : nt_format(w->job, "%s[%s - nm_tile][nm_lane]", s->name, step);
}

static nt_code *step_code(const writer *w, streams all) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false);
  NT_EACH (const stream, s, all)
    if (!s->stores)
      NT_ADD_LINE(job, code, "%s = %s;", register_text(w, s->window, s->offset), stream_element(w, s));
  nt_code_add(job, code, statements_code(w));
  NT_EACH (const stream, s, all)
    if (s->stores)
      NT_ADD_LINE(job, code, "%s = %s;", stream_element(w, s), register_text(w, s->window, s->offset));
  NT_EACH (const nt_window, window, w->phase->windows)
    for (int offset = window->behind; offset < window->ahead; offset++)
      NT_ADD_LINE(job, code, "%s = %s;", register_text(w, window, offset), register_text(w, window, offset + 1));
  return code;
}

static nt_code *gpu_steps(writer *w, streams all) {
  nt_job *job = w->job;
  nt_texts parameters = {0};
  int bytes = 0, steps = 64;
  NT_PUSH(job, parameters, nt_format(job, "[[maybe_unused]] int64_t %s", w->names[w->region->rank]));
  NT_EACH (const stream, s, all) {
    NT_PUSH(job, parameters, nt_format(job, "%s %s%s", s->window->array->type->name, s->stores ? "&" : "", s->name));
    bytes += 2 * (GPU_LANES + 1) * s->window->array->type->bytes;
  }
  while (steps * bytes > GPU_TILE_BYTES)
    steps /= 2;
  nt_raise(&w->shared_bytes, steps * bytes + 8 * all.count + 8);
  nt_code *code = nt_code_block(job, false), *step = nt_code_block(job, true);
  nt_code_add(job, step, step_code(w, all));
  if (step->children.count == 1) // which would lose its braces
    NT_ADD_LINE(job, step, "return;");
  NT_ADD_LINE(job, code, "nm_sweep_lines<%d>(nm_own, nm_steps, [&](%s)", steps, nt_join(job, parameters, ", "));
  nt_code_add(job, code, step);
  NT_EACH (const stream, s, all)
    NT_ADD_LINE(job, code, ", nm_%s<%s, %s>(%s)", s->stores ? "output" : "input", s->window->array->type->name,
                lies_across_lanes(w->region, s->window) ? "false" : "true", stream_text(w, s));
  NT_ADD_LINE(job, code, ");");
  return code;
}

static void copy_tiles(const writer *w, nt_code *code, streams all, bool stores) {
  NT_EACH (const stream, s, all)
    if (!s->is_direct && s->stores == stores)
      NT_ADD_LINE(w->job, code, "nm_%s_line_tile((nm_line_tile){%s, %d, nm_lanes, %d, nm_tile, nm_width}, &%s_stream);",
                  stores ? "store" : "load", s->name, s->window->array->type->bytes, CPU_TILE_STEPS, s->name);
}

static nt_code *cpu_steps(const writer *w, streams all) {
  nt_job *job = w->job;
  const char *name = w->names[w->region->rank];
  nt_code *code = nt_code_block(job, false), *tile = nt_code_block(job, false), *step = nt_code_block(job, false);
  NT_EACH (const stream, s, all) {
    const nt_window *window = s->window;
    if (!s->is_direct) {
      NT_ADD_LINE(job, code, "const nm_stream %s_stream = %s;", s->name, stream_text(w, s));
      NT_ADD_LINE(job, code, "_Alignas(NM_LINE_BYTES) %s %s[%d][nm_lanes];", window->array->type->name, s->name,
                  CPU_TILE_STEPS);
    } else if (!window->is_private && nt_moves_with(window->subscripts, w->region->lane) &&
               w->lanes * window->array->type->bytes <= CPU_TRANSPOSED_BYTES) {
      NT_ADD_LINE(
          job, step, "nm_prefetch(%s, %d, 0);",
          nt_format(job, "%s + (%s)", window->array->name,
                    offset_at(w, window->array, window->subscripts, "nm_first", plus(job, name, CPU_TILE_STEPS))),
          w->lanes * window->array->type->bytes + 1);
    }
  }
  nt_code_add(job, step, for_lanes(w, step_code(w, all)));
  copy_tiles(w, tile, all, false);
  const nt_code steps = {.type = "int64_t",
                         .name = name,
                         .first = "nm_max(nm_tile, nm_steps.begin)",
                         .limit = nt_format(job, "nm_min(nm_tile + %d, nm_steps.end)", CPU_TILE_STEPS),
                         .step = 1};
  nt_code_add(job, tile, nt_code_for(job, steps, step));
  copy_tiles(w, tile, all, true);
  const nt_code tiles = {.type = "int64_t",
                         .name = "nm_tile",
                         .first = nt_format(job, "nm_first_tile_of(nm_steps, %d)", CPU_TILE_STEPS),
                         .limit = "nm_steps.end",
                         .step = CPU_TILE_STEPS};
  nt_code_add(job, code, nt_code_for(job, tiles, tile));
  return code;
}

static nt_code *if_any(const writer *w, isl_set *points, nt_code *code) {
  nt_job *job = w->job;
  const char *condition =
      nt_text_of_condition(job, nt_sizes_with_points(job, points), nt_sizes_with_points(job, w->phase->points));
  return nt_code_if(job, condition, code, NULL);
}

// Between memory and what a window holds before the first step, or after the last.
static nt_code *move_window(const writer *w, const nt_window *window, bool stores) {
  nt_job *job = w->job;
  isl_set *touched = stores ? window->writes : window->reads;
  const int end = !window->slides ? 1 : stores && !window->writes_ahead ? window->written : window->ahead;
  nt_code *code = nt_code_block(job, false);
  for (int offset = stores ? window->written : window->behind; touched && offset < end; offset++) {
    const char *step = plus(job, stores ? "nm_steps.end" : "nm_steps.begin", offset);
    const char *near = register_text(w, window, offset), *far = element_text(w, window, step);
    nt_code *move = nt_code_line(job, nt_format(job, "%s = %s;", stores ? far : near, stores ? near : far));
    const char *has = nt_format(job, "nm_span_has(%s, %s)", span_text(w, touched), step);
    nt_code_add(job, code, window->slides ? nt_code_if(job, has, move, NULL) : if_any(w, touched, move));
  }
  return code;
}

static nt_code *sweep_code(writer *w) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, true), *before = nt_code_block(job, false), *after = nt_code_block(job, false);
  NT_ADD_LINE(job, code, "const nm_span nm_steps = %s;", span_text(w, w->phase->points));
  NT_EACH (const nt_window, window, w->phase->windows) {
    for (int offset = window->behind; offset <= window->ahead; offset++)
      declare_for_lanes(w, code, window->array, register_name(w, window, offset));
    nt_code_add(job, before, move_window(w, window, false));
    nt_code_add(job, after, move_window(w, window, true));
  }
  nt_code_add(job, code, for_lanes(w, before));
  nt_code_add(job, code, w->on_gpu ? gpu_steps(w, streams_of(w)) : cpu_steps(w, streams_of(w)));
  nt_code_add(job, code, for_lanes(w, after));
  return nt_code_if(job, nt_text_of_condition(job, nt_sizes_with_points(job, w->phase->points), w->sizes), code, NULL);
}

static const char *side_text(const writer *w, int coordinate, bool count) {
  const nt_interval side = nt_interval_of(w->job, w->region->lines, coordinate);
  return nt_text_operand(w->job, nt_text_of_value(w->job, count ? side.count : side.first, w->sizes));
}

// Group number `nm_group`, of which there are `nm_pitch` lanes; `slot` numbers its buffers.
static nt_code *group_code(writer *w, const char *slot) {
  nt_job *job = w->job;
  const nt_lines *region = w->region;
  const char *lanes = side_text(w, region->lane, true), *across = nt_format(job, "nm_ceil_div(%s, nm_pitch)", lanes);
  const char *rest = nt_format(job, "nm_group / %s", across);
  nt_code *code = nt_code_block(job, false);
  NT_ADD_LINE(job, code, "const int64_t nm_before = nm_group %% %s * nm_pitch;", across);
  nt_code_add(job, code,
              nt_code_constant(job, "const int64_t", "nm_first",
                               nt_format(job, "%s + nm_before", side_text(w, region->lane, false))));
  NT_ADD_LINE(job, code, "const int64_t nm_width = nm_min(nm_min(%s - nm_before, nm_pitch), %d);", lanes, w->lanes);
  for (int c = region->rank - 1; c >= 0; c--) {
    if (c == region->lane)
      continue;
    const char *value = nt_format(job, "%s + %s %% %s", side_text(w, c, false), rest, side_text(w, c, true));
    nt_code_add(job, code, nt_code_constant(job, "const int64_t", w->names[c], value));
    rest = nt_format(job, "%s / %s", rest, side_text(w, c, true));
  }
  if (w->on_gpu) {
    NT_ADD_LINE(job, code, "const nm_line_group nm_own = {(int)nm_width, nm_shared_bytes};");
    nt_code_add(job, code, nt_code_constant(job, "const int", "nm_lane", "threadIdx.x"));
    nt_code_add(job, code, nt_code_constant(job, "const int64_t", w->names[region->lane], "nm_first + nm_lane"));
  }
  NT_EACH (nt_variable *const, variable, region->privates)
    if ((*variable)->dimensions.count)
      NT_ADD_LINE(job, code, "%s *const %s = %s_buffers + %s * nm_pitch * %s;", (*variable)->type->name,
                  private_name(w, *variable), private_name(w, *variable), slot,
                  nt_text_operand(job, nt_text_of_length(job, nt_declared_shape(job, *variable))));
    else
      declare_for_lanes(w, code, *variable, private_name(w, *variable));
  NT_EACH (const nt_line_phase, phase, region->phases) {
    w->phase = phase;
    nt_code_add(job, code, phase->sweeps ? sweep_code(w) : for_lanes(w, statements_code(w)));
  }
  return code;
}

// Defines the function around `body`, and returns its name. `lines` have buffers at one time.
static const char *define(const writer *w, const char *head, const char *own_parameters, nt_code *body,
                          const char *lines, const char **arguments) {
  nt_job *job = w->job;
  nt_texts parameters = {0}, passed = {0};
  NT_PUSH(job, parameters, own_parameters);
  nt_program_pass(w->program, body, nt_placed_statements(job, w->region->statements),
                  w->on_gpu ? NT_EXCHANGED : NT_WRITTEN, &parameters, &passed);
  NT_EACH (nt_variable *const, variable, w->region->privates) {
    const char *type = (*variable)->type->name;
    if (!(*variable)->dimensions.count)
      continue;
    const char *length = nt_text_times(job, lines, nt_text_of_length(job, nt_declared_shape(job, *variable)));
    NT_PUSH(job, parameters, nt_format(job, "%s *%s_buffers", type, private_name(w, *variable)));
    NT_PUSH(job, passed, nt_program_add_scratch(w->program, "buffers", type, length));
  }
  *arguments = nt_join(job, passed, ", ");
  return nt_program_define(w->program, head, "lines", nt_format(job, "(%s)", nt_join(job, parameters, ", ")), body);
}

static const char *other_lines(const writer *w) {
  const char *others = "1";
  for (int c = 0; c < w->region->rank; c++)
    others = c == w->region->lane ? others : nt_text_times(w->job, others, side_text(w, c, true));
  return others;
}

static nt_code *on_gpu(writer *w) {
  nt_job *job = w->job;
  w->lanes = GPU_LANES;
  const char *lanes = side_text(w, w->region->lane, true), *arguments;
  const char *groups = nt_text_times(job, other_lines(w), nt_format(job, "nm_ceil_div(%s, NM_WARP)", lanes));
  nt_code *body = nt_code_block(job, false);
  NT_ADD_LINE(job, body, "const int64_t nm_pitch = nm_min(%s, NM_WARP);", lanes);
  nt_code_add(
      job, body,
      nt_code_for(job, (nt_code){.text = "int64_t nm_group = blockIdx.x; nm_group < nm_groups; nm_group += gridDim.x"},
                  group_code(w, "blockIdx.x")));
  const char *kernel =
      define(w, "static __global__ void __launch_bounds__(NM_LINE_THREADS)", "int64_t nm_groups, int nm_shared_bytes",
             body, nt_format(job, "nm_line_blocks(nm_env, %s) * nm_min(%s, NM_WARP)", groups, lanes), &arguments);
  return nt_code_line(job, nt_format(job, "NM_TRY(nm_launch_lines(nm_env, %s, %s, %d, %s));", kernel, groups,
                                     w->shared_bytes, arguments));
}

static int cpu_lanes(writer *w, bool *has_tiles) {
  int widest = 4;
  NT_EACH (const nt_line_phase, phase, w->region->phases) {
    w->phase = phase;
    const streams all = streams_of(w);
    NT_EACH (const stream, s, all) {
      nt_raise(&widest, s->window->array->type->bytes);
      *has_tiles |= !s->is_direct;
    }
  }
  return (*has_tiles ? CPU_TRANSPOSED_BYTES : CPU_STRIP_BYTES) / widest;
}

// A few lines do not fill a vector, and short ones do not repay being transposed. Those run as `plain` has them.
static nt_code *on_cpu(writer *w) {
  nt_job *job = w->job;
  bool has_tiles = false;
  w->lanes = cpu_lanes(w, &has_tiles);
  const char *lanes = side_text(w, w->region->lane, true), *others = other_lines(w), *arguments;
  const char *pitch = nt_format(job, "nm_group_width(nm_env, %s, %s, %d)", lanes, others, w->lanes);
  const char *groups = nt_text_times(job, others, nt_format(job, "nm_ceil_div(%s, %s)", lanes, pitch));
  const char *steps = "0";
  NT_EACH (const nt_line_phase, phase, w->region->phases)
    if (phase->sweeps)
      steps = nt_format(job, "nm_span_length(%s)", nt_text_of_span(job, phase->points, w->region->rank, w->sizes));
  nt_code *body = nt_code_block(job, false), *call = nt_code_block(job, true);
  NT_ADD_LINE(job, body, "enum { nm_lanes = %d };", w->lanes);
  nt_code_add(job, body, group_code(w, "nm_slot"));
  if (!nt_code_mentions(body, "nm_slot"))
    NT_ADD_LINE(job, body, "(void)nm_slot;");
  const char *function = define(w, "static void", "int64_t nm_group, int64_t nm_pitch, int64_t nm_slot", body,
                                nt_format(job, "nm_min(nm_threads(nm_env), %s) * %s", groups, pitch), &arguments);
  NT_ADD_LINE(job, call, "const int64_t nm_pitch = %s, nm_groups = %s;", pitch, groups);
  NT_ADD_LINE(job, call, "const int nm_slots = nm_line_slots(nm_env, nm_groups, nm_times(nm_pitch, %s));", steps);
  nt_code *share =
      nt_code_for(job,
                  (nt_code){.type = "int64_t",
                            .name = "nm_group",
                            .first = "nm_groups * nm_slot / nm_slots",
                            .limit = "nm_groups * (nm_slot + 1) / nm_slots",
                            .step = 1},
                  nt_code_line(job, nt_format(job, "%s(nm_group, nm_pitch, nm_slot, %s);", function, arguments)));
  nt_code_add(
      job, call,
      nt_code_for(
          job,
          (nt_code){.type = "int",
                    .name = "nm_slot",
                    .first = "0",
                    .limit = "nm_slots",
                    .step = 1,
                    .pragma = "omp parallel for schedule(static) num_threads(nm_threads(nm_env)) if (nm_slots > 1)"},
          share));
  const nt_statements statements = nt_placed_statements(job, w->region->statements);
  if (nt_writes_oversized(statements))
    return call;
  return nt_code_if(
      job, nt_format(job, "%s >= %d && %s >= %d", lanes, CPU_LEAST_LANES, steps, has_tiles ? CPU_LEAST_TILED_STEPS : 1),
      call, nt_classic_code(w->program, statements, NT_PLAIN));
}

static void write_lines(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  const nt_lines *lines = region->match;
  writer w = {job, program, lines, program->options.target == NT_CUDA,
              .sizes = nt_sizes_with_points(job, lines->lines)};
  for (int c = 0; c < lines->rank; c++)
    w.names[c] = nt_format(job, "nm_line%d", c);
  w.names[lines->rank] = "nm_step";
  nt_program_include(program, w.on_gpu ? "recurrence/lines.cuh" : "recurrence/lines_openmp.h");
  nt_program_add_unless_empty(program, lines->lines, w.on_gpu ? on_gpu(&w) : on_cpu(&w));
  nt_program_note(program, "independent lines, in groups of up to %d that take each step together", w.lanes);
  NT_EACH (const nt_line_phase, phase, lines->phases)
    nt_program_note(program, "%s %s", nt_statement_names(job, nt_placed_statements(job, phase->statements)),
                    phase->sweeps ? "at each step" : "once");
}

const nt_pattern nt_lines_pattern = {"independent lines", nt_match_lines, write_lines};

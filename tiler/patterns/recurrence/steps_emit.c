// Writes a chain or a pipeline of steps as one kernel. Where the sizes are too large for it, each step has launches of
// its own.
#include "tiler/patterns/recurrence/steps.h"
#include "tiler/patterns/recurrence/wavefront.h"
#include "tiler/patterns/reduction/writer.h"
#include "tiler/schedule/schedules.h"

enum { COLUMN, PIVOT };

typedef struct writer {
  nt_job *job;
  nt_program *program;
  const nt_steps *region;
  const nt_step *step;
  const nt_step_phase *phase;
  const char *const *names;
  int totals; // so far
} writer;

static const char *const finish_names[] = {"nm_column", "nm_point"}, *const update_names[] = {"nm_column", "nm_pivot",
                                                                                              "nm_point"};

static const char *copy_name(nt_job *job, const nt_variable *variable) {
  return nt_format(job, "nm_copies_of_%s", variable->name);
}

static const char *extent_text(nt_job *job, const nt_variable *array, int dimension) {
  return nt_text_operand(job, nt_text_of_extent(job, array, dimension));
}

// Of the copy that a private temporary has for each column.
static const char *private_length(nt_job *job, const nt_variable *variable) {
  return variable->dimensions.count ? extent_text(job, variable, variable->extents.count - 1) : "1";
}

static const char *subscript_text(const writer *w, const nt_access *access, int dimension) {
  isl_multi_aff *subscripts =
      nt_placed_subscripts(w->job, nt_placement_of(w->step->statements, access->statement), access);
  isl_multi_aff *one = nt_keep(w->job, isl_multi_aff_from_aff(isl_multi_aff_get_at(subscripts, dimension)));
  return nt_text_of_offset(w->job, &(nt_variable){.extents.count = 1}, one, w->names);
}

static const char *in_copy(nt_job *job, const nt_variable *variable, const char *column, const char *length,
                           const char *place) {
  return nt_format(job, "%s[(%s - nm_columns.begin) * %s + (%s)]", copy_name(job, variable), column, length, place);
}

// NULL for an element that stays where the source has it.
static const char *storage_text(const writer *w, const nt_access *access) {
  nt_job *job = w->job;
  const nt_steps *region = w->region;
  const nt_variable *variable = access->variable;
  if (nt_variables_hold(region->locals, variable))
    return nt_format(job, "nm_own_%s", variable->name);
  if (nt_variables_hold(region->privates, variable)) {
    const bool of_pivot = region->looks_right && variable->private_depth == 1 && w->step->rank == 2;
    return in_copy(job, variable, w->names[of_pivot], private_length(job, variable),
                   variable->dimensions.count ? subscript_text(w, access, variable->extents.count - 1) : "0");
  }
  NT_EACH (const nt_column_array, posted, region->posted) {
    const bool posts = access->is_write && posted->is_posted_as_written;
    if (posted->array != variable || (!posts && nt_column_coordinate(region, access, !posted->dimension) != PIVOT))
      continue;
    const char *copy = in_copy(job, variable, w->names[!posts], extent_text(job, variable, posted->dimension),
                               subscript_text(w, access, posted->dimension));
    const char *subscripts[] = {subscript_text(w, access, 0), subscript_text(w, access, 1)};
    return posts ? nt_format(job, "%s = %s", copy, nt_text_of_element(job, variable, (nt_texts){subscripts, 2})) : copy;
  }
  if (variable == region->resident.array)
    return nt_format(job, "nm_resident[%s]", subscript_text(w, access, region->resident.dimension));
  return NULL;
}

static const char *place_of(const void *context, const nt_access *access, const nt_variable **array) {
  const writer *w = context;
  (void)array;
  for (int t = 0; t < w->phase->totals.count; t++)
    if (nt_accesses_hold(w->phase->totals.at[t].accesses, access))
      return nt_format(w->job, "nm_part%d", w->totals + t);
  return storage_text(w, access);
}

static nt_code *phase_statements(const writer *w, isl_set *known) {
  nt_code *code = nt_code_block(w->job, true),
          *statements = nt_placed_code(w->program, w->phase->statements, w->names, known, (nt_storage){place_of, w});
  NT_EACH (nt_variable *const, local, w->region->locals)
    if (nt_code_mentions(statements, nt_format(w->job, "nm_own_%s", (*local)->name)))
      NT_ADD_LINE(w->job, code, "%s nm_own_%s = 0;", (*local)->type->name, (*local)->name);
  nt_code_add(w->job, code, statements);
  return code;
}

// The points of the step that the names give.
static isl_set *points_at(const writer *w, isl_set *points) {
  const int rank = w->step->rank;
  isl_map *by_step = isl_map_move_dims(isl_map_from_range(isl_set_copy(points)), isl_dim_in, 0, isl_dim_out, 0, rank);
  isl_multi_id *step = nt_named_space(w->job, isl_space_domain(isl_map_get_space(by_step)), w->names);
  return nt_keep(w->job, isl_map_bind_domain(by_step, step));
}

static isl_set *all_points(const writer *w, nt_placements statements) {
  isl_set *points = NULL;
  NT_EACH (const nt_placed, placed, statements)
    points = nt_united(w->job, points, placed->points);
  return points;
}

static const char *running_text(const writer *w, const nt_total *total) {
  const nt_placed *placed = nt_placement_of(w->phase->statements, total->element->statement);
  const nt_variable *array = total->element->variable;
  const char *stored = storage_text(w, total->element);
  isl_multi_aff *subscripts = nt_placed_subscripts(w->job, placed, total->element);
  return stored ? stored
                : nt_format(w->job, "%s[%s]", array->name, nt_text_of_offset(w->job, array, subscripts, w->names));
}

// What the leader does with a total, at the steps at which it has terms.
static nt_code *for_total(const writer *w, const nt_total *total, const char *line) {
  nt_job *job = w->job;
  isl_set *points = points_at(w, nt_placement_of(w->phase->statements, total->element->statement)->points);
  const char *has_terms = nt_text_of_condition(job, nt_sizes_with_points(job, points), NULL);
  return nt_code_if(job, "nm_own.leads()", nt_code_if(job, has_terms, nt_code_line(job, line), NULL), NULL);
}

// The leader loads a total before the pass, which hides the wait.
static void add_pass(writer *w, nt_code *code) {
  nt_job *job = w->job;
  const nt_step_phase *pass = w->phase;
  isl_set *points = nt_hull(job, all_points(w, pass->statements));
  for (int t = 0; t < pass->totals.count; t++) {
    const nt_total *total = &pass->totals.at[t];
    NT_ADD_LINE(job, code, "%s nm_part%d = %s;", nt_part_type(total), w->totals + t, nt_identity_text(job, total));
    NT_ADD_LINE(job, code, "%s nm_before%d = 0;", total->element->variable->type->name, w->totals + t);
    nt_code_add(job, code,
                for_total(w, total, nt_format(job, "nm_before%d = %s;", w->totals + t, running_text(w, total))));
  }
  NT_ADD_LINE(job, code, "nm_each_point(nm_own, %s, [&](int64_t nm_point) {",
              nt_text_of_span(job, points_at(w, points), 0, NULL));
  nt_code_add(job, code, phase_statements(w, nt_named_set(job, points, w->names)));
  NT_ADD_LINE(job, code, "});");
  NT_EACH (const nt_total, total, pass->totals) {
    const char *type = nt_part_type(total), *part = nt_format(job, "nm_part%d", w->totals);
    NT_ADD_LINE(job, code, "%s = nm_step_total<%d>(nm_own, %s, [](%s nm_a, %s nm_b) -> %s { return %s; });", part,
                w->totals, part, type, type, type, nt_combined_text(job, total, "nm_a", "nm_b"));
    const char *combined = nt_combined_text(job, total, nt_format(job, "nm_before%d", w->totals++), part);
    nt_code_add(job, code, for_total(w, total, nt_format(job, "%s = %s;", running_text(w, total), combined)));
  }
}

// The whole block runs this, each thread in the team `nm_own`. After a total the team has met, and its leader goes on.
static nt_code *step_code(writer *w, nt_step_kind kind) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false);
  w->step = &w->region->steps[kind];
  w->names = kind == NT_UPDATE ? update_names : finish_names;
  NT_EACH (const nt_step_phase, phase, w->step->phases) {
    const bool is_last = phase == w->step->phases.at + w->step->phases.count - 1;
    w->phase = phase;
    if (phase->is_pass)
      add_pass(w, code);
    else
      nt_code_add(job, code,
                  nt_code_if(job, "nm_own.leads()",
                             phase_statements(w, nt_keep(job, isl_set_universe(isl_space_params_alloc(job->isl, 0)))),
                             NULL));
    if (is_last || !phase->totals.count || phase[1].is_pass)
      NT_ADD_LINE(job, code, "__syncthreads();");
  }
  return code;
}

// Defines the kernel, and returns it with the arguments that the source's variables give it.
static const char *define_kernel(const writer *w, nt_statements statements, nt_code *body, nt_texts parameters,
                                 nt_texts arguments) {
  nt_job *job = w->job;
  nt_program_pass(w->program, body, statements, NT_EXCHANGED, &parameters, &arguments);
  const char *kernel = nt_program_define(w->program, "static __global__ void __launch_bounds__(NM_STEP_THREADS)",
                                         "steps", nt_format(job, "(%s)", nt_join(job, parameters, ", ")), body);
  return arguments.count ? nt_format(job, "%s, %s", kernel, nt_join(job, arguments, ", ")) : kernel;
}

static void add_launch(const writer *w, const nt_region *region, const char *fits, const char *launch) {
  nt_program *program = w->program;
  program->options.launches_each_step = true;
  nt_code *otherwise = nt_classic_code(program, region->statements, NT_TUNED);
  program->options.launches_each_step = false;
  nt_program_include(program, "recurrence/steps.cuh");
  nt_program_add_unless_empty(program, w->region->columns,
                              nt_code_if(w->job, fits, nt_code_line(w->job, launch), otherwise));
}

// The most points that a pass has at one step.
static const char *longest_pass(const writer *w) {
  const char *longest = "0";
  for (nt_step_kind kind = NT_START; kind < NT_STEP_KINDS; kind++)
    NT_EACH (const nt_step_phase, phase, w->region->steps[kind].phases) {
      if (!phase->is_pass)
        continue;
      const char *own =
          nt_format(w->job, "nm_span_length(%s)",
                    nt_text_of_span(w->job, all_points(w, phase->statements), w->region->steps[kind].rank, NULL));
      longest = strcmp(longest, "0") == 0 ? own
                : strstr(longest, own)    ? longest
                                          : nt_format(w->job, "nm_max(%s, %s)", longest, own);
    }
  return longest;
}

static void write_chain(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  writer w = {job, program, .region = region->match};
  nt_code *body = nt_code_block(job, false);
  NT_ADD_LINE(job, body, "const nm_step_team nm_own = nm_whole_block();");
  nt_code_add(job, body,
              nt_code_for(job,
                          (nt_code){.type = "int64_t",
                                    .name = "nm_column",
                                    .first = "nm_columns.begin",
                                    .limit = "nm_columns.end",
                                    .step = 1},
                          step_code(&w, NT_FINISH)));
  nt_texts parameters = {0};
  NT_PUSH(job, parameters, "nm_span nm_columns");
  const char *longest = longest_pass(&w);
  add_launch(&w, region, nt_format(job, "%s <= NM_LONGEST_CHAIN_PASS", longest),
             nt_format(job, "NM_TRY(nm_launch_chain(nm_env, %s, %s, %s));",
                       nt_text_of_span(job, w.region->columns, 0, NULL), longest,
                       define_kernel(&w, region->statements, body, parameters, (nt_texts){0})));
  nt_program_note(program, "one block runs all steps, unless their loops are long enough to repay launches");
}

static const char *columns_text(nt_job *job, nt_column_array of) {
  return nt_format(job, "nm_columns_of(%s, %s, %s, %s)", of.array->name, extent_text(job, of.array, 0),
                   extent_text(job, of.array, 1), of.dimension ? "true" : "false");
}

// One kind of step, for the column that `team` gives each thread.
static nt_code *for_team(writer *w, const char *team, nt_step_kind kind) {
  nt_job *job = w->job;
  const nt_variable *resident = w->region->resident.array;
  nt_code *code = nt_code_block(job, true), *step = step_code(w, kind);
  if (nt_code_is_empty(step) && kind != NT_FINISH)
    return step;
  NT_ADD_LINE(job, code, "[[maybe_unused]] const nm_step_team nm_own = %s;", team);
  nt_code_add(job, code, nt_code_constant(job, "const int64_t", "nm_column", "nm_own.column"));
  if (resident)
    nt_code_add(job, code,
                nt_code_constant(job, nt_format(job, "%s *const", resident->type->name), "nm_resident",
                                 "nm_held.column(nm_column)"));
  nt_code_add(job, code, step);
  for (int p = 0; kind == NT_FINISH && p < w->region->posted.count; p++) {
    const nt_column_array posted = w->region->posted.at[p];
    if (posted.is_posted_as_written)
      continue;
    const char *copy = nt_format(
        job, "&%s", in_copy(job, posted.array, "nm_column", extent_text(job, posted.array, posted.dimension), "0"));
    NT_ADD_LINE(job, code, "%s.post(nm_column, %s);", posted.array == resident ? "nm_held" : columns_text(job, posted),
                copy);
  }
  return code;
}

static void add_copies(const writer *w, const nt_variable *variable, const char *length, nt_texts *parameters,
                       nt_texts *arguments) {
  nt_job *job = w->job;
  const char *columns = nt_format(job, "nm_span_length(%s)", nt_text_of_span(job, w->region->columns, 0, NULL));
  NT_PUSH(job, *parameters, nt_format(job, "%s *%s", variable->type->name, copy_name(job, variable)));
  NT_PUSH(job, *arguments,
          nt_program_add_scratch(w->program, "columns", variable->type->name, nt_text_times(job, columns, length)));
}

static void write_pipeline(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  const nt_steps *steps = region->match;
  const nt_column_array resident = steps->resident;
  writer w = {job, program, .region = steps};
  nt_code *body = nt_code_block(job, false), *each = nt_code_block(job, false);
  NT_ADD_LINE(job, body, "nm_pipeline_task nm_task(nm_columns, nm_width, nm_flags);");
  if (resident.array)
    NT_ADD_LINE(job, body, "const auto nm_held = nm_task.hold(%s);", columns_text(job, resident));
  nt_code_add(job, body, for_team(&w, "nm_task.team_after(nm_columns.begin - 1)", NT_START));
  nt_code *finish = nt_code_block(job, false);
  nt_code_add(job, finish, for_team(&w, "nm_whole_block(nm_pivot)", NT_FINISH));
  NT_ADD_LINE(job, finish, "nm_task.announce(nm_pivot);");
  nt_code_add(job, each,
              nt_code_if(job, "nm_pivot >= nm_task.own.begin", finish, nt_code_line(job, "nm_task.await(nm_pivot);")));
  NT_EACH (const nt_column_array, posted, steps->posted) {
    const char *length = extent_text(job, posted->array, posted->dimension);
    NT_ADD_LINE(job, each, "nm_touch_column(&%s, %s);", in_copy(job, posted->array, "nm_pivot", length, "0"), length);
  }
  nt_code_add(job, each, for_team(&w, "nm_task.team_after(nm_pivot)", NT_UPDATE));
  nt_code_add(job, body,
              nt_code_for(job,
                          (nt_code){.type = "int64_t",
                                    .name = "nm_pivot",
                                    .first = "nm_columns.begin",
                                    .limit = "nm_task.own.end",
                                    .step = 1},
                          each));
  if (resident.array)
    NT_ADD_LINE(job, body, "nm_held.release();");
  const char *columns = nt_text_of_span(job, steps->columns, 0, NULL);
  nt_texts parameters = {0}, arguments = {0};
  NT_PUSH(job, parameters, "nm_span nm_columns, int nm_width, nm_counter *nm_flags");
  NT_EACH (const nt_column_array, posted, steps->posted)
    add_copies(&w, posted->array, extent_text(job, posted->array, posted->dimension), &parameters, &arguments);
  NT_EACH (nt_variable *const, variable, steps->privates)
    add_copies(&w, *variable, private_length(job, *variable), &parameters, &arguments);
  const char *bytes = resident.array
                          ? nt_format(job, "nm_times(%s, %d)", extent_text(job, resident.array, resident.dimension),
                                      resident.array->type->bytes)
                          : "0";
  const char *longest = longest_pass(&w),
             *flags = nt_program_add_scratch(program, "flags", "nm_counter", "nm_flags_length(1)");
  add_launch(&w, region, nt_format(job, "nm_pipeline_fits(nm_env, %s, %s)", longest, bytes),
             nt_format(job, "NM_TRY(nm_launch_pipeline(nm_env, %s, %s, %s, %s, %s));", columns, longest, bytes, flags,
                       define_kernel(&w, region->statements, body, parameters, arguments)));
  nt_program_note(program, "a block owns a few columns%s, and takes earlier ones as they are finished",
                  resident.array ? nt_format(job, " of %s, in shared memory", resident.array->source_name) : "");
}

const nt_pattern nt_chain_pattern = {"chain of steps", nt_match_chain, write_chain};
const nt_pattern nt_pipeline_pattern = {"pipeline of columns", nt_match_pipeline, write_pipeline};

// Writes what a team does for one row, on either target.
#include "tiler/emit/explain.h"
#include "tiler/patterns/reduction/lanes.h"
#include "tiler/patterns/reduction/writer.h"

#include <string.h>

static void choose_names(nt_rows_writer *w) {
  const char *taken = "";
  for (int level = 0; level < NT_MAX_DEPTH; level++)
    NT_EACH (const nt_phase, phase, w->region->phases)
      if (!w->name[level] && (w->region->rows | phase->columns) >> level & 1)
        w->name[level] = nt_settle_name(w->region->scop, nt_counter_name(phase->statements.at[0], level), &taken);
}

// The passes of a resident row number their points alike, so that each stays with its thread.
static void find_grids(nt_rows_writer *w) {
  const nt_rows *region = w->region;
  nt_statements all = {0};
  NT_EACH (const nt_phase, pass, region->phases)
    if (pass->columns)
      all = nt_statements_of_both(region->scop, all, pass->statements);
  w->rows = nt_grid_of_rows(w);
  w->grids = nt_allocate(w->job, region->phases.count * sizeof *w->grids);
  long longest = 1;
  for (int p = 0; p < region->phases.count; p++) {
    const nt_phase *pass = &region->phases.at[p];
    if (pass->columns)
      w->grids[p] = nt_grid_of_pass(w, pass, w->resident_items ? all : pass->statements);
    longest = w->grids[p].longest > longest ? w->grids[p].longest : longest;
  }
  while (w->items / 2 >= longest)
    w->items /= 2;
  while (w->resident_items / 2 >= longest)
    w->resident_items /= 2;
}

const char *nt_rows_longest(const nt_rows_writer *w, bool lines) {
  const char *longest = NULL;
  NT_EACH (const nt_phase, pass, w->region->phases) {
    const char *own = !pass->columns ? NULL : lines ? nt_grid_of(w, pass)->lines : nt_grid_of(w, pass)->length;
    if (own && (!longest || strcmp(longest, own) != 0))
      longest = longest ? nt_format(w->job, "nm_max(%s, %s)", longest, own) : own;
  }
  return longest;
}

// Whether the phase touches memory that other threads may have touched since the team last met, at `since`.
static bool needs_meeting(const nt_rows_writer *w, const nt_phase *since, const nt_phase *phase) {
  const nt_conflicts conflicts = nt_conflicts_among(w->region->scop, w->region->statements);
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    for (int side = 0; side < 2; side++) {
      const nt_access *access = (*conflict)->access[side];
      const nt_phase *earlier = nt_phase_of(w->region, (*conflict)->access[1 - side]->statement);
      const nt_register *r = nt_register_of(w, access);
      if (nt_phase_of(w->region, access->statement) == phase && earlier >= since && earlier < phase &&
          (!r || r->per_item))
        return true;
    }
  return false;
}

static bool has_pass_from(const nt_rows *region, const nt_phase *phase) {
  for (; phase < region->phases.at + region->phases.count; phase++)
    if (phase->columns)
      return true;
  return false;
}

static bool leaves_a_total(const nt_rows_writer *w, const nt_phase *pass) {
  NT_EACH (const nt_total, total, pass->totals)
    if (nt_total_is_used(w, pass, total))
      return true;
  return false;
}

// A scan along an array starts from the element before its first point.
static nt_code *load_starts(const nt_rows_writer *w, const nt_phase *pass, const char *in_row) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false);
  NT_EACH (const nt_total, total, pass->totals) {
    if (!total->in_array)
      continue;
    nt_statement *statement = total->element->statement;
    const int level = __builtin_ctz(pass->columns);
    const nt_loops levels = w->region->rows | pass->columns;
    isl_set *points = nt_named_points(w, nt_points_of(job, (nt_statements){&statement, 1}, levels), levels);
    const nt_grid own = nt_grid_of_pass(w, pass, (nt_statements){&statement, 1});
    nt_code *load = nt_code_block(job, true);
    nt_code_add(job, load,
                nt_code_constant(job, "const int64_t", w->name[level],
                                 nt_side_counter(job, &own.sides.at[0], own.begin ? own.begin : "0")));
    NT_ADD_LINE(job, load, "%s = %s;", nt_total_text(w, total), nt_memory_text(w, total->element, levels, own.known));
    isl_set *exists =
        nt_keep(job, isl_set_project_out_param_id(isl_set_copy(points), nt_parameter(job, w->name[level])));
    NT_ADD_LINE(job, code, "%s %s = 0;", total->element->variable->type->name, nt_total_text(w, total));
    nt_code_add(
        job, code,
        nt_code_if(job, in_row, nt_code_if(job, nt_text_of_condition(job, exists, w->rows.known), load, NULL), NULL));
  }
  return code;
}

static nt_code *move_row_registers(const nt_rows_writer *w, bool stores, bool *both_ways) {
  const nt_phase *first = w->region->phases.at, *last = first + w->region->phases.count - 1;
  nt_code *code = nt_code_block(w->job, false);
  NT_EACH (const nt_register, r, w->registers)
    if (!r->per_item) {
      nt_code *load = nt_load_register(w, r, first, last, w->rows.known);
      nt_code *store = nt_store_register(w, r, first, last, w->rows.known);
      *both_ways |= !nt_code_is_empty(load) && !nt_code_is_empty(store);
      nt_code_add(w->job, code, stores ? store : load);
    }
  return code;
}

static nt_code *phases_code(nt_rows_writer *w, const char *in_row) {
  nt_job *job = w->job;
  const nt_rows *region = w->region;
  const nt_rows_target *target = w->target;
  nt_code *code = nt_code_block(job, false);
  const nt_phase *since = region->phases.at;
  bool both_ways = false;
  nt_code_add(job, code, nt_code_if(job, in_row, move_row_registers(w, false, &both_ways), NULL));
  NT_EACH (const nt_phase, phase, region->phases) {
    if (needs_meeting(w, since, phase)) {
      nt_code_add(job, code, target->meeting(w, NULL, !has_pass_from(region, phase)));
      w->waits |= has_pass_from(region, phase);
      since = phase;
    }
    nt_code_add(job, code, load_starts(w, phase, in_row));
    nt_code_add(job, code,
                phase->columns ? target->pass(w, phase)
                               : nt_code_if(job, in_row, nt_point_code(w, phase, false), NULL));
    if (leaves_a_total(w, phase)) {
      nt_code_add(job, code, target->meeting(w, phase, !has_pass_from(region, phase + 1)));
      w->waits |= has_pass_from(region, phase + 1);
      since = phase + 1;
    }
  }
  if (both_ways && since == region->phases.at) // no thread may load what the leader has stored already
    nt_code_add(job, code, target->meeting(w, NULL, true));
  const char *stores = w->rows.exists ? nt_format(job, "%s && nm_in_row", target->leads) : target->leads;
  nt_code_add(job, code, nt_code_if(job, stores, move_row_registers(w, true, &both_ways), NULL));
  return code;
}

static nt_code *row_code(nt_rows_writer *w) {
  nt_job *job = w->job;
  const nt_rows_target *target = w->target;
  const char *in_row = w->rows.exists ? "nm_in_row" : w->region->rows ? target->has_row : NULL;
  nt_code *work = phases_code(w, in_row), *declared = nt_code_block(job, false);
  NT_EACH (const nt_register, r, w->registers)
    if (r->per_item ? r->stays : r->in_memory)
      NT_ADD_LINE(job, declared, "%s %s%s;", r->accesses.at[0]->variable->type->name, r->name,
                  r->per_item ? "[nm_items] = {}" : " = 0");
  nt_code_add(job, declared, work);
  nt_code *code = nt_grid_counters(job, &w->rows, w->rows.sides.count, "nm_own.row");
  if (w->rows.exists)
    nt_code_add(job, code,
                nt_code_constant(job, "const bool", "nm_in_row",
                                 target->has_row ? nt_format(job, "%s && (%s)", target->has_row, w->rows.exists)
                                                 : w->rows.exists));
  nt_variables privates = {0};
  NT_EACH (nt_variable *const, temporary, w->region->privates)
    if (!nt_is_of_a_point(w, *temporary))
      NT_PUSH(job, privates, *temporary);
  nt_code_add(job, code, nt_with_privates(w, privates, target->row_slot, declared));
  nt_code_prune(code);
  return code;
}

const char *nt_rows_define_plan(const nt_rows_writer *w, const char *type, const char *value) {
  return nt_program_define_query(w->program, type, "plan",
                                 nt_code_line(w->job, nt_format(w->job, "return %s;", value)));
}

void nt_rows_pass_variables(const nt_rows_writer *w, const nt_code *code, const char *plan, nt_texts *parameters,
                            nt_texts *arguments) {
  nt_job *job = w->job;
  nt_scop outside = *w->region->scop;
  outside.temporaries = (nt_variables){0};
  NT_EACH (nt_variable *const, temporary, w->region->scop->temporaries) {
    const nt_variable *shape = nt_shape_of(w, *temporary);
    const char *type = (*temporary)->type->name, *name = (*temporary)->name;
    if (shape && nt_needs_buffer(w, shape) && nt_code_mentions(code, name)) {
      const char *slots = nt_format(job, "%s.%s_slots", plan, nt_is_of_a_point(w, shape) ? "thread" : "row");
      NT_PUSH(job, *parameters, nt_format(job, "%s *%s", type, nt_buffer_name(w, shape)));
      NT_PUSH(job, *arguments,
              nt_program_add_scratch(w->program, "buffers", type,
                                     nt_text_times(job, slots, nt_text_of_length(job, shape))));
    } else if (!shape && nt_program_holds_by_value(w->program, *temporary) &&
               nt_statements_write(w->region->statements, *temporary)) {
      NT_PUSH(job, *parameters, nt_format(job, "%s *%s", type, name));
      NT_PUSH(job, *arguments, nt_format(job, "&%s", name));
    } else if (!shape) {
      NT_PUSH(job, outside.temporaries, *temporary);
    }
  }
  nt_program view = *w->program;
  view.scop = &outside;
  nt_program_pass(&view, code, w->region->statements, w->target == &nt_rows_on_cuda ? NT_EXCHANGED : NT_WRITTEN,
                  parameters, arguments);
}

static const char *counters_text(const nt_rows_writer *w, const nt_phase *phase, nt_loops levels) {
  nt_texts names = {0};
  for (int level = 0; levels >> level; level++)
    if (levels >> level & 1)
      NT_PUSH(w->job, names, nt_counter_name(phase->statements.at[0], level));
  return nt_join(w->job, names, ", ");
}

static void explain(const nt_rows_writer *w) {
  nt_job *job = w->job;
  const nt_rows *region = w->region;
  if (region->rows)
    nt_program_note(w->program, "a team of threads for each %s%s", counters_text(w, region->phases.at, region->rows),
                    w->resident_items ? "; a row that is short enough stays in registers" : "");
  NT_EACH (const nt_phase, phase, region->phases) {
    const char *where =
        phase->columns ? nt_format(job, "in parallel over %s", counters_text(w, phase, phase->columns)) : "once";
    nt_program_note(w->program, "%s %s", nt_statement_names(job, phase->statements), where);
    if (phase->lanes) {
      w->program->indent++;
      nt_explain_plan(w->program, phase->lanes->plan);
      w->program->indent--;
    }
    NT_EACH (const nt_total, total, phase->totals)
      nt_program_note(w->program, "  %s is a %s%s", total->element->variable->source_name,
                      nt_total_scans(total) ? "running " : "", nt_operator_name(total->op));
  }
  NT_EACH (nt_variable *const, shape, w->shapes)
    nt_program_note(w->program, "%s %s", (*shape)->source_name,
                    !nt_needs_buffer(w, *shape)   ? "is a local variable"
                    : nt_is_of_a_point(w, *shape) ? "has a buffer for each thread at work"
                                                  : "has a buffer for each team at work");
}

static nt_code *host_code(nt_rows_writer w, const nt_rows_target *target) {
  w.target = target;
  nt_program_include(w.program, target->header);
  nt_code *row = row_code(&w);
  return target->launch(&w, row);
}

// The first of the targets whose condition holds.
static nt_code *choose_cpu_target(nt_rows_writer w, const nt_rows_target *const *targets) {
  const char *condition = (*targets)->condition ? (*targets)->condition(&w) : "";
  if (!condition)
    return choose_cpu_target(w, targets + 1);
  nt_code *own = host_code(w, *targets);
  return *condition ? nt_code_if(w.job, condition, own, choose_cpu_target(w, targets + 1)) : own;
}

static nt_code *choose_target(nt_rows_writer w) {
  static const nt_rows_target *const for_maps[] = {&nt_transposing_map, &nt_tensor_map, NULL};
  static const nt_rows_target *const for_cpu[] = {&nt_turning_map, &nt_streamed_rows, &nt_rows_on_openmp};
  if (w.tuned && !w.on_gpu && !w.region->phases.at[0].lanes)
    return choose_cpu_target(w, for_cpu);
  bool is_map = w.on_gpu && w.tuned && !w.region->rows && w.region->phases.count == 1 && !w.totals.count;
  NT_EACH (nt_variable *const, shape, w.shapes)
    is_map &= !nt_needs_buffer(&w, *shape);
  for (const nt_rows_target *const *target = for_maps; is_map && *target; target++) {
    const char *condition = (*target)->condition(&w);
    if (!condition)
      continue;
    nt_code *own = host_code(w, *target);
    return *condition ? nt_code_if(w.job, condition, own, host_code(w, &nt_rows_on_cuda)) : own;
  }
  return host_code(w, w.on_gpu ? &nt_rows_on_cuda : &nt_rows_on_openmp);
}

void nt_write_rows(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  nt_rows_writer w = {job, program, region->match, program->options.schedule == NT_TUNED,
                      .on_gpu = program->options.target == NT_CUDA};
  isl_set *runs =
      nt_keep(job, isl_set_coalesce(isl_union_set_params(isl_union_set_copy(nt_domain_of(job, region->statements)))));
  w.top = (nt_site){.program = program, .known = nt_hull(job, runs)};
  NT_EACH (const nt_phase, pass, w.region->phases)
    NT_EACH (const nt_total, total, pass->totals)
      NT_PUSH(job, w.totals, total);
  choose_names(&w);
  nt_assign_storage(&w);
  find_grids(&w);
  explain(&w);
  nt_code_add(job, program->body, nt_code_if(job, nt_text_of_condition(job, runs, NULL), choose_target(w), NULL));
}

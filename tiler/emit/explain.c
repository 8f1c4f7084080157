#include "tiler/emit/explain.h"

#include "tiler/read/affine.h"

#include <isl/ilp.h>

static const char *counters_text(nt_job *job, const nt_statement *statement, int depth) {
  nt_texts names = {0};
  for (int level = 0; level < depth; level++)
    NT_PUSH(job, names, nt_counter_name(statement, level));
  return nt_join(job, names, ", ");
}

static int common_loops(const nt_statement *a, const nt_statement *b) {
  int common = 0;
  while (common < a->depth && a->loop[common] == b->loop[common])
    common++;
  return common;
}

// One component of a distance: its value or range where that is bounded, and else its sign.
static const char *distance_text(nt_job *job, isl_set *distances, int level) {
  isl_val *low = isl_set_dim_min_val(isl_set_copy(distances), level),
          *high = isl_set_dim_max_val(isl_set_copy(distances), level);
  const char *from = isl_val_is_int(low) ? nt_keep_text(job, isl_val_to_str(low)) : "";
  const char *to = isl_val_is_int(high) ? nt_keep_text(job, isl_val_to_str(high)) : "";
  isl_val_free(low);
  isl_val_free(high);
  return !*from && !*to ? "any" : strcmp(from, to) == 0 ? from : nt_format(job, "%s..%s", from, to);
}

static void explain_dependence(FILE *out, nt_job *job, const char *kind, isl_map *dependence) {
  const nt_statement *from = nt_statement_of(dependence, isl_dim_in), *to = nt_statement_of(dependence, isl_dim_out);
  const int common = common_loops(from, to);
  isl_set *distances = nt_keep(job, nt_distances(dependence, common));
  nt_texts components = {0};
  for (int level = 0; level < common; level++)
    NT_PUSH(job, components, distance_text(job, distances, level));
  fprintf(out, "  %-6s %s -> %s", kind, from->name, to->name);
  if (common)
    fprintf(out, ", at a distance in (%s) of (%s)", counters_text(job, from, common), nt_join(job, components, ", "));
  fputc('\n', out);
}

static void explain_dependences(FILE *out, const nt_scop *scop, const char *kind, isl_union_map *dependences) {
  nt_job *job = scop->job;
  const nt_maps maps = nt_maps_of(job, dependences);
  for (int s = 0; s < scop->statements.count; s++)
    for (int i = 0; i < maps.count && !nt_job_failed(job); i++)
      if (nt_statement_of(maps.at[i], isl_dim_in) == scop->statements.at[s])
        explain_dependence(out, job, kind, maps.at[i]);
}

void nt_explain_scop(FILE *out, const nt_scop *scop) {
  nt_job *job = scop->job;
  fprintf(out, "Statements of %s\n", scop->function.name);
  for (int s = 0; s < scop->statements.count; s++) {
    const nt_statement *statement = scop->statements.at[s];
    fprintf(out, "  %s(%s), line %d, writes %s\n", statement->name, counters_text(job, statement, statement->depth),
            statement->position.line, statement->write->variable->source_name);
  }
  for (int i = 0; i < scop->temporaries.count; i++) {
    const nt_variable *temporary = scop->temporaries.at[i];
    if (temporary->extents.count > temporary->dimensions.count)
      fprintf(out, "  %s gets a copy for each iteration of its parallel loops, as %s\n", temporary->source_name,
              temporary->name);
  }
  const char *condition = nt_text_of_condition(job, scop->valid_sizes, NULL);
  if (condition)
    fprintf(out, "  They stay within their arrays only if %s\n", condition);
  fputs(isl_union_map_is_empty(scop->dependences) ? "No dependences\n" : "Dependences\n", out);
  explain_dependences(out, scop, "flow", scop->flow);
  explain_dependences(out, scop, "anti", scop->anti);
  explain_dependences(out, scop, "output", scop->output);
}

// As it is for the first of the deepest statements, in that statement's counters.
static const char *value_text(nt_job *job, isl_union_pw_aff *value, const nt_plan *plan) {
  const nt_statement *statement = nt_deepest_statements(job, nt_plan_statements(job, plan)).at[0];
  isl_space *space = isl_set_get_space(statement->domain);
  isl_id_list *names = isl_id_list_alloc(job->isl, statement->depth);
  for (int level = 0; level < statement->depth; level++)
    names = isl_id_list_add(names,
                            isl_id_alloc(job->isl, nt_counter_name(statement, level), (void *)statement->loop[level]));
  isl_pw_aff *own = isl_union_pw_aff_extract_pw_aff(value, isl_space_add_unnamed_tuple_ui(isl_space_copy(space), 1));
  own = isl_pw_aff_bind_domain(own, isl_multi_id_from_id_list(space, names));
  return nt_text_of_value(job, nt_keep(job, own), NULL);
}

static const char *loop_text(nt_job *job, const nt_plan *loop) {
  if (loop->is_split)
    return "before the pivot, at it and after it";
  const char *value = value_text(job, loop->value, loop);
  nt_texts facts = {0};
  NT_PUSH(job, facts, strcmp(value, loop->name) == 0 ? value : nt_format(job, "%s = %s", loop->name, value));
  if (loop->tile)
    NT_PUSH(job, facts, nt_format(job, "tiles of %d", loop->tile));
  if (loop->wavefront)
    NT_PUSH(job, facts, "wavefronts");
  if (loop->parallel)
    NT_PUSH(job, facts,
            loop->grid ? nt_format(job, "parallel, over a request of %d blocks", loop->grid)
                       : "parallel, over threads");
  if (loop->vector)
    NT_PUSH(job, facts, "parallel, over vector lanes");
  return nt_format(job, "for %s", nt_join(job, facts, "; "));
}

static const char *kernel_text(nt_job *job, const nt_plan *kernel) {
  nt_texts axes = {0};
  NT_EACH (const nt_axis, axis, kernel->axes)
    NT_PUSH(job, axes, nt_format(job, "%s over %d threads", value_text(job, axis->value, kernel), axis->threads));
  return axes.count ? nt_format(job, "kernel, parallel in %s", nt_join(job, axes, " and ")) : "kernel of one thread";
}

static void explain_node(nt_program *program, const nt_plan *plan, int indent) {
  nt_job *job = program->job;
  const char *text = plan->kind == NT_PLAN_STATEMENT ? plan->statement->name
                     : plan->kind == NT_PLAN_LOOP    ? loop_text(job, plan)
                     : plan->kind == NT_PLAN_KERNEL  ? kernel_text(job, plan)
                                                     : NULL;
  if (text)
    nt_program_note(program, "%*s%s", 2 * indent++, "", text);
  for (int i = 0; i < plan->children.count; i++)
    explain_node(program, plan->children.at[i], indent);
}

void nt_explain_plan(nt_program *program, const nt_plan *plan) {
  explain_node(program, plan, 0);
}

void nt_explain_program(FILE *out, const nt_program *program) {
  fprintf(out, "Schedule: %s\n", program->schedule);
  for (int i = 0; i < program->notes.count; i++)
    fprintf(out, "  %s\n", program->notes.at[i]);
}

void nt_warn_of_serial(FILE *out, const nt_program *program) {
  int last_line = 0;
  NT_EACH (nt_statement *const, statement, program->serial) {
    const nt_position at = (*statement)->position;
    if (at.line != last_line)
      fprintf(out,
              "%s:%d:%d: warning: this statement runs on one thread: each iteration of its loops needs one before it\n",
              at.file, at.line, at.column);
    last_line = at.line;
  }
}

// Finds the accesses that run through memory along a pass's lines, and sends those that only write through
// runtime/nestmark/openmp/output_stream.h.
#include "tiler/analysis/box.h"
#include "tiler/patterns/reduction/openmp.h"
#include "tiler/read/affine.h"

// Each has a buffer on the stack.
enum { MOST_STREAMS = 32 };

int nt_line_level(const nt_rows_writer *w, const nt_phase *pass) {
  const nt_grid *grid = nt_grid_of(w, pass);
  int level = 0;
  while (w->name[level] != grid->sides.at[grid->sides.count - 1].name)
    level++;
  return level;
}

static bool takes_next_element(nt_job *job, const nt_access *access, int level) {
  isl_multi_aff *step = isl_multi_aff_identity_on_domain_space(isl_set_get_space(access->statement->domain));
  step = isl_multi_aff_set_at(step, level, isl_aff_add_constant_si(isl_multi_aff_get_at(step, level), 1));
  isl_map *next = isl_map_preimage_domain_multi_aff(isl_map_copy(access->relation), step);
  isl_set *moves =
      nt_keep(job, isl_map_deltas(isl_map_apply_range(isl_map_reverse(isl_map_copy(access->relation)), next)));
  isl_set *one = isl_set_universe(isl_set_get_space(moves));
  const int rank = isl_set_dim(moves, isl_dim_set);
  for (int d = 0; d < rank; d++)
    one = isl_set_fix_si(one, isl_dim_set, d, d == rank - 1);
  return isl_set_is_subset(moves, nt_keep(job, one)) == isl_bool_true;
}

// Its count is 0 if the access makes none.
static nt_run run_of(const nt_rows_writer *w, const nt_phase *pass, const nt_access *access) {
  const nt_grid *grid = nt_grid_of(w, pass);
  const nt_statement *statement = access->statement;
  const nt_loops inner = nt_outer_loops(statement->depth) & ~(w->region->rows | pass->columns);
  if (!access->variable->extents.count || nt_shape_of(w, access->variable) || nt_register_of(w, access) ||
      grid->sides.at[grid->sides.count - 1].step != 1 || !takes_next_element(w->job, access, nt_line_level(w, pass)))
    return (nt_run){0};
  if (!inner)
    return (nt_run){access, -1, 0, 1};
  nt_run run = {access, .inner = statement->depth - 1};
  const nt_interval values = nt_interval_of(w->job, statement->domain, run.inner);
  const bool is_constant = inner == 1U << run.inner && nt_is_number(values.first, MOST_STREAMS, &run.first) &&
                           nt_is_number(values.count, MOST_STREAMS, &run.count);
  return is_constant ? run : (nt_run){0};
}

// Whether its statement has an instance at each place of a line, for each of the runs.
static bool has_no_gaps(const nt_rows_writer *w, const nt_phase *pass, const nt_run *run) {
  nt_job *job = w->job;
  const nt_loops levels = w->region->rows | pass->columns;
  isl_set *domain = run->access->statement->domain;
  if (nt_text_of_condition(job, nt_named_points(w, nt_project_on(job, domain, levels), levels),
                           nt_grid_of(w, pass)->known))
    return false;
  if (run->inner < 0)
    return true;
  isl_set *all = nt_clip(isl_set_eliminate(isl_set_copy(domain), isl_dim_set, run->inner, 1), run->inner,
                         nt_interval_of(job, domain, run->inner));
  return isl_set_is_subset(nt_keep(job, all), domain) == isl_bool_true;
}

// A scan carries the element before in a register.
static bool is_touched_once(const nt_rows_writer *w, const nt_phase *pass, const nt_access *write) {
  const nt_total *total = nt_total_of(pass, write);
  isl_set *written = nt_keep(w->job, isl_map_range(isl_map_copy(write->relation)));
  NT_EACH (nt_statement *const, statement, w->region->statements)
    NT_EACH (nt_access *const, other, (*statement)->accesses)
      if (*other != write && (*other)->variable == write->variable &&
          !(total && nt_accesses_hold(total->accesses, *other)) &&
          isl_set_is_disjoint(written, nt_keep(w->job, isl_map_range(isl_map_copy((*other)->relation)))) !=
              isl_bool_true)
        return false;
  return isl_map_is_injective(write->relation) == isl_bool_true;
}

nt_runs nt_output_runs(const nt_rows_writer *w, const nt_phase *pass) {
  nt_runs outputs = {0};
  int streams = 0;
  NT_EACH (nt_statement *const, statement, pass->statements) {
    const nt_run run = run_of(w, pass, (*statement)->write);
    if (run.count && streams + run.count <= MOST_STREAMS && run.access->is_certain &&
        is_touched_once(w, pass, run.access) && has_no_gaps(w, pass, &run)) {
      NT_PUSH(w->job, outputs, run);
      streams += run.count;
    }
  }
  return outputs;
}

static bool moves_with_all(const nt_access *access, nt_loops levels) {
  for (int level = 0; levels >> level; level++)
    if (levels >> level & 1 && nt_motion_of(access, level) == NT_STAYS)
      return false;
  return true;
}

static bool has_array(nt_runs runs, const nt_variable *array) {
  NT_EACH (const nt_run, run, runs)
    if (run->access->variable == array)
      return true;
  return false;
}

nt_runs nt_operand_runs(const nt_rows_writer *w, const nt_phase *pass) {
  const nt_runs outputs = nt_output_runs(w, pass);
  nt_runs operands = {0};
  NT_EACH (nt_statement *const, statement, pass->statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses) {
      if (has_array(outputs, (*access)->variable) || has_array(operands, (*access)->variable) ||
          !moves_with_all(*access, nt_outer_loops((*statement)->depth)))
        continue;
      const nt_run run = run_of(w, pass, *access);
      if (run.count)
        NT_PUSH(w->job, operands, run);
    }
  return operands;
}

int nt_bytes_of_point(const nt_rows_writer *w) {
  nt_runs all = {0};
  int bytes = 0;
  NT_EACH (const nt_phase, pass, w->region->phases)
    for (int kind = 0; pass->columns && kind < 2; kind++) {
      const nt_runs own = (kind ? nt_operand_runs : nt_output_runs)(w, pass);
      NT_EACH (const nt_run, run, own)
        if (!kind || !has_array(all, run->access->variable)) {
          bytes += run->count * run->access->variable->type->bytes;
          NT_PUSH(w->job, all, *run);
        }
    }
  return bytes;
}

nt_code *nt_each_run(nt_job *job, const nt_run *run, nt_code *code) {
  if (run->inner < 0)
    return code;
  nt_code *body = nt_code_block(job, false);
  nt_code_add(job, body, nt_code_constant(job, "const int64_t", "nm_inner", nt_format(job, "nm_run + %d", run->first)));
  nt_code_add(job, body, code);
  return nt_counted_loop(job, "nm_run", nt_format(job, "%d", run->count), "GCC unroll 32", body);
}

const char *nt_run_address(const nt_rows_writer *w, const nt_phase *pass, const nt_run *run) {
  nt_rows_writer named = *w;
  if (run->inner >= 0)
    named.name[run->inner] = "nm_inner";
  return nt_format(
      w->job, "&%s",
      nt_memory_text(&named, run->access, nt_outer_loops(run->access->statement->depth), nt_grid_of(w, pass)->known));
}

nt_code *nt_with_streams(nt_job *job, nt_runs outputs, nt_code *code) {
  nt_code *block = nt_code_block(job, outputs.count);
  for (int o = 0; o < outputs.count; o++) {
    NT_ADD_LINE(job, block, "nm_output_stream nm_streams%d[%d];", o, outputs.at[o].count);
    NT_ADD_LINE(job, block, "nm_open_streams(nm_streams%d, %d);", o, outputs.at[o].count);
  }
  nt_code_add(job, block, code);
  for (int o = 0; o < outputs.count; o++)
    NT_ADD_LINE(job, block, "nm_close_streams(nm_streams%d, %d);", o, outputs.at[o].count);
  return block;
}

nt_code *nt_stage_outputs(const nt_rows_writer *w, const nt_phase *pass, nt_runs outputs) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false), *places = nt_code_block(job, false);
  for (int o = 0; o < outputs.count; o++) {
    const nt_run *run = &outputs.at[o];
    const char *number = run->inner < 0 ? "0" : "nm_run";
    const nt_type *type = run->access->variable->type;
    NT_ADD_LINE(job, code, "%s *nm_staged%d[%d];", type->name, o, run->count);
    const char *place =
        nt_format(job, "nm_staged%d[%s] = nm_stream_run(&nm_streams%d[%s], %s, (nm_last - nm_first) * %d);", o, number,
                  o, number, nt_run_address(w, pass, run), type->bytes);
    nt_code_add(job, places, nt_each_run(job, run, nt_code_line(job, place)));
  }
  if (outputs.count)
    nt_code_add(job, code, nt_at_place(job, nt_grid_of(w, pass), "nm_first", places));
  return code;
}

static const char *staged_element(const nt_rows_writer *w, const nt_access *access, const nt_leaves *leaves) {
  const nt_runs *outputs = w->staged;
  for (int o = 0; o < outputs->count; o++) {
    const nt_run *run = &outputs->at[o];
    if (run->access != access)
      continue;
    const char *number = run->inner < 0 ? "0" : leaves->counter(leaves, run->inner);
    if (run->first)
      number = nt_format(w->job, "%s + %d", number, -run->first);
    return nt_format(w->job, "nm_staged%d[%s][nm_place - nm_first]", o, number);
  }
  return NULL;
}

nt_code *nt_staged_point(const nt_rows_writer *w, const nt_phase *pass, nt_runs outputs) {
  nt_rows_writer staging = *w;
  staging.stage = staged_element;
  staging.staged = &outputs;
  return nt_at_place(w->job, nt_grid_of(w, pass), "nm_place", nt_whole_point(&staging, pass));
}

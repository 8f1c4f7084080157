#include "tiler/schedule/schedules.h"

#include "tiler/emit/explain.h"
#include "tiler/schedule/check.h"
#include "tiler/schedule/classic.h"
#include "tiler/schedule/partition.h"
#include "tiler/targets/walk.h"

// Where the parts that are being written stand.
typedef struct nesting {
  int long_loops;      // peeled around them
  int most_long_loops; // around any statement of the function
  nt_texts *kinds;     // of the regions so far, each once
} nesting;

static int long_loops_of(const nt_statement *statement) {
  return __builtin_popcount(statement->long_loops);
}

// The function's time goes where the most long loops are.
static void warn_if_serial(nt_program *program, const nt_plan *plan, nesting at) {
  if (plan->parallel || (plan->kind == NT_PLAN_KERNEL && plan->axes.count))
    return;
  if (plan->statement && at.most_long_loops && at.long_loops + long_loops_of(plan->statement) == at.most_long_loops)
    NT_PUSH(program->job, program->serial, plan->statement);
  NT_EACH (nt_plan *const, child, plan->children)
    warn_if_serial(program, *child, at);
}

static void begin_region(nt_program *program, const nt_part *part, const char *kind, nesting at) {
  nt_job *job = program->job;
  const nt_statements statements = part->region.statements;
  if (!nt_is_one_of(kind, nt_join(job, *at.kinds, " ")))
    NT_PUSH(job, *at.kinds, kind);
  nt_program_note(program, "%s: %s, from line %d%s", kind, nt_statement_names(job, statements),
                  statements.at[0]->position.line,
                  !part->pattern && program->options.schedule == NT_TUNED ? ", as `tiled` has it" : "");
  program->indent++;
  const bool may_surprise = !part->pattern || (nt_deepest_statements(job, statements).at[0]->depth > 2 &&
                                               nt_is_one_of(kind, "map reduction"));
  for (int i = 0; may_surprise && i < part->objections.count; i++)
    nt_program_note(program, "%s", part->objections.at[i]);
}

static void write_classic(nt_program *program, const nt_part *part, nesting at) {
  const nt_scop *scop = program->scop;
  const nt_statements statements = part->region.statements;
  const bool on_gpu = program->options.target == NT_CUDA;
  nt_plan *plan = (on_gpu ? nt_plan_for_cuda : nt_plan_for_openmp)(scop, statements, &program->options);
  nt_plan_check(scop, statements, plan);
  if (nt_job_failed(program->job))
    return;
  nt_plan_settle_names(scop, plan, "");
  warn_if_serial(program, plan, at);
  begin_region(program, part, nt_classic_kind(scop, statements), at);
  nt_explain_plan(program, plan);
  nt_map_plan(program, plan);
  program->indent--;
}

static void write_parts(nt_program *program, nt_parts parts, nesting at);

static nt_code *around_loop(nt_job *job, const nt_peeled_loop *loop, nt_code *body) {
  if (!loop->descends)
    return nt_code_scan(job, loop->values, NULL, loop->counter, body);
  const char *negated = nt_format(job, "nm_minus_%s", loop->counter);
  nt_code *block = nt_code_block(job, false);
  nt_code_add(job, block, nt_code_constant(job, "const int64_t", loop->counter, nt_format(job, "-%s", negated)));
  nt_code_add(job, block, body);
  return nt_code_scan(job, nt_keep(job, isl_set_neg(isl_set_copy(loop->values))), NULL, negated, block);
}

// A piece of scratch memory whose length changes with the counter is as long as any iteration needs.
static void outlast_loop(nt_program *program, const nt_peeled_loop *loop) {
  nt_job *job = program->job;
  NT_EACH (nt_scratch, piece, program->scratch) {
    if (!nt_text_mentions(piece->length, loop->counter))
      continue;
    nt_code *body = nt_code_block(job, false);
    NT_ADD_LINE(job, body, "int64_t nm_most = 0;");
    nt_code_add(
        job, body,
        around_loop(job, loop, nt_code_line(job, nt_format(job, "nm_most = nm_max(nm_most, %s);", piece->length))));
    NT_ADD_LINE(job, body, "return nm_most;");
    piece->length = nt_program_define_query(program, "int64_t", "longest", body);
  }
}

static void write_loop(nt_program *program, const nt_part *part, nesting at) {
  nt_job *job = program->job;
  const nt_scop *outer = program->scop;
  const nt_statement *first = part->region.statements.at[0];
  nt_code *before = program->body, *body = nt_code_block(job, false);
  nt_program_note(program, "for %s, on line %d, in order:", nt_counter_name(first, 0), first->loop[0]->position.line);
  at.long_loops += (int)(first->long_loops & 1);
  program->scop = part->loop.body;
  program->body = body;
  program->indent++;
  write_parts(program, part->body, at);
  program->indent--;
  program->scop = outer;
  program->body = before;
  nt_code_add(job, before, around_loop(job, &part->loop, body));
  outlast_loop(program, &part->loop);
}

static void write_parts(nt_program *program, nt_parts parts, nesting at) {
  for (int p = 0; p < parts.count && !nt_job_failed(program->job); p++) {
    const nt_part *part = &parts.at[p];
    if (part->loop.body) {
      write_loop(program, part, at);
    } else if (part->pattern) {
      begin_region(program, part, part->region.kind, at);
      part->pattern->write(program, &part->region);
      program->indent--;
    } else {
      write_classic(program, part, at);
    }
  }
}

// Returns the kinds of its regions.
static nt_texts write_statements(nt_program *program, nt_statements statements) {
  nt_texts kinds = {0};
  nesting top = {.kinds = &kinds};
  NT_EACH (nt_statement *const, statement, statements)
    nt_raise(&top.most_long_loops, long_loops_of(*statement));
  const nt_parts parts = nt_partition(program->scop, statements, &program->options);
  if (!nt_job_failed(program->job))
    nt_partition_check(program->scop, statements, parts);
  write_parts(program, parts, top);
  return kinds;
}

nt_code *nt_classic_code(nt_program *program, nt_statements statements, nt_schedule_choice schedule) {
  nt_program apart = *program;
  apart.options.schedule = schedule;
  apart.body = nt_code_block(program->job, true);
  apart.notes = (nt_texts){0};
  apart.serial = (nt_statements){0};
  write_statements(&apart, nt_statements_of_both(program->scop, statements, statements));
  program->headers = apart.headers;
  program->definitions = apart.definitions;
  program->scratch = apart.scratch;
  return apart.body;
}

void nt_write_program(nt_program *program) {
  nt_job *job = program->job;
  const nt_schedule_choice schedule = program->options.schedule;
  job->math = schedule != NT_TUNED                 ? NT_LIBRARY_MATH
              : program->options.target == NT_CUDA ? NT_GPU_MATH
                                                   : NT_VECTOR_MATH;
  const nt_texts kinds = write_statements(program, program->scop->statements);
  job->math = NT_LIBRARY_MATH;
  program->schedule = schedule == NT_TUNED   ? nt_format(job, "tuned (%s)", nt_join(job, kinds, ", "))
                      : schedule == NT_TILED ? "tiled"
                                             : "plain";
  nt_program_settle(program);
}

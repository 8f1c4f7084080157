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
                  !part->pattern && program->options.schedule == NT_TUNED ? ", with no pattern" : "");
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

// Of the buffers, for one iteration of all the strip-mined loops.
static const char *iteration_bytes(nt_job *job, const nt_peeled_loop *loop) {
  nt_texts bytes = {0};
  NT_EACH (nt_variable *const, buffer, loop->buffers) {
    nt_variable one = **buffer;
    one.extents.at += loop->strips.count;
    one.extents.count -= loop->strips.count;
    NT_PUSH(job, bytes, nt_text_times(job, nt_text_of_length(job, &one), nt_format(job, "%d", one.type->bytes)));
  }
  return bytes.count ? nt_join(job, bytes, " + ") : "0";
}

// A loop is cut only where the loops around it take one iteration at a time.
static nt_code *around_strips(const nt_program *program, const nt_peeled_loop *loop, nt_code *body) {
  nt_job *job = program->job;
  const char *bytes = nt_text_operand(job, iteration_bytes(job, loop));
  for (int level = loop->strips.count - 1; level >= 0; level--) {
    const nt_strip *strip = &loop->strips.at[level];
    const char *count = nt_text_of_value(job, strip->whole.count, NULL),
               *end = nt_text_of_value(job, nt_interval_end(job, strip->whole), NULL);
    const char *step = nt_format(job, "nm_strip%d", level);
    nt_code *inside = nt_code_block(job, false), *whole = nt_code_block(job, true);
    nt_code_add(job, inside,
                nt_code_constant(job, "const int64_t", strip->count,
                                 nt_format(job, "nm_min(%s, %s - %s)", step, nt_text_operand(job, end), strip->first)));
    nt_code_add(job, inside, body);
    NT_ADD_LINE(job, whole, "const int64_t %s = nm_strip_length(%s, %s, nm_strip_bytes(nm_env, %s));", step, count,
                bytes, nt_text_of_parameter_bytes(program->scop));
    const char *head = nt_format(job, "int64_t %s = %s; %s < %s; %s += %s", strip->first,
                                 nt_text_of_value(job, strip->whole.first, NULL), strip->first,
                                 nt_text_operand(job, end), strip->first, step);
    nt_code_add(job, whole, nt_code_for(job, (nt_code){.text = head}, inside));
    isl_set *runs = nt_keep(job, isl_pw_aff_domain(isl_pw_aff_copy(strip->whole.count)));
    body = level ? whole : nt_code_if(job, nt_text_of_condition(job, runs, NULL), whole, NULL);
    bytes = nt_text_times(job, bytes, count);
  }
  return body;
}

static nt_code *around_loop(const nt_program *program, const nt_peeled_loop *loop, nt_code *body) {
  nt_job *job = program->job;
  if (loop->strips.count)
    return around_strips(program, loop, body);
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
    bool varies = loop->counter && nt_text_mentions(piece->length, loop->counter);
    NT_EACH (const nt_strip, strip, loop->strips)
      varies |= nt_text_mentions(piece->length, strip->first) || nt_text_mentions(piece->length, strip->count);
    if (!varies)
      continue;
    nt_code *body = nt_code_block(job, false);
    NT_ADD_LINE(job, body, "int64_t nm_most = 0;");
    nt_code_add(
        job, body,
        around_loop(program, loop, nt_code_line(job, nt_format(job, "nm_most = nm_max(nm_most, %s);", piece->length))));
    NT_ADD_LINE(job, body, "return nm_most;");
    piece->length = nt_program_define_query(program, "int64_t", "longest", body);
  }
}

static void write_loop(nt_program *program, const nt_part *part, nesting at) {
  nt_job *job = program->job;
  const nt_scop *outer = program->scop;
  const nt_statement *first = part->region.statements.at[0];
  nt_code *before = program->body, *body = nt_code_block(job, false);
  nt_texts counters = {0};
  for (int level = 0; level == 0 || level < part->loop.strips.count; level++)
    NT_PUSH(job, counters, nt_counter_name(first, part->loop.level + level));
  nt_program_note(program, "for %s, on line %d, %s:", nt_join(job, counters, ", "),
                  first->loop[part->loop.level]->position.line,
                  part->loop.strips.count ? "a strip at a time" : "in order");
  at.long_loops += part->loop.strips.count ? 0 : (int)(first->long_loops >> part->loop.level & 1);
  NT_EACH (nt_variable *const, buffer, part->loop.buffers)
    NT_PUSH(job, program->scratch,
            (nt_scratch){(*buffer)->name, (*buffer)->type->name, nt_text_of_length(job, *buffer)});
  program->scop = part->loop.body;
  program->body = body;
  program->indent++;
  write_parts(program, part->body, at);
  program->indent--;
  program->scop = outer;
  program->body = before;
  nt_code_add(job, before, around_loop(program, &part->loop, body));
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

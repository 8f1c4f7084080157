// The parts of a contraction that are loops or kernels of their own, and no calls of the runtime.
#include "tiler/patterns/contraction/writer.h"

nt_code *nt_product_loop(const nt_product_writer *w, int level, nt_code *body) {
  isl_pw_aff *end = isl_pw_aff_add(isl_pw_aff_copy(w->c->first[level]), isl_pw_aff_copy(w->c->trips[level]));
  const nt_code header = {.type = "int64_t",
                          .name = nt_product_counter(w, level),
                          .first = nt_product_value(w, w->c->first[level]),
                          .limit = nt_text_operand(w->job, nt_product_value(w, nt_keep(w->job, end))),
                          .step = 1};
  return nt_code_for(w->job, header, body);
}

// `text` plus or minus the first value of a loop's counter.
static const char *shifted(const nt_product_writer *w, const char *text, char sign, int level) {
  const char *first = nt_product_value(w, w->c->first[level]);
  return strcmp(first, "0") == 0 ? text : nt_format(w->job, "%s %c %s", text, sign, nt_text_operand(w->job, first));
}

static nt_code *fill_on_cpu(const nt_product_writer *w, const char *name, nt_levels levels, const char *value) {
  nt_job *job = w->job;
  const char *offset = "0";
  for (int i = 0; i < levels.count; i++) {
    const char *trip = shifted(w, nt_product_counter(w, levels.at[i]), '-', levels.at[i]);
    const char *trips = nt_text_operand(job, nt_product_trips(w, (nt_levels){levels.at + i, 1}));
    offset = i ? nt_format(job, "%s * %s + %s", nt_text_operand(job, offset), trips, trip) : trip;
  }
  nt_code *code = nt_code_line(job, nt_format(job, "%s[%s] = %s;", name, offset, value));
  for (int i = levels.count - 1; i >= 0; i--)
    code = nt_product_loop(w, levels.at[i], code);
  code->pragma = nt_format(job, "omp parallel for collapse(%d) num_threads(nm_threads_for(nm_env, %s))",
                           levels.count - 1, nt_product_trips(w, levels));
  return code;
}

// A launch that runs `work` in a thread for each trip of some loops. `output` is the scratch memory that it writes as
// nm_operand; NULL: it writes the contraction's result.
static nt_code *launch_for_each(const nt_product_writer *w, nt_levels levels, nt_code *work, const char *output) {
  nt_job *job = w->job;
  const char *rest = "nm_at";
  nt_code *element = nt_code_block(job, true), *body = nt_code_block(job, false);
  for (int i = levels.count - 1; i >= 0; i--) {
    const char *trips = nt_text_operand(job, nt_product_trips(w, (nt_levels){levels.at + i, 1}));
    const char *trip = i ? nt_format(job, "%s %% %s", rest, trips) : rest;
    nt_code_add(job, element,
                nt_code_constant(job, "const int64_t", nt_product_counter(w, levels.at[i]),
                                 shifted(w, trip, '+', levels.at[i])));
    rest = nt_format(job, "%s / %s", rest, trips);
  }
  nt_code_add(job, element, work);
  nt_code_add(job, body, nt_code_constant(job, "const int64_t", "nm_at", "nm_element_number()"));
  nt_code_add(job, body, nt_code_if(job, "nm_at < nm_count", element, NULL));
  nt_code_prune(body);

  nt_texts parameters = {0}, arguments = {0};
  NT_PUSH(job, parameters, "int64_t nm_count");
  NT_PUSH(job, arguments, nt_product_trips(w, levels));
  if (output) {
    NT_PUSH(job, parameters, nt_format(job, "%s *__restrict__ nm_operand", w->element));
    NT_PUSH(job, arguments, output);
  }
  for (int i = 0; output && i < w->c->outer.count; i++) {
    const char *counter = nt_product_counter(w, w->c->outer.at[i]);
    if (nt_code_mentions(body, counter)) {
      NT_PUSH(job, parameters, nt_format(job, "int64_t %s", counter));
      NT_PUSH(job, arguments, counter);
    }
  }
  const nt_statements writers = {(nt_statement **)&w->c->statement, !output};
  nt_program_pass(w->program, body, writers, NT_WRITTEN, &parameters, &arguments);
  const char *kernel = nt_program_define(w->program, "static __global__ void", output ? "operand" : "sums",
                                         nt_format(job, "(%s)", nt_join(job, parameters, ", ")), body);
  return nt_code_line(
      job, nt_format(job, "NM_TRY(nm_launch_for_each(nm_env, %s, %s));", kernel, nt_join(job, arguments, ", ")));
}

nt_code *nt_product_fill(const nt_product_writer *w, const char *name, nt_levels levels, const char *value) {
  if (!w->on_gpu)
    return fill_on_cpu(w, name, levels, value);
  return launch_for_each(w, levels, nt_code_line(w->job, nt_format(w->job, "nm_operand[nm_at] = %s;", value)), name);
}

static const char *access_or_sum(const nt_leaves *leaves, const nt_access *access) {
  return access->variable == access->statement->write->variable ? "nm_sum" : nt_product_access(leaves, access);
}

nt_code *nt_product_by_threads(const nt_product_writer *w) {
  nt_job *job = w->job;
  const nt_contraction *c = w->c;
  nt_leaves leaves = nt_product_leaves(w);
  const char *result = nt_product_access(&leaves, c->statement->write), *start = result;
  if (c->start)
    start = c->overwrites
                ? "0"
                : nt_format(job, "%s * %s",
                            nt_text_operand(job, nt_product_scalar(w, c->beta.negative, c->beta.scalars)), result);

  leaves.access = access_or_sum;
  nt_code *sum = nt_code_line(job, nt_format(job, "nm_sum = %s;", nt_text_of_expr(job, c->statement->value, &leaves)));
  sum = nt_code_if(job, nt_product_condition(w, c->statement->domain), sum, NULL);
  for (int i = c->levels[NT_DEPTH].count - 1; i >= 0; i--)
    sum = nt_product_loop(w, c->levels[NT_DEPTH].at[i], sum);
  nt_code *work = nt_code_block(job, false);
  NT_ADD_LINE(job, work, "%s nm_sum = %s;", c->statement->write->variable->type->name, start);
  nt_code_add(job, work, sum);
  NT_ADD_LINE(job, work, "%s = nm_sum;", result);
  const nt_loops own = nt_loops_of_access(c->statement->write);
  work = nt_code_if(job, nt_product_condition(w, c->start ? c->started : nt_contraction_shadow(c, own)), work, NULL);
  return launch_for_each(w, nt_levels_in_order_of(job, c->statement->write, own), work, NULL);
}

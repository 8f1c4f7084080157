// The parts of a contraction that are loops or kernels of their own, and no calls of the runtime.
#include "tiler/patterns/contraction/writer.h"

static const char *iterations(const nt_product_writer *w, int level) {
  return nt_text_operand(w->job, nt_product_trips(w, (nt_levels){&level, 1}));
}

// `text` plus or minus the first value of a loop's counter.
static const char *shifted(const nt_product_writer *w, const char *text, char sign, int level) {
  const char *first = nt_product_first(w, level);
  return strcmp(first, "0") == 0 ? text : nt_format(w->job, "%s %c %s", text, sign, nt_text_operand(w->job, first));
}

nt_code *nt_product_loop(const nt_product_writer *w, int level, nt_code *body) {
  const nt_code header = {.type = "int64_t",
                          .name = nt_product_counter(w, level),
                          .first = nt_product_first(w, level),
                          .limit = shifted(w, iterations(w, level), '+', level),
                          .step = 1};
  return nt_code_for(w->job, header, body);
}

// The one that belongs to the current iteration of for_each_element.
static const char *element_of(const nt_product_writer *w, nt_copy copy) {
  nt_job *job = w->job;
  const char *offset = "nm_at";
  for (int i = 0; i < copy.levels.count && !w->on_gpu; i++) {
    const int level = copy.levels.at[i];
    const char *own = shifted(w, nt_product_counter(w, level), '-', level);
    offset = i ? nt_format(job, "%s * %s + %s", nt_text_operand(job, offset), iterations(w, level), own) : own;
  }
  return nt_format(job, "%s[%s]", copy.name, offset);
}

static nt_code *parallel_loops(const nt_product_writer *w, nt_levels levels, nt_code *code) {
  for (int i = levels.count - 1; i >= 0; i--)
    code = nt_product_loop(w, levels.at[i], code);
  code->pragma = nt_format(w->job, "omp parallel for collapse(%d) num_threads(nm_threads_for(nm_env, %s))",
                           levels.count - 1, nt_product_trips(w, levels));
  return code;
}

// A launch that runs `work` in a thread for each iteration of some loops. It writes the contraction's result, or else
// the `copy`, which may be NULL.
static nt_code *launch_for_each(const nt_product_writer *w, nt_levels levels, nt_code *work, const char *copy,
                                bool writes_result) {
  nt_job *job = w->job;
  const char *rest = "nm_at";
  nt_code *element = nt_code_block(job, true), *body = nt_code_block(job, false);
  for (int i = levels.count - 1; i >= 0; i--) {
    const char *trips = iterations(w, levels.at[i]);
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
  if (copy) {
    NT_PUSH(job, parameters, nt_format(job, "%s%s *__restrict__ %s", writes_result ? "const " : "", w->element, copy));
    NT_PUSH(job, arguments, copy);
  }
  if (nt_code_mentions(body, "nm_current")) {
    NT_PUSH(job, parameters, "nm_chunk nm_current");
    NT_PUSH(job, arguments, "nm_current");
  }
  for (int i = 0; copy && i < w->c->outer.count; i++) {
    const char *counter = nt_product_counter(w, w->c->outer.at[i]);
    if (nt_code_mentions(body, counter)) {
      NT_PUSH(job, parameters, nt_format(job, "int64_t %s", counter));
      NT_PUSH(job, arguments, counter);
    }
  }
  const nt_statements writers = {(nt_statement **)&w->c->statement, writes_result};
  nt_program_pass(w->program, body, writers, NT_WRITTEN, &parameters, &arguments);
  const char *kernel = nt_program_define(w->program, "static __global__ void", writes_result ? "sums" : "operand",
                                         nt_format(job, "(%s)", nt_join(job, parameters, ", ")), body);
  return nt_code_line(
      job, nt_format(job, "NM_TRY(nm_launch_for_each(nm_env, %s, %s));", kernel, nt_join(job, arguments, ", ")));
}

static nt_code *for_each_element(const nt_product_writer *w, nt_copy copy, nt_code *work, bool writes_result) {
  return w->on_gpu ? launch_for_each(w, copy.levels, work, copy.name, writes_result)
                   : parallel_loops(w, copy.levels, work);
}

nt_code *nt_product_fill(const nt_product_writer *w, nt_copy copy, const char *value) {
  return for_each_element(w, copy, nt_code_line(w->job, nt_format(w->job, "%s = %s;", element_of(w, copy), value)),
                          false);
}

// An element of the result before the first term is added.
static const char *started_value(const nt_product_writer *w, const char *element) {
  const nt_contraction *c = w->c;
  if (!c->start || c->overwrites)
    return c->start ? "0" : element;
  const char *beta = nt_product_scalar(w, c->beta.negative, c->beta.scalars);
  return nt_format(w->job, "%s * %s", nt_text_operand(w->job, beta), element);
}

static nt_code *if_in_result(const nt_product_writer *w, nt_code *work) {
  const nt_contraction *c = w->c;
  isl_set *elements = c->start ? c->started : nt_contraction_shadow(c, nt_loops_of_access(c->statement->write));
  return nt_code_if(w->job, nt_product_condition(w, elements), work, NULL);
}

nt_code *nt_product_add_copy(const nt_product_writer *w, nt_copy sums) {
  nt_job *job = w->job;
  const nt_access *write = w->c->statement->write;
  const nt_leaves leaves = nt_product_leaves(w);
  const char *result = nt_product_access(&leaves, write);
  const char *old =
      w->c->start ? nt_format(job, "(nm_current.first[NM_DEPTH] ? %s : %s)", result, started_value(w, result)) : result;
  const char *line =
      nt_format(job, "%s = (%s)(%s + %s);", result, write->variable->type->name, old, element_of(w, sums));
  return for_each_element(w, sums, if_in_result(w, nt_code_line(job, line)), true);
}

static const char *access_or_sum(const nt_leaves *leaves, const nt_access *access) {
  return access->variable == access->statement->write->variable ? "nm_sum" : nt_product_access(leaves, access);
}

nt_code *nt_product_by_threads(const nt_product_writer *w) {
  nt_job *job = w->job;
  const nt_contraction *c = w->c;
  nt_leaves leaves = nt_product_leaves(w);
  const char *result = nt_product_access(&leaves, c->statement->write);
  leaves.access = access_or_sum;
  nt_code *sum = nt_code_line(job, nt_format(job, "nm_sum = %s;", nt_text_of_expr(job, c->statement->value, &leaves)));
  sum = nt_code_if(job, nt_product_condition(w, c->statement->domain), sum, NULL);
  for (int i = c->levels[NT_DEPTH].count - 1; i >= 0; i--)
    sum = nt_product_loop(w, c->levels[NT_DEPTH].at[i], sum);
  nt_code *work = nt_code_block(job, false);
  NT_ADD_LINE(job, work, "%s nm_sum = %s;", c->statement->write->variable->type->name, started_value(w, result));
  nt_code_add(job, work, sum);
  NT_ADD_LINE(job, work, "%s = nm_sum;", result);
  const nt_levels own = nt_levels_in_order_of(job, c->statement->write, nt_loops_of_access(c->statement->write));
  return launch_for_each(w, own, if_in_result(w, work), NULL, true);
}

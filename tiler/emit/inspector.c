#include "tiler/emit/inspector.h"

#include "tiler/analysis/dependences.h"
#include "tiler/emit/serial.h"
#include "tiler/read/uses.h"

typedef struct inspector {
  nt_job *job;
  const nt_function *function;
  nt_variables arrays;
  nt_inspection how;
  nt_variables unknown; // they depend on what the loops write
  nt_variables needed;  // the locals that it computes
} inspector;

nt_variables nt_gathered_pointers(const nt_scop *scop) {
  nt_variables arrays = {0};
  NT_EACH (nt_variable *const, array, scop->function.variables)
    if ((*array)->role == NT_ARRAY && (*array)->is_pointer && (*array)->is_gathered)
      NT_PUSH(scop->job, arrays, *array);
  return arrays;
}

static void add_once(nt_job *job, nt_variables *variables, nt_variable *variable) {
  if (!nt_variables_hold(*variables, variable))
    NT_PUSH(job, *variables, variable);
}

// The first variable in it that is, or NULL.
static const nt_variable *unknown_in(const inspector *in, const nt_expr *expr) {
  const nt_variable *found = expr && nt_variables_hold(in->unknown, expr->variable) ? expr->variable : NULL;
  for (int i = 0; expr && i < expr->operands.count && !found; i++)
    found = unknown_in(in, expr->operands.at[i]);
  return found;
}

// Both arms of an unknown `if` are inspected, which is right for a variable that only one assignment sets.
static void find_unknown(inspector *in, const nt_syntax *syntax, bool may_be_skipped) {
  nt_variable *target = syntax->target ? syntax->target->variable : NULL;
  const bool has_unknown_control = unknown_in(in, syntax->condition) || unknown_in(in, syntax->next);
  if (target && (target->role == NT_ARRAY || has_unknown_control || unknown_in(in, syntax->value) ||
                 (target->declared.count && !target->is_const) || (may_be_skipped && target->assignments > 1)))
    add_once(in->job, &in->unknown, target);
  NT_EACH (nt_syntax *const, child, syntax->children)
    find_unknown(in, *child,
                 may_be_skipped || has_unknown_control || (syntax->kind == NT_FOR && unknown_in(in, syntax->target)));
}

static void need_variables(inspector *in, const nt_expr *expr) {
  nt_variable *variable = expr->variable;
  if (variable && (variable->role == NT_TEMPORARY || variable->role == NT_INVARIANT) && !variable->is_counter)
    add_once(in->job, &in->needed, variable);
  NT_EACH (nt_expr *const, operand, expr->operands)
    need_variables(in, *operand);
}

static void need(inspector *in, const nt_expr *expr) {
  if (!expr)
    return;
  const nt_variable *unknown = unknown_in(in, expr);
  if (unknown)
    nt_fail(in->job, expr->position,
            "this depends on '%s', which the loops change, and decides how far a pointer reaches: declare that array "
            "with its length, as in double x[n]",
            unknown->source_name);
  need_variables(in, expr);
}

static nt_code *branch_on(inspector *in, const nt_expr *condition, nt_code *then, nt_code *otherwise) {
  nt_code *both = nt_code_block(in->job, false);
  nt_code_add(in->job, both, then);
  nt_code_add(in->job, both, otherwise);
  if (nt_code_is_empty(both) || unknown_in(in, condition))
    return both;
  need(in, condition);
  return nt_code_if(in->job, nt_text_of_expr(in->job, condition, NULL), then, otherwise);
}

static nt_code *record(inspector *in, const nt_expr *expr) {
  nt_job *job = in->job;
  nt_code *block = nt_code_block(job, false);
  if (!expr)
    return block;
  nt_expr *const *operand = expr->operands.at;
  for (int i = 0; i < (nt_expr_is_lazy(expr) ? 1 : expr->operands.count); i++)
    nt_code_add(job, block, record(in, operand[i]));
  if (nt_expr_is_lazy(expr)) {
    const bool is_or = expr->kind == NT_BINARY && expr->text[0] == '|';
    nt_code *then = record(in, is_or ? NULL : operand[1]);
    nt_code *otherwise = record(in, is_or ? operand[1] : expr->kind == NT_CHOICE ? operand[2] : NULL);
    nt_code_add(job, block, branch_on(in, operand[0], then, otherwise));
  }
  for (int a = 0; a < in->arrays.count; a++) {
    if (expr->variable != in->arrays.at[a])
      continue;
    NT_EACH (nt_expr *const, subscript, expr->operands)
      need(in, *subscript);
    const char *offset = nt_text_of_reference(job, expr, NULL);
    NT_ADD_LINE(job, block, "nm_least%d = nm_min(nm_least%d, %s);", a, a, offset);
    NT_ADD_LINE(job, block, "nm_most%d = nm_max(nm_most%d, %s);", a, a, offset);
  }
  return block;
}

// Whether each iteration computes its own subscripts from nothing but its counter.
static bool iterations_stand_alone(const inspector *in, const nt_syntax *loop) {
  NT_EACH (nt_variable *const, local, in->needed)
    if (nt_syntax_assigns(loop, *local) &&
        ((*local)->declared.count
             ? (*local)->declared_depth == 0
             : nt_reads_old_value(loop->children.at[0], *local) || nt_is_read_after(in->function->body, loop, *local) ||
                   nt_expr_mentions(loop->condition, *local)))
      return false;
  return true;
}

static nt_code *share_loop(const inspector *in, const nt_syntax *loop, const nt_expr *iterations, nt_code *body) {
  nt_job *job = in->job;
  long step = 1;
  nt_loop_has_step(loop, &step);
  nt_code *iteration = nt_code_block(job, false);
  NT_ADD_LINE(job, iteration, "const %s %s = %s + nm_iteration * %ld;", loop->target->type->name,
              loop->target->variable->name, nt_text_operand(job, nt_text_of_expr(job, loop->value, NULL)), step);
  NT_EACH (nt_variable *const, local, in->needed)
    if (nt_syntax_assigns(loop, *local))
      nt_code_add(job, iteration, nt_code_local(job, *local, false));
  nt_code_add(job, iteration, body);
  const char *count = nt_text_of_expr(job, iterations, NULL), *pragma = "omp parallel for schedule(static)";
  for (int a = 0; a < in->arrays.count; a++)
    pragma = nt_format(job, "%s reduction(min : nm_least%d) reduction(max : nm_most%d)", pragma, a, a);
  if (in->how == NT_ON_OPENMP_THREADS)
    return nt_code_for(
        job,
        (nt_code){.type = "int64_t", .name = "nm_iteration", .first = "0", .limit = count, .step = 1, .pragma = pragma},
        iteration);
  const char *head = nt_format(
      job, "int64_t nm_iteration = nm_thread_index(); nm_iteration < %s; nm_iteration += nm_thread_count()", count);
  return nt_code_for(job, (nt_code){.text = head}, iteration);
}

static nt_code *slice(inspector *in, const nt_syntax *syntax, bool may_share);

static nt_code *slice_loop(inspector *in, const nt_syntax *loop, bool may_share) {
  nt_job *job = in->job;
  nt_code *body = record(in, loop->condition);
  nt_code_add(job, body, slice(in, loop->children.at[0], false));
  nt_code *block = record(in, loop->value);
  if (nt_code_is_empty(body))
    return block;
  need(in, loop->value);
  need(in, loop->condition);
  need(in, loop->next);
  const nt_expr *iterations = nt_loop_iterations(job, loop);
  const bool is_free = iterations && iterations_stand_alone(in, loop);
  if (iterations)
    nt_code_add(job, block, record(in, iterations)); // the bound is read even where there is no iteration
  if (is_free && !nt_code_mentions(body, loop->target->variable->name)) {
    const char *runs = nt_format(job, "%s > 0", nt_text_of_expr(job, iterations, NULL));
    nt_code_add(job, block, nt_code_if(job, runs, may_share ? slice(in, loop->children.at[0], true) : body, NULL));
  } else {
    nt_code_add(job, block,
                is_free && may_share ? share_loop(in, loop, iterations, body) : nt_code_source_loop(job, loop, body));
  }
  return block;
}

static nt_code *slice(inspector *in, const nt_syntax *syntax, bool may_share) {
  nt_job *job = in->job;
  if (syntax->kind == NT_FOR)
    return slice_loop(in, syntax, may_share);
  nt_code *block = record(in, syntax->kind == NT_IF ? syntax->condition : syntax->value);
  nt_code_add(job, block, record(in, syntax->target));
  if (syntax->kind == NT_ASSIGNMENT && nt_variables_hold(in->needed, syntax->target->variable)) {
    need(in, syntax->value);
    need(in, syntax->target);
    nt_code_add(job, block, nt_code_source_assignment(job, syntax));
  }
  if (syntax->kind == NT_IF) {
    nt_code *then = slice(in, syntax->children.at[0], may_share);
    nt_code *otherwise = syntax->children.count > 1 ? slice(in, syntax->children.at[1], may_share) : record(in, NULL);
    nt_code_add(job, block, branch_on(in, syntax->condition, then, otherwise));
  }
  for (int i = 0; syntax->kind == NT_BLOCK && i < syntax->children.count; i++)
    nt_code_add(job, block, slice(in, syntax->children.at[i], may_share));
  return block;
}

nt_code *nt_code_inspector(const nt_scop *scop, nt_variables arrays, nt_inspection how) {
  nt_job *job = scop->job;
  inspector in = {job, &scop->function, arrays, .how = how};
  for (int known = -1; known < in.unknown.count;) {
    known = in.unknown.count;
    find_unknown(&in, scop->function.body, false);
  }
  nt_code *loops = NULL;
  for (int known = -1; known < in.needed.count;) {
    known = in.needed.count;
    loops = slice(&in, scop->function.body, how != NT_ON_ONE_THREAD);
  }
  nt_code *body = nt_code_derived_sizes(scop);
  for (int a = 0; a < arrays.count; a++)
    NT_ADD_LINE(job, body, "int64_t nm_least%d = NM_NO_INDEX, nm_most%d = -NM_NO_INDEX;", a, a);
  NT_EACH (nt_variable *const, local, in.needed)
    nt_code_add(job, body, nt_code_local(job, *local, false));
  nt_code_add(job, body, loops);
  for (int a = 0; a < arrays.count; a++)
    if (how == NT_ON_CUDA_THREADS)
      NT_ADD_LINE(job, body, "nm_widen(&nm_spans[%d], nm_least%d, nm_most%d + 1);", a, a, a);
    else
      NT_ADD_LINE(job, body, "nm_spans[%d] = nm_elements(nm_least%d, nm_most%d + 1);", a, a, a);
  return body;
}

#include "tiler/emit/index_arrays.h"

#include "tiler/read/uses.h"

// An integer that is an element of an array, or a counter, plus a constant.
typedef struct origin {
  const nt_variable *variable;
  long offset;
} origin;

typedef struct finder {
  nt_job *job;
  nt_index_arrays found;
  const nt_function *function;
  NT_LIST(const nt_syntax *) assignments; // so far
  bool *holds_entries;                    // by parameter number: a loop on data runs through it
} finder;

static int number_of(const nt_function *function, const nt_variable *variable) {
  for (int i = 0; i < function->parameter_count; i++)
    if (function->variables.at[i] == variable && variable->role == NT_ARRAY)
      return i;
  return -1;
}

static origin origin_of(const finder *f, const nt_expr *expr, int assignments) {
  long offset;
  nt_expr *const *operand = expr->operands.at;
  if (expr->type->floating)
    return (origin){0};
  if (expr->kind == NT_CAST && expr->type->bytes >= 4)
    return origin_of(f, operand[0], assignments);
  if (expr->kind == NT_BINARY && nt_is_one_of(expr->text, "+ -") && nt_expr_is_constant(operand[1], &offset)) {
    const origin left = origin_of(f, operand[0], assignments);
    return (origin){left.variable, left.offset + (expr->text[0] == '-' ? -offset : offset)};
  }
  const nt_variable *variable = expr->variable;
  if (!variable || variable->role == NT_ARRAY || variable->is_counter)
    return (origin){variable, 0};
  for (int i = assignments - 1; i >= 0 && !variable->declared.count; i--)
    if (f->assignments.at[i]->target->variable == variable && nt_each_block_sets_its_own(f->function, variable))
      return origin_of(f, f->assignments.at[i]->value, i);
  return (origin){0};
}

static const nt_counted_loop *loop_of(const nt_index_arrays *found, const nt_variable *counter) {
  NT_EACH (const nt_counted_loop, counted, found->loops)
    if (counted->loop->target->variable == counter)
      return counted;
  return NULL;
}

// Marks every array that the value comes from. `seen` has an entry for each assignment.
static void need_ranges(finder *f, const nt_expr *expr, bool *seen) {
  const nt_counted_loop *counted = loop_of(&f->found, expr->variable);
  const int array = counted ? counted->array : expr->variable ? number_of(f->function, expr->variable) : -1;
  if (array >= 0) {
    f->found.ranges[array].is_needed = true;
    return;
  }
  NT_EACH (nt_expr *const, operand, expr->operands)
    need_ranges(f, *operand, seen);
  for (int i = 0; expr->variable && i < f->assignments.count; i++)
    if (f->assignments.at[i]->target->variable == expr->variable && !seen[i]) {
      seen[i] = true;
      need_ranges(f, f->assignments.at[i]->value, seen);
    }
}

static void narrow(finder *f, int array, long low, const char *extent, long beyond) {
  nt_index_range *range = &f->found.ranges[array];
  const nt_type *type = f->function->variables.at[array]->type;
  const char *high = beyond ? nt_format(f->job, "%s + %ld", nt_text_operand(f->job, extent), beyond) : extent;
  if (!range->high && type->bytes < 8)
    range->high = nt_format(f->job, "%ld", 1L << (8 * type->bytes - 1));
  range->low = range->low ? nt_format(f->job, "nm_max(%s, %ld)", range->low, low) : nt_format(f->job, "%ld", low);
  range->high = range->high ? nt_format(f->job, "nm_min(%s, %s)", range->high, high) : high;
}

static const char *allocated_length(const nt_index_arrays *found, int array) {
  const char *length = "1";
  for (int d = 0; d < found->scop->function.variables.at[array]->extents.count; d++)
    length = nt_text_times(found->scop->job, length, nt_text_of_allocated(found, array, d));
  return length;
}

static void visit_subscript(finder *f, const nt_expr *reference, int d) {
  const nt_variable *indexed = reference->variable;
  const int number = number_of(f->function, indexed);
  const char *extent = number < 0         ? nt_text_of_extent(f->job, indexed, d)
                       : indexed->is_flat ? allocated_length(&f->found, number)
                                          : nt_text_of_allocated(&f->found, number, d);
  const origin from = origin_of(f, reference->operands.at[d], f->assignments.count);
  const nt_counted_loop *counted = loop_of(&f->found, from.variable);
  const int array = from.variable ? number_of(f->function, from.variable) : -1;
  if (counted && number >= 0)
    f->holds_entries[number] = true;
  if (array >= 0)
    narrow(f, array, -from.offset, extent, -from.offset);
  else if (counted && (f->found.ranges[counted->array].ascends || counted->first + from.offset >= 0))
    narrow(f, counted->array,
           (f->found.ranges[counted->array].ascends ? -from.offset : counted->first) - counted->offset, extent,
           1 - from.offset - counted->offset);
  else
    need_ranges(f, reference->operands.at[d], nt_allocate(f->job, f->assignments.count));
}

static void visit_expr(finder *f, const nt_expr *expr) {
  for (int i = 0; expr && i < expr->operands.count; i++) {
    visit_expr(f, expr->operands.at[i]);
    if (expr->variable)
      visit_subscript(f, expr, i);
  }
}

static bool is_on_data(const nt_scop *scop, const nt_syntax *loop) {
  NT_EACH (const nt_nested_value, value, scop->nested_values)
    NT_EACH (const nt_syntax *const, around, value->loops)
      if ((*around)->target->variable == loop->target->variable)
        return true;
  return false;
}

static void count_loop(finder *f, const nt_syntax *loop) {
  const nt_expr *condition = loop->condition;
  long step = 0;
  const bool is_plain = nt_loop_has_step(loop, &step) && step == 1 && condition->kind == NT_BINARY &&
                        nt_is_one_of(condition->text, "< <= !=") &&
                        nt_exprs_alike(condition->operands.at[0], loop->target);
  const origin start = origin_of(f, loop->value, f->assignments.count);
  const origin end = is_plain ? origin_of(f, condition->operands.at[1], f->assignments.count) : (origin){0};
  nt_counted_loop counted = {loop, end.variable ? number_of(f->function, end.variable) : -1,
                             .offset = end.offset + (is_plain && strcmp(condition->text, "<=") == 0)};
  const bool ascends = start.variable == end.variable && start.offset == counted.offset;
  if (counted.array < 0 || !(ascends || nt_expr_is_constant(loop->value, &counted.first))) {
    nt_fail(f->job, loop->position,
            "a benchmark cannot count this loop's iterations: let it run from start[i] to start[i + 1], or from a "
            "constant to count[i]");
    return;
  }
  f->found.ranges[counted.array].ascends |= ascends;
  NT_PUSH(f->job, f->found.loops, counted);
}

static void visit(finder *f, const nt_syntax *syntax) {
  if (syntax->kind == NT_FOR && is_on_data(f->found.scop, syntax))
    count_loop(f, syntax);
  visit_expr(f, syntax->target);
  visit_expr(f, syntax->value);
  visit_expr(f, syntax->condition);
  if (syntax->kind == NT_ASSIGNMENT)
    NT_PUSH(f->job, f->assignments, syntax);
  NT_EACH (nt_syntax *const, child, syntax->children)
    visit(f, *child);
}

// The values in the comment are only an example.
static void ask_for_hints(const finder *f) {
  nt_job *job = f->job;
  const char *size = "1000";
  for (int i = f->function->parameter_count - 1; i >= 0; i--)
    size = f->function->variables.at[i]->role == NT_SIZE ? f->function->variables.at[i]->source_name : size;
  nt_texts items = {0};
  for (int i = 0; i < f->function->parameter_count; i++) {
    nt_variable *array = f->function->variables.at[i];
    const nt_input *input = &f->found.hints->inputs[i];
    if (array->is_pointer && array->is_gathered && !input->length &&
        isl_set_is_empty(nt_touched_elements(f->found.scop, array, false)) == isl_bool_true)
      NT_PUSH(job, items, nt_format(job, "%s[%s%s]", array->source_name, f->holds_entries[i] ? "16 * " : "", size));
    if (f->found.ranges[i].is_needed && !input->has_range)
      NT_PUSH(job, items, nt_format(job, "%s 0..%s", array->source_name, size));
  }
  if (items.count)
    nt_fail(job, job->subject,
            "a benchmark needs the lengths of arrays, and the ranges of indices, that the loops do not tell. Add a "
            "comment such as this, with your own values: // nestmark: %s",
            nt_join(job, items, "; "));
}

nt_index_arrays nt_find_index_arrays(const nt_scop *written, const nt_hints *hints) {
  const nt_function *function = &written->function;
  finder f = {written->job,
              {written, hints, .ranges = nt_allocate(written->job, function->parameter_count * sizeof(nt_index_range))},
              .function = function,
              .holds_entries = nt_allocate(written->job, function->parameter_count)};
  visit(&f, function->body);
  ask_for_hints(&f);
  for (int i = 0; i < function->parameter_count; i++)
    if (hints->inputs[i].has_range) {
      f.found.ranges[i].low = hints->inputs[i].low_text;
      f.found.ranges[i].high = hints->inputs[i].high_text;
    }
  return f.found;
}

const char *nt_text_of_allocated(const nt_index_arrays *found, int parameter, int dimension) {
  nt_job *job = found->scop->job;
  const nt_variable *array = found->scop->function.variables.at[parameter];
  const char *extent = nt_text_of_extent(job, array, dimension), *given = found->hints->inputs[parameter].length;
  if (!given || dimension)
    return extent;
  // It counts elements, where the source does.
  for (int d = 1; array->is_flat && d < array->extents.count; d++)
    given = nt_format(job, "nm_ceil_div(%s, nm_max(%s, 1))", given, nt_text_of_extent(job, array, d));
  return strcmp(extent, "0") == 0 ? given : nt_format(job, "nm_max(%s, %s)", extent, given);
}

const char *nt_text_of_mean_iterations(const nt_index_arrays *found, const nt_syntax *loop) {
  nt_job *job = found->scop->job;
  const nt_counted_loop *counted = loop_of(found, loop->target->variable);
  const nt_index_range *range = &found->ranges[counted->array];
  const nt_input *input = &found->hints->inputs[counted->array];
  const char *low = range->low ? nt_text_operand(job, range->low) : nt_format(job, "(%.17g)", input->low);
  const char *high = range->high ? nt_text_operand(job, range->high) : nt_format(job, "(%.17g)", input->high);
  if (range->ascends)
    return nt_format(job, "(double)(%s - 1 - %s) / (double)nm_max(%s - 1, 1)", high, low,
                     nt_text_operand(job, allocated_length(found, counted->array)));
  return nt_format(job, "fmax(0, 0.5 * (double)(%s + %s - 1) + %ld)", low, high, counted->offset - counted->first);
}

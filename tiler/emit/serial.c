#include "tiler/emit/serial.h"

#include "tiler/read/uses.h"

static const char *text_of(nt_job *job, const nt_expr *expr) {
  return nt_text_of_expr(job, expr, NULL);
}

nt_code *nt_code_source_loop(nt_job *job, const nt_syntax *loop, nt_code *body) {
  const nt_variable *counter = loop->target->variable;
  const char *head =
      nt_format(job, "%s %s = %s; %s; %s = %s", counter->type->name, counter->name, text_of(job, loop->value),
                text_of(job, loop->condition), counter->name, text_of(job, loop->next));
  return nt_code_for(job, (nt_code){.text = head}, body);
}

nt_code *nt_code_source_assignment(nt_job *job, const nt_syntax *assignment) {
  return nt_code_line(job,
                      nt_format(job, "%s = %s;", text_of(job, assignment->target), text_of(job, assignment->value)));
}

// CUDA needs a constant, where there is one.
static const char *length_on_stack(nt_job *job, const nt_variable *array) {
  nt_texts factors = {0};
  long extent;
  NT_EACH (nt_expr *const, dimension, array->declared)
    if (nt_expr_is_constant(*dimension, &extent))
      NT_PUSH(job, factors, nt_format(job, "%ld", extent));
  return factors.count == array->declared.count
             ? nt_join(job, factors, " * ")
             : nt_format(job, "nm_max(%s, 1)", nt_text_of_declared_length(job, array));
}

nt_code *nt_code_local(nt_job *job, const nt_variable *local, bool in_scratch) {
  const char *type = local->type->name, *name = local->name;
  if (!local->declared.count)
    return nt_code_line(job, nt_format(job, "%s %s __attribute__((unused)) = 0;", type, name));
  const char *length = in_scratch ? nt_text_of_declared_length(job, local) : length_on_stack(job, local);
  if (in_scratch)
    return nt_code_line(job, nt_format(job, "%s *const %s = (%s *)nm_scratch_take(&nm_cursor, %s, sizeof(%s));", type,
                                       name, type, length, type));
  return nt_code_line(job, nt_format(job, "%s %s[%s] __attribute__((unused));", type, name, length));
}

static nt_code *code_of(nt_job *job, const nt_syntax *syntax) {
  if (syntax->kind == NT_ASSIGNMENT)
    return nt_code_source_assignment(job, syntax);
  if (syntax->kind == NT_FOR)
    return nt_code_source_loop(job, syntax, code_of(job, syntax->children.at[0]));
  if (syntax->kind == NT_IF)
    return nt_code_if(job, text_of(job, syntax->condition), code_of(job, syntax->children.at[0]),
                      syntax->children.count > 1 ? code_of(job, syntax->children.at[1]) : NULL);
  nt_code *block = nt_code_block(job, false);
  NT_EACH (nt_syntax *const, child, syntax->children)
    nt_code_add(job, block, code_of(job, *child));
  return block;
}

// Not the counters, nor what only the scop's statements have.
static nt_variables locals_of(const nt_scop *scop) {
  nt_variables locals = {0};
  for (int i = scop->function.parameter_count; i < scop->function.variables.count; i++) {
    nt_variable *local = scop->function.variables.at[i];
    if (!local->is_counter && nt_syntax_mentions(scop->function.body, local))
      NT_PUSH(scop->job, locals, local);
  }
  return locals;
}

nt_code *nt_code_source(const nt_scop *scop, bool in_scratch) {
  nt_job *job = scop->job;
  nt_code *body = nt_code_derived_sizes(scop);
  const nt_variables locals = locals_of(scop);
  NT_EACH (nt_variable *const, local, locals)
    nt_code_add(job, body, nt_code_local(job, *local, in_scratch));
  nt_code_add(job, body, code_of(job, scop->function.body));
  return body;
}

const char *nt_text_of_source_scratch(const nt_scop *scop) {
  nt_job *job = scop->job;
  nt_texts pieces = {0};
  const nt_variables locals = locals_of(scop);
  NT_EACH (nt_variable *const, local, locals)
    if ((*local)->declared.count)
      NT_PUSH(job, pieces,
              nt_format(job, "nm_scratch_piece(%s, sizeof(%s))", nt_text_of_declared_length(job, *local),
                        (*local)->type->name));
  return pieces.count ? nt_join(job, pieces, " + ") : "0";
}

// Runs the code backwards, up to the first loop that leaves its counter in the variable. That is mostly at once.
static nt_code *backwards(nt_job *job, const nt_syntax *syntax, const nt_variable *variable, const char *result) {
  nt_code *block = nt_code_block(job, syntax->kind == NT_FOR);
  if (!nt_syntax_assigns(syntax, variable))
    return block;
  if (syntax->kind == NT_IF)
    return nt_code_if(job, text_of(job, syntax->condition), backwards(job, syntax->children.at[0], variable, result),
                      syntax->children.count > 1 ? backwards(job, syntax->children.at[1], variable, result) : NULL);
  for (int i = syntax->children.count - 1; syntax->kind == NT_BLOCK && i >= 0; i--)
    nt_code_add(job, block, backwards(job, syntax->children.at[i], variable, result));
  long step;
  if (syntax->kind != NT_FOR || !nt_loop_has_step(syntax, &step))
    return block;
  const char *name = syntax->target->variable->name, *type = syntax->target->type->name;
  const char *start = text_of(job, syntax->value);
  NT_ADD_LINE(job, block, "%s %s = %s;", type, name, start);
  NT_ADD_LINE(job, block, "while (%s)\n  %s += %ld;", text_of(job, syntax->condition), name, step);
  if (syntax->left_in == variable) {
    NT_ADD_LINE(job, block, "*%s = %s;", result, name);
    NT_ADD_LINE(job, block, "return;");
    return block;
  }
  nt_code *body = nt_code_block(job, false);
  NT_ADD_LINE(job, body, "%s -= %ld;", name, step);
  nt_code_add(job, body, backwards(job, syntax->children.at[0], variable, result));
  nt_code_add(job, block,
              nt_code_for(job, (nt_code){.text = nt_format(job, "; %s != (%s)(%s);", name, type, start)}, body));
  return block;
}

nt_code *nt_code_last_value(const nt_scop *scop, const nt_variable *counter, const char *result) {
  nt_code *body = nt_code_derived_sizes(scop);
  nt_code_add(scop->job, body, backwards(scop->job, scop->function.body, counter, result));
  return body;
}

// The source may compute it only where that is safe.
static const char *derived_text(nt_job *job, const nt_derivation *derivation) {
  const char *left = nt_text_operand(job, nt_text_of_value(job, derivation->left, NULL));
  const char *right = nt_text_operand(job, nt_text_of_value(job, derivation->right, NULL));
  const char *symbol = derivation->symbol;
  if (nt_is_one_of(symbol, "/ %"))
    return nt_format(job, "%s ? %s %s %s : 0", right, left, symbol, right);
  if (nt_is_one_of(symbol, "<< >>"))
    return nt_format(job, "(int64_t)%s %s (%s & 63)", left, symbol, right);
  return nt_format(job, "(int64_t)((uint64_t)%s %s %s)", left, symbol, right);
}

nt_code *nt_code_derived_sizes(const nt_scop *scop) {
  nt_job *job = scop->job;
  nt_code *block = nt_code_block(job, false);
  NT_EACH (nt_variable *const, size, scop->invariants)
    if ((*size)->derivation)
      nt_code_add(job, block,
                  nt_code_constant(job, "const int64_t", (*size)->name, derived_text(job, (*size)->derivation)));
  return block;
}

const char *nt_plain_parameters(const nt_scop *scop, bool declared) {
  nt_texts texts = {0};
  for (int i = 0; i < scop->function.parameter_count; i++) {
    const nt_variable *parameter = scop->function.variables.at[i];
    const bool is_array = parameter->role == NT_ARRAY;
    const char *type =
        nt_format(scop->job, "%s%s %s", is_array && !nt_syntax_assigns(scop->function.body, parameter) ? "const " : "",
                  parameter->role == NT_SIZE ? "int64_t" : parameter->type->name, is_array ? "*" : "");
    NT_PUSH(scop->job, texts, nt_format(scop->job, ", %s%s", declared ? type : "", parameter->name));
  }
  return nt_join(scop->job, texts, "");
}

const char *nt_body_text(const nt_scop *scop, nt_code *body) {
  const char *text = nt_code_text(scop->job, body);
  for (int i = scop->function.parameter_count - 1; i >= 0; i--)
    if (!nt_code_mentions(body, scop->function.variables.at[i]->name))
      text = nt_format(scop->job, "  (void)%s;\n%s", scop->function.variables.at[i]->name, text);
  return text;
}

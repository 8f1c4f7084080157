// Makes a function of a scop: the one that holds it, or a new one whose parameters are the variables that it uses.
#include "tiler/read/indices.h"
#include "tiler/read/parser.h"
#include "tiler/read/uses.h"

enum { MAX_FUNCTION_TOKENS = 1 << 16 };

static nt_parser *begin(const nt_file *file, const nt_marked *scop, bool is_whole) {
  nt_job *job = file->cursor.job;
  const int first = is_whole ? scop->function->token + 1 : scop->begin, end = is_whole ? scop->function_end : scop->end;
  job->subject = file->text.tokens.at[scop->pragma].position;
  nt_parser *p = NT_NEW(job, nt_parser, file->cursor, job, file, scop,
                        .function = {.name = scop->function->name, .is_whole = is_whole},
                        .prologue = nt_syntax_create(job, NT_BLOCK, job->subject));
  p->at.in_function = true;
  if (end - first > MAX_FUNCTION_TOKENS)
    nt_fail(job, job->subject, "the function passes the limit of %d tokens", MAX_FUNCTION_TOKENS);
  return p;
}

static void prepend(nt_job *job, nt_syntax *block, nt_syntax *statement) {
  NT_PUSH(job, block->children, statement);
  memmove(block->children.at + 1, block->children.at, (block->children.count - 1) * sizeof(nt_syntax *));
  block->children.at[0] = statement;
}

// Returns the element of a new array parameter.
static nt_expr *add_output(nt_parser *p, const char *name, const nt_type *type, nt_position position) {
  nt_variable *array = nt_add_local(p, name, type, position);
  array->role = NT_ARRAY;
  array->origin.is_scalar = true;
  NT_PUSH(p->job, array->dimensions, nt_expr_integer(p->job, 1, position));
  nt_expr element = {.kind = NT_VARIABLE, .type = type, .position = position, .variable = array};
  NT_PUSH(p->job, element.operands, nt_expr_integer(p->job, 0, position));
  return nt_expr_create(p->job, element);
}

static bool lives_on(const nt_parser *p, const nt_symbol *symbol) {
  const bool lives = p->function.is_whole ? symbol->is_global
                                          : nt_lives_on(p->file, p->scop, symbol) ||
                                                (p->scop->in_loop && symbol->binding->variable &&
                                                 nt_reads_old_value(p->function.body, symbol->binding->variable));
  if (lives && symbol->is_register)
    nt_fail(p->job, p->at.tokens.at[symbol->token].position,
            "'%s' is used after the scop, which needs its address: leave out 'register'", symbol->name);
  return lives;
}

// Whether only plain assignments within loops set it.
static bool is_set_anew(const nt_syntax *syntax, const nt_variable *scalar, bool in_loop) {
  bool is = syntax->left_in != scalar && (in_loop || !syntax->target || syntax->target->variable != scalar);
  NT_EACH (nt_syntax *const, child, syntax->children)
    is = is && is_set_anew(*child, scalar, in_loop || syntax->kind == NT_FOR);
  return is;
}

// A parameter is never assigned: the code gets a copy, which goes back through an array if it lives on.
static void settle_scalar(nt_parser *p, const nt_symbol *symbol) {
  nt_job *job = p->job;
  nt_syntax *body = p->function.body;
  nt_variable *parameter = symbol->binding->variable;
  if (!nt_syntax_assigns(body, parameter)) {
    parameter->origin.is_exposed = p->function.is_whole ? symbol->is_global : nt_is_exposed(p->file, p->scop, symbol);
    return;
  }
  const bool lives = lives_on(p, symbol);
  if (lives && !nt_is_exposed(p->file, p->scop, symbol) && nt_only_counts(body, parameter)) {
    NT_PUSH(job, p->function.counters, parameter);
    return;
  }
  nt_expr *output = lives ? add_output(p, symbol->name, parameter->type, job->subject) : NULL;
  if (output) {
    output->variable->origin = parameter->origin;
    output->variable->origin.is_scalar = true;
  }
  // The last iteration's value of a temporary is found as that of an array which each iteration fills anew.
  if (output && is_set_anew(body, parameter, false) && !nt_reads_old_value(body, parameter)) {
    nt_syntax_replace(body, parameter, output);
    return;
  }
  nt_expr *copy = nt_expr_of(job, nt_add_local(p, symbol->name, parameter->type, parameter->position), job->subject);
  nt_syntax_replace(body, parameter, copy);
  if (output)
    NT_PUSH(job, body->children, nt_syntax_assignment(job, output, copy));
  if (nt_reads_old_value(body, copy->variable))
    prepend(job, body, nt_syntax_assignment(job, copy, nt_expr_of(job, parameter, job->subject)));
}

static const nt_rotated *rotated_of(const nt_parser *p, const nt_symbol *pointer) {
  for (int i = 0; p->rotation && i < p->rotation->pointers.count; i++)
    if (p->rotation->pointers.at[i].pointer == pointer)
      return &p->rotation->pointers.at[i];
  return NULL;
}

static void settle_pointer(nt_parser *p, nt_symbol *pointer, const nt_pointing *first) {
  if (pointer->binding->is_local || !(lives_on(p, pointer) || (p->scop->in_loop && first->last_read)))
    return;
  const nt_rotated *rotated = p->function.is_whole ? NULL : rotated_of(p, pointer);
  bool is_known = rotated && nt_is_fixed(p->function.body, p->rotation->outer_phase);
  nt_swapped swapped = {pointer->binding->spelling, .phase = is_known ? p->rotation->outer_phase : NULL};
  for (int phase = 0; is_known && phase < p->rotation->phases; phase++) {
    const nt_operand to = rotated->in_phase[phase]->to;
    long offset = 1;
    is_known = to.object && !to.object->binding->is_local && to.subscripts.count == 1 &&
               nt_expr_is_constant(to.subscripts.at[0], &offset) && offset == 0;
    if (is_known)
      NT_PUSH(p->job, swapped.arrays, nt_variable_of(p, to.object));
  }
  if (is_known)
    NT_PUSH(p->job, p->function.swapped, swapped);
  else if (!p->function.is_whole || pointer->is_global)
    nt_fail(p->job, p->job->subject, "the scop moves '%s', which may be used after it: move a local copy instead",
            pointer->name);
}

static void settle_pointers(nt_parser *p) {
  nt_symbols seen = {0};
  NT_EACH (const nt_move, move, p->moves) {
    bool is_new = !move->pointer->binding->is_local;
    NT_EACH (nt_symbol *const, other, seen)
      is_new &= *other != move->pointer;
    if (!is_new)
      continue;
    NT_PUSH(p->job, seen, move->pointer);
    settle_pointer(p, move->pointer, move->before);
  }
}

static void name_variables(nt_job *job, nt_variables variables, const char *prefix) {
  for (int i = 0; i < variables.count; i++) {
    nt_variable *variable = variables.at[i];
    variable->name = variable->legal_name = nt_legal_name(job, variable->source_name, prefix);
    for (int other = 0, n = 2; other < i; other++)
      if (strcmp(variables.at[other]->name, variable->name) == 0) {
        variable->name = nt_format(job, "%s_%d", variable->legal_name, n++);
        other = -1;
      }
  }
}

// Keeps the variables that the code still uses, the parameters first.
static void list_variables(nt_parser *p, const char *prefix) {
  nt_function *function = &p->function;
  nt_number_uses(function->body);
  NT_EACH (const nt_swapped, swapped, function->swapped) {
    nt_note_reads(swapped->phase, 1);
    NT_EACH (nt_variable *const, array, swapped->arrays)
      nt_note_reads(nt_expr_of(p->job, *array, p->job->subject), 1);
  }
  const nt_variables all = function->variables;
  function->variables = (nt_variables){0};
  for (int locals = 0; locals < 2; locals++) {
    function->parameter_count = function->variables.count;
    for (int i = 0; i < all.count; i++) {
      nt_variable *variable = all.at[i];
      const bool is_used = i < function->declared_count || variable->first_read || variable->assignments;
      variable->declared = variable->dimensions;
      if (is_used && (variable->role == NT_TEMPORARY) == locals)
        NT_PUSH(p->job, function->variables, variable);
    }
  }
  if (function->variables.count > NT_MAX_VARIABLES)
    nt_fail(p->job, function->variables.at[NT_MAX_VARIABLES]->position, "the function passes the limit of %d variables",
            NT_MAX_VARIABLES);
  else
    name_variables(p->job, function->variables, prefix);
}

static nt_function finish(nt_parser *p, const char *prefix) {
  nt_syntax *body = p->function.body;
  for (int i = p->prologue->children.count - 1; i >= 0; i--)
    prepend(p->job, body, p->prologue->children.at[i]);
  if (p->job->failed)
    return p->function;
  settle_pointers(p);
  NT_EACH (nt_symbol *const, symbol, p->outside)
    if ((*symbol)->binding->variable->role == NT_SCALAR)
      settle_scalar(p, *symbol);
  nt_settle_counters(p->job, &p->function);
  nt_merge_index_steps(p->job, body);
  list_variables(p, prefix);
  return p->function;
}

nt_function nt_parse_function(const nt_file *file, const nt_marked *scop, const char *prefix) {
  nt_parser *p = begin(file, scop, true);
  const nt_c_type *type = scop->function->type;
  const nt_position position = file->text.tokens.at[scop->function->token].position;
  NT_EACH (nt_symbol *const, parameter, *type->members) {
    if (!*(*parameter)->name || ((*parameter)->type->kind == NT_C_STRUCT && !p->job->failed))
      nt_fail(p->job, file->text.tokens.at[(*parameter)->token].position,
              *(*parameter)->name ? "a struct cannot be passed by value: pass its members"
                                  : "this parameter needs a name");
    nt_variable_of(p, *parameter);
    p->at.scope = *parameter;
  }
  p->function.declared_count = type->members->count;
  if (p->function.variables.count != type->members->count)
    nt_fail(p->job, position, "the dimensions of its parameters may use only constants and other parameters");
  if (!type->of->number && type->of->kind != NT_C_VOID)
    nt_fail(p->job, position, "'%s' must return a number or nothing", scop->function->name);
  p->frame.may_return = true;
  if (type->of->number)
    p->frame.result = nt_expr_of(p->job, nt_add_local(p, "returned", type->of->number, position), position);
  p->at.next = scop->function->initialiser;
  p->function.body = nt_parse_statement(p);
  nt_remove_jumps(p, p->function.body);
  if (type->of->number) {
    nt_expr *output = add_output(p, "result", type->of->number, position);
    p->function.result = output->variable;
    NT_PUSH(p->job, p->function.body->children, nt_syntax_assignment(p->job, output, p->frame.result));
  }
  return finish(p, prefix);
}

nt_function nt_parse_scop(const nt_file *file, const nt_marked *scop, const char *prefix) {
  nt_parser *p = begin(file, scop, false);
  p->at.next = scop->begin;
  p->at.scope = scop->scope;
  p->function.body = p->block = nt_syntax_create(p->job, NT_BLOCK, p->job->subject);
  while (!p->job->failed && p->at.next < scop->end) {
    if (nt_token_is(nt_peek(&p->at, 0), "}"))
      break;
    nt_parse_into_block(p);
  }
  if (p->at.next != scop->end)
    nt_fail(p->job, file->text.tokens.at[scop->end].position,
            "this must stand in the same block as its '#pragma scop'");
  for (const nt_symbol *local = p->at.scope; !p->job->failed && local != scop->scope; local = local->outer)
    if (nt_is_named_after(file, scop, local))
      nt_fail(p->job, file->text.tokens.at[local->token].position,
              "'%s' is used after the scop: declare it before the scop's first loop", local->name);
  return finish(p, prefix);
}

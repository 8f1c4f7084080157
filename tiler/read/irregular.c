// Builds the irregular statements of irregular.h.
#include "tiler/read/irregular.h"

#include "tiler/read/site.h"
#include "tiler/read/uses.h"

typedef struct builder {
  nt_source_site at;
  nt_statement *statement;
  bool is_certain;          // neither a loop nor an `if` on data is around
  nt_data_loops data_loops; // around
} builder;

bool nt_is_irregular(const nt_statement *statement) {
  bool is = statement->value->kind == NT_NESTED;
  NT_EACH (nt_access *const, access, statement->accesses)
    is |= (*access)->is_irregular;
  return is;
}

bool nt_any_irregular(nt_statements statements) {
  NT_EACH (nt_statement *const, statement, statements)
    if (nt_is_irregular(*statement))
      return true;
  return false;
}

static bool has_constant_extents(const nt_variable *variable) {
  long length;
  NT_EACH (nt_expr *const, dimension, variable->dimensions)
    if (!*dimension || !nt_expr_is_constant(*dimension, &length))
      return false;
  return true;
}

// Whether no value of it enters or leaves the code.
static bool is_private(const nt_source_site *at, const nt_syntax *syntax, const nt_variable *variable) {
  const nt_syntax *body = at->scop->function.body;
  if (variable->role != NT_TEMPORARY || !nt_syntax_assigns(syntax, variable))
    return false;
  if (variable->dimensions.count)
    return variable->declared_depth >= at->depth + (syntax->kind == NT_FOR) && has_constant_extents(variable);
  return variable->is_counter || (!nt_reads_old_value(syntax, variable) && !nt_is_read_after(body, syntax, variable));
}

static bool comes_from_data(const nt_syntax *code, const nt_expr *expr, bool follows) {
  bool comes = expr->variable && expr->operands.count;
  NT_EACH (nt_expr *const, operand, expr->operands)
    comes = comes || comes_from_data(code, *operand, follows);
  NT_EACH (nt_syntax *const, child, code->children)
    comes = comes || (follows && (*child)->kind == NT_ASSIGNMENT && (*child)->target->variable == expr->variable &&
                      comes_from_data(code, (*child)->value, false));
  return comes;
}

static bool has_data_loop(const nt_syntax *syntax) {
  NT_EACH (nt_syntax *const, child, syntax->children)
    if ((*child)->kind == NT_FOR
            ? comes_from_data(syntax, (*child)->value, true) || comes_from_data(syntax, (*child)->condition, true)
            : has_data_loop(*child))
      return true;
  return false;
}

static bool writes_only_its_own(const nt_source_site *inside, const nt_syntax *loop, const nt_syntax *syntax) {
  NT_EACH (nt_syntax *const, child, syntax->children)
    if (!writes_only_its_own(inside, loop, *child))
      return false;
  return syntax->kind != NT_ASSIGNMENT || nt_expr_mentions(syntax->target, loop->target->variable) ||
         is_private(inside, loop->children.at[0], syntax->target->variable);
}

// Its sums then stay in registers. But a total over the iterations is better left to a statement of its own.
bool nt_is_irregular_body(const nt_source_site *inside, const nt_syntax *loop) {
  return has_data_loop(loop->children.at[0]) && writes_only_its_own(inside, loop, loop->children.at[0]);
}

static nt_expr nested(const char *kind, nt_position position) {
  return (nt_expr){.kind = NT_NESTED, .type = nt_type_named("int"), .position = position, .text = kind};
}

static nt_evaluation evaluation_at(const builder *b) {
  return (nt_evaluation){&b->at, b->statement, b->at.domain, b->at.domain, b->is_certain};
}

static nt_expr *add_value(const builder *b, const nt_expr *parsed) {
  nt_expr *value = nt_resolve(&b->at, parsed);
  nt_add_reads(evaluation_at(b), value);
  NT_PUSH(b->at.scop->job, b->at.scop->nested_values, (nt_nested_value){b->at.domain, b->data_loops, value});
  return value;
}

static nt_expr *convert(builder b, const nt_syntax *syntax);

// What the statement may leave unwritten keeps its value, as if it had been read and written back.
static nt_expr *convert_assignment(builder b, const nt_syntax *assignment) {
  nt_job *job = b.at.scop->job;
  nt_variable *variable = assignment->target->variable;
  if ((variable->role == NT_TEMPORARY && !variable->first_read) ||
      nt_define_index(&b.at, assignment, nt_resolve(&b.at, assignment->value)))
    return nt_expr_create(job, nested("{", assignment->position));
  nt_expr code = nested("=", assignment->position), *value = add_value(&b, assignment->value);
  variable->definition = NULL;
  nt_expr *target = nt_resolve(&b.at, assignment->target);
  NT_EACH (nt_expr *const, subscript, target->operands)
    nt_add_reads(evaluation_at(&b), *subscript);
  if (target->kind == NT_ACCESS) {
    if (!b.is_certain)
      nt_add_access(evaluation_at(&b), target, nt_duplicate(job, target->access, sizeof(nt_access)));
    nt_add_access(evaluation_at(&b), target, target->access);
    target->access->is_write = true;
  }
  NT_PUSH(job, code.operands, target);
  NT_PUSH(job, code.operands, value);
  return nt_expr_create(job, code);
}

static nt_expr *convert_loop(builder b, const nt_syntax *loop) {
  nt_job *job = b.at.scop->job;
  nt_expr code = nested("for", loop->position), *start = add_value(&b, loop->value);
  const builder outside = b;
  const bool is_affine = !nt_enter_loop(&b.at, loop);
  NT_PUSH(job, code.operands, nt_resolve(&b.at, loop->target));
  NT_PUSH(job, code.operands, start);
  NT_PUSH(job, code.operands, is_affine ? nt_resolve(&b.at, loop->condition) : add_value(&b, loop->condition));
  if (!is_affine) {
    nt_make_sizes(start);
    nt_make_sizes(code.operands.at[2]);
    b.is_certain = false;
    b.data_loops = (nt_data_loops){0};
    for (int i = 0; i <= outside.data_loops.count; i++)
      NT_PUSH(job, b.data_loops, i < outside.data_loops.count ? outside.data_loops.at[i] : loop);
  }
  NT_PUSH(job, code.operands, is_affine ? nt_resolve(&b.at, loop->next) : add_value(&b, loop->next));
  NT_PUSH(job, code.operands, convert(b, loop->children.at[0]));
  return nt_expr_create(job, code);
}

static nt_expr *convert(builder b, const nt_syntax *syntax) {
  nt_job *job = b.at.scop->job;
  if (nt_job_failed(job))
    return nt_expr_integer(job, 0, syntax->position);
  if (syntax->kind == NT_ASSIGNMENT)
    return convert_assignment(b, syntax);
  if (syntax->kind == NT_FOR)
    return convert_loop(b, syntax);
  nt_expr code = nested(syntax->kind == NT_IF ? "if" : "{", syntax->position);
  if (syntax->kind == NT_IF)
    NT_PUSH(job, code.operands, add_value(&b, syntax->condition));
  for (int i = 0; i < syntax->children.count; i++) {
    builder inside = b;
    if (syntax->kind == NT_IF) {
      inside.at.domain = nt_where_possible(b.at.scop, b.at.domain, code.operands.at[0], i == 0);
      inside.is_certain = false;
    }
    NT_PUSH(job, code.operands, convert(inside, syntax->children.at[i]));
  }
  return nt_expr_create(job, code);
}

static const nt_syntax *under_guards(nt_job *job, const nt_syntax *syntax, const nt_guard *guard) {
  for (; guard; guard = guard->outer) {
    nt_syntax *code = nt_duplicate(job, syntax, sizeof *syntax);
    nt_syntax *branch =
        nt_syntax_if(job, guard->condition, guard->is_else ? nt_syntax_create(job, NT_BLOCK, code->position) : code);
    if (guard->is_else)
      NT_PUSH(job, branch->children, code);
    syntax = branch;
  }
  return syntax;
}

// The reads come first.
static void sort_accesses(nt_job *job, nt_statement *statement) {
  const nt_accesses mixed = statement->accesses;
  statement->accesses = (nt_accesses){0};
  for (int writes = 0; writes < 2; writes++)
    NT_EACH (nt_access *const, access, mixed)
      if ((*access)->is_write == writes) {
        NT_PUSH(job, statement->accesses, *access);
        statement->write = writes ? *access : NULL;
      }
}

nt_statement *nt_add_irregular(const nt_source_site *at, const nt_syntax *syntax) {
  nt_scop *scop = at->scop;
  nt_job *job = scop->job;
  builder b = {*at, nt_begin_statement(at, syntax->position, at->domain), .is_certain = true};
  if (!b.statement)
    return NULL;
  nt_expr code = nested("{", syntax->position);
  NT_EACH (nt_variable *const, variable, scop->function.variables) {
    if (!is_private(at, syntax, *variable))
      continue;
    nt_find_extents(scop, *variable);
    nt_expr declaration = nested("local", syntax->position);
    declaration.variable = nt_duplicate(job, *variable, sizeof **variable);
    declaration.variable->is_inner = true;
    declaration.variable->definition = NULL;
    declaration.variable->name = nt_format(job, "nm_local_%s", (*variable)->name);
    NT_PUSH(job, b.at.inner, (nt_inner){*variable, declaration.variable});
    if (!(*variable)->is_counter)
      NT_PUSH(job, code.operands, nt_expr_create(job, declaration));
  }
  const int references = at->references->count;
  NT_PUSH(job, code.operands, convert(b, under_guards(job, syntax, at->guard)));
  b.statement->value = nt_expr_create(job, code);
  sort_accesses(job, b.statement);
  if (!b.statement->write)
    at->references->count = references;
  return b.statement->write ? b.statement : NULL;
}

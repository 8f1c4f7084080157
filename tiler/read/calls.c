// Calls of math.h, and of the user's own functions, which are inlined.
#include "tiler/read/parser.h"

enum { MAX_FOLDED_NODES = 1024, FEW_NODES = 128 };

// The value that one of a helper's variables has reached, in the caller's variables.
typedef struct known {
  const nt_variable *variable;
  nt_expr *value;
  bool *is_used;
} known;

typedef NT_LIST(known) knowledge;

// Makes one expression of a helper that only computes its result.
typedef struct folder {
  nt_job *job;
  nt_variables own;
  bool repeats_call;
} folder;

static known *find(knowledge all, const nt_variable *variable) {
  for (int i = all.count - 1; variable && i >= 0; i--)
    if (all.at[i].variable == variable)
      return &all.at[i];
  return NULL;
}

static bool has_call(const nt_expr *expr) {
  bool found = expr->kind == NT_CALL;
  NT_EACH (nt_expr *const, operand, expr->operands)
    found = found || has_call(*operand);
  return found;
}

static nt_expr *use(folder *f, nt_expr *value, bool *is_used) {
  nt_expr *copy = nt_duplicate(f->job, value, sizeof *value);
  copy->is_named |= *is_used;
  f->repeats_call |= *is_used && has_call(value);
  *is_used = true;
  return copy;
}

static bool is_own(const folder *f, const nt_variable *variable) {
  NT_EACH (nt_variable *const, own, f->own)
    if (*own == variable)
      return true;
  return false;
}

// NULL if it grows too large, or reads a variable that has no value.
static nt_expr *substitute(folder *f, const nt_expr *expr, knowledge all) {
  const known *found = find(all, expr->variable);
  if (found || is_own(f, expr->variable))
    return found ? use(f, found->value, found->is_used) : NULL;
  nt_expr copy = *expr;
  copy.operands = (nt_exprs){0};
  for (int i = 0, size = 0; i < expr->operands.count; i++) {
    nt_expr *operand = substitute(f, expr->operands.at[i], all);
    if (!operand || (size += operand->size) > MAX_FOLDED_NODES)
      return NULL;
    NT_PUSH(f->job, copy.operands, operand);
  }
  return nt_expr_create(f->job, copy);
}

static bool learn(folder *f, knowledge *all, const nt_variable *variable, nt_expr *value) {
  if (!value || value->size > MAX_FOLDED_NODES)
    return false;
  NT_PUSH(f->job, *all, (known){variable, nt_expr_convert(f->job, value, variable->type), nt_allocate(f->job, 1)});
  return true;
}

static bool fold(folder *f, const nt_syntax *syntax, knowledge *all);

static bool fold_branch(folder *f, const nt_syntax *branch, knowledge *all) {
  nt_expr *condition = substitute(f, branch->condition, *all);
  knowledge arms[2] = {0};
  bool folds = condition, is_used = false;
  for (int arm = 0; arm < 2; arm++) {
    NT_EACH (const known, before, *all)
      NT_PUSH(f->job, arms[arm], *before);
    folds = folds && (arm == branch->children.count || fold(f, branch->children.at[arm], &arms[arm]));
  }
  for (int i = 0; folds && i < f->own.count; i++) {
    const known *then = find(arms[0], f->own.at[i]), *otherwise = find(arms[1], f->own.at[i]);
    if (then && otherwise && then->value != otherwise->value)
      folds = learn(f, all, f->own.at[i],
                    nt_expr_choice(f->job, use(f, condition, &is_used), use(f, then->value, then->is_used),
                                   use(f, otherwise->value, otherwise->is_used)));
    else if (!then != !otherwise)
      NT_PUSH(f->job, *all, then ? *then : *otherwise);
  }
  return folds;
}

static bool fold(folder *f, const nt_syntax *syntax, knowledge *all) {
  if (syntax->kind == NT_ASSIGNMENT)
    return is_own(f, syntax->target->variable) && !syntax->target->operands.count &&
           learn(f, all, syntax->target->variable, substitute(f, syntax->value, *all));
  if (syntax->kind == NT_IF)
    return fold_branch(f, syntax, all);
  bool folds = syntax->kind == NT_BLOCK;
  for (int i = 0; folds && i < syntax->children.count; i++)
    folds = fold(f, syntax->children.at[i], all);
  return folds;
}

// The patterns see most in one expression, so a small helper becomes one. So must any whose call may be skipped.
static nt_expr *as_expression(nt_parser *p, const nt_syntax *body, int first_variable, const nt_expr *result) {
  folder f = {.job = p->job};
  for (int i = first_variable; i < p->function.variables.count; i++)
    if (p->function.variables.at[i]->role == NT_TEMPORARY && !p->function.variables.at[i]->dimensions.count)
      NT_PUSH(p->job, f.own, p->function.variables.at[i]);
  knowledge all = {0};
  const known *found = !p->job->failed && fold(&f, body, &all) ? find(all, result->variable) : NULL;
  return found && (!p->block || (found->value->size <= FEW_NODES && !f.repeats_call)) ? found->value : NULL;
}

typedef NT_LIST(nt_operand) operands;

static operands parse_arguments(nt_parser *p, const nt_token *name, int wanted) {
  operands arguments = {0};
  p->at.next += 2;
  for (bool more = !nt_token_is(nt_peek(&p->at, 0), ")"); more; more = nt_accept(&p->at, ",")) {
    nt_operand argument = nt_parse_operand(p);
    argument = argument.pointer ? nt_as_pointer(p, argument) : argument;
    NT_PUSH(p->job, arguments, argument);
  }
  nt_expect(&p->at, ")");
  if (arguments.count != wanted)
    nt_fail(p->job, name->position, "'%s' takes %d argument%s, not %d", name->text, wanted, wanted == 1 ? "" : "s",
            arguments.count);
  return p->job->failed ? (operands){0} : arguments;
}

static void pass(nt_parser *p, nt_symbol *parameter, nt_operand argument) {
  nt_bind_local(p, parameter);
  if (nt_is_pointer_variable(parameter))
    nt_move_pointer(p, parameter, argument);
  else if (parameter->type->kind == NT_C_STRUCT)
    nt_assign_struct(p, nt_named(p, parameter, argument.position), argument);
  else
    nt_add(p, nt_syntax_assignment(p->job, nt_expr_of(p->job, nt_variable_of(p, parameter), argument.position),
                                   nt_number_of(p, argument)));
}

// Its statements, in a new block.
static nt_syntax *inline_body(nt_parser *p, const nt_symbol *function, operands arguments, nt_expr *result) {
  const nt_cursor here = p->at;
  const nt_frame frame = p->frame;
  const nt_symbols parameters = *function->type->members;
  nt_syntax *const block = p->block;
  nt_syntax *inlined = p->block = nt_syntax_create(p->job, NT_BLOCK, nt_peek(&here, 0)->position);
  for (int i = 0; i < arguments.count; i++)
    pass(p, parameters.at[i], arguments.at[i]);
  const int moves = p->moves.count;
  p->at.next = function->initialiser;
  p->at.scope = parameters.count ? parameters.at[parameters.count - 1] : NULL;
  p->frame = (nt_frame){.may_return = true, .result = result};
  nt_syntax *body = nt_parse_statement(p);
  nt_remove_jumps(p, body);
  if (p->frame.has_jumped || !block)
    nt_lose_pointers(p, moves);
  NT_EACH (nt_syntax *const, statement, body->children)
    nt_add(p, *statement);
  p->at = here;
  p->frame = frame;
  p->block = block;
  return inlined;
}

static nt_operand parse_helper(nt_parser *p, const nt_token *name, nt_symbol *function) {
  const nt_c_type *type = function->type->of;
  const operands arguments = parse_arguments(p, name, function->type->members->count);
  nt_binding *binding = nt_binding_of(p, function);
  if (binding->is_open || function == p->scop->function)
    nt_fail(p->job, name->position, "'%s' calls itself: write the recursion as a loop", name->text);
  if (type->kind != NT_C_NUMBER && type->kind != NT_C_VOID)
    nt_fail(p->job, name->position, "'%s' must return a number or nothing: pass it pointers to fill in", name->text);
  if (p->job->failed)
    return (nt_operand){.position = name->position};
  const int first_variable = p->function.variables.count;
  const char *result_name = nt_format(p->job, "%s_value", name->text);
  nt_expr *result = type->number
                        ? nt_expr_of(p->job, nt_add_local(p, result_name, type->number, name->position), name->position)
                        : NULL;
  binding->is_open = true;
  const nt_syntax *body = inline_body(p, function, arguments, result);
  binding->is_open = false;
  nt_expr *value = result ? as_expression(p, body, first_variable, result) : NULL;
  if (value)
    return nt_number_operand(value);
  if (!p->block)
    nt_fail(p->job, name->position,
            "'%s' is too long, loops or assigns, and so cannot be called within ?:, &&, || or a loop's bound: call it "
            "in a statement of its own",
            name->text);
  NT_EACH (nt_syntax *const, statement, body->children)
    nt_add(p, *statement);
  return (nt_operand){.position = name->position, .number = result};
}

// What the macros of math.h expand to. NULL for any other name.
static nt_expr *parse_builtin(nt_parser *p, const nt_token *name) {
  static const char *const constants[][3] = {{"__builtin_inff __builtin_huge_valf", "INFINITY", "float"},
                                             {"__builtin_inf __builtin_huge_val", "HUGE_VAL", "double"},
                                             {"__builtin_nanf", "NAN", "float"}};
  for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
    if (nt_is_one_of(name->text, constants[i][0])) {
      p->at.next++;
      nt_skip(&p->at);
      return nt_expr_create(
          p->job, (nt_expr){NT_NUMBER, nt_type_named(constants[i][2]), name->position, .text = constants[i][1]});
    }
  const bool tests_nan = nt_is_one_of(name->text, "isnan __builtin_isnan");
  if (!tests_nan && !nt_token_is(name, "__builtin_expect"))
    return NULL;
  const operands arguments = parse_arguments(p, name, tests_nan ? 1 : 2);
  nt_expr *first = arguments.count ? nt_number_of(p, arguments.at[0]) : nt_expr_integer(p->job, 0, name->position);
  return tests_nan ? nt_expr_binary(p->job, "!=", first, first) : first;
}

nt_operand nt_parse_call(nt_parser *p) {
  const nt_token *name = nt_peek(&p->at, 0);
  nt_symbol *symbol = nt_look_up(&p->at, name->text);
  const bool is_function = symbol && symbol->type->kind == NT_C_FUNCTION;
  if (is_function && symbol->initialiser && !p->at.tokens.at[symbol->initialiser].in_system_header &&
      nt_token_is(&p->at.tokens.at[symbol->initialiser], "{"))
    return parse_helper(p, name, symbol);
  nt_expr *builtin = parse_builtin(p, name);
  if (builtin)
    return nt_number_operand(builtin);
  int arity;
  nt_expr call = {NT_CALL, nt_math_function(name->text, &arity), name->position, .text = name->text};
  if (!call.type || (symbol && !is_function)) {
    nt_fail(
        p->job, name->position,
        "cannot call '%s': the loops can call functions whose bodies are in this file or its headers, abs, labs, and "
        "those of math.h from floats to a float",
        name->text);
    return (nt_operand){.position = name->position};
  }
  const operands arguments = parse_arguments(p, name, arity);
  // C converts the argument where CUDA would choose an overload.
  NT_EACH (const nt_operand, argument, arguments)
    NT_PUSH(p->job, call.operands, nt_expr_convert(p->job, nt_number_of(p, *argument), call.type));
  return nt_number_operand(nt_expr_create(p->job, call));
}

// Parses expressions. An assignment among them becomes a statement of the current block.
#include "tiler/read/parser.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

enum { MAX_WORK = 1 << 17 }; // helpers that call helpers can double without end

static nt_operand parse_unary(nt_parser *p);

nt_operand nt_number_operand(nt_expr *number) {
  return (nt_operand){.position = number->position, .number = number};
}

nt_expr *nt_number_of(nt_parser *p, nt_operand operand) {
  if (operand.number)
    return operand.number;
  const nt_symbol *symbol = operand.pointer ? operand.pointer : operand.object;
  if (!symbol || !operand.type)
    nt_fail(p->job, operand.position,
            "this has no value: ++, -- and calls of void functions must be statements of their own");
  else if (operand.type->kind == NT_C_STRUCT)
    nt_fail(p->job, operand.position, "a whole struct cannot be used here: name each member of '%s'", symbol->name);
  else
    nt_fail(p->job, operand.position,
            "a number is needed here, and this is an address in '%s': give it every subscript", symbol->name);
  return nt_expr_integer(p->job, 0, operand.position);
}

void nt_add(nt_parser *p, nt_syntax *statement) {
  if (p->block)
    NT_PUSH(p->job, p->block->children, statement);
  else
    nt_fail(p->job, statement->position,
            "nothing can be assigned within ?:, &&, ||, a dimension or a loop's bound: use a statement of its own");
}

static nt_operand literal(nt_parser *p, const char *text, const char *type) {
  const nt_expr number = {
      .kind = NT_NUMBER, .text = text, .type = nt_type_named(type), .position = nt_peek(&p->at, 0)->position};
  p->at.next++;
  return nt_number_operand(nt_expr_create(p->job, number));
}

// NULL for a malformed numeral, or a long double.
static const char *numeral_type(const char *text) {
  char *suffix;
  errno = 0;
  const unsigned long long value = strtoull(text, &suffix, 0);
  if (!errno && suffix > text && strlen(suffix) <= 3 && strspn(suffix, "uUlL") == strlen(suffix)) {
    const bool must_be_unsigned = strpbrk(suffix, "uU"), may_be_unsigned = must_be_unsigned || text[0] == '0';
    if (!strpbrk(suffix, "lL") && value <= (may_be_unsigned ? UINT_MAX : INT_MAX))
      return must_be_unsigned || value > INT_MAX ? "unsigned" : "int";
    return must_be_unsigned || value > LONG_MAX ? "unsigned long" : "long";
  }
  (void)strtod(text, &suffix);
  return !strpbrk(text, ".eEpP") ? NULL : !*suffix ? "double" : nt_is_one_of(suffix, "f F") ? "float" : NULL;
}

// Of a constant from math.h, float.h or limits.h, in a file that leaves those out; or NULL.
static const char *constant_type(const char *name) {
  if (nt_is_one_of(name, "M_E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_SQRT2 M_SQRT1_2 HUGE_VAL DBL_MAX DBL_MIN "
                         "DBL_EPSILON"))
    return "double";
  if (nt_is_one_of(name, "INFINITY FLT_MAX FLT_MIN FLT_EPSILON"))
    return "float";
  return nt_is_one_of(name, "INT_MAX INT_MIN") ? "int" : NULL;
}

static nt_operand parse_primary(nt_parser *p) {
  nt_cursor *c = &p->at;
  const nt_token *token = nt_peek(c, 0);
  if (++p->work > MAX_WORK)
    nt_fail(p->job, token->position, "with its calls inlined, the code passes the limit of %d operands", MAX_WORK);
  if (nt_token_is(token, "(") && nt_token_is(nt_peek(c, 1), "{"))
    nt_fail(p->job, token->position, "a block within an expression is not supported: write a function");
  if (nt_accept(c, "(")) {
    const nt_operand inner = nt_parse_commas(p);
    nt_expect(c, ")");
    return inner;
  }
  if (token->kind == NT_NAME && nt_token_is(nt_peek(c, 1), "("))
    return nt_parse_call(p);
  nt_symbol *symbol = token->kind == NT_NAME ? nt_look_up(c, token->text) : NULL;
  if (symbol && symbol->kind != NT_TYPE_NAME) {
    c->next++;
    return nt_named(p, symbol, token->position);
  }
  const char *type = token->kind == NT_NUMERAL                           ? numeral_type(token->text)
                     : token->text[0] == '\'' && strlen(token->text) > 2 ? "int"
                                                                         : constant_type(token->text);
  if (type)
    return literal(p, token->text, type);
  if (token->kind == NT_NUMERAL)
    nt_fail(p->job, token->position, "'%.40s' is not an integer, float or double constant", token->text);
  else if (token->kind == NT_NAME && !nt_starts_declaration(c, 0))
    nt_fail(p->job, token->position, "'%s' is not declared; a macro of the compiler's command line needs -D here too",
            token->text);
  nt_fail_expecting(c, "an expression");
  return nt_number_operand(nt_expr_integer(p->job, 0, token->position));
}

static bool is_address(nt_operand operand) {
  return !operand.number && operand.type && (operand.type->kind == NT_C_POINTER || operand.type->kind == NT_C_ARRAY);
}

static nt_operand combine(nt_parser *p, const char *symbol, nt_position position, nt_operand left, nt_operand right) {
  if (is_address(left) && right.number && nt_is_one_of(symbol, "+ -"))
    return nt_offset(p, left, symbol, right.number);
  if (is_address(right) && left.number && strcmp(symbol, "+") == 0)
    return nt_offset(p, right, symbol, left.number);
  if (is_address(left) && is_address(right))
    nt_fail(p->job, position, "pointers cannot be compared or subtracted: count with an integer, as in x[i]");
  nt_expr *a = nt_number_of(p, left), *b = nt_number_of(p, right);
  if (nt_is_one_of(symbol, "% & | ^ << >>") && (a->type->floating || b->type->floating))
    nt_fail(p->job, position, "'%s' takes integers", symbol);
  nt_expr *binary = nt_expr_binary(p->job, symbol, a, b);
  binary->position = position;
  return nt_number_operand(binary);
}

static void assign(nt_parser *p, nt_operand target, const nt_token *symbol, nt_operand value);

void nt_assign_struct(nt_parser *p, nt_operand target, nt_operand value) {
  if (!value.type || value.type->kind != NT_C_STRUCT || value.type->members != target.type->members)
    nt_fail(p->job, value.position, "only a struct of the same type can be assigned to a struct");
  nt_enter(&p->at);
  for (int i = 0; i < target.type->members->count && !p->job->failed; i++) {
    const nt_token name = {target.type->members->at[i]->name, .position = target.position};
    assign(p, nt_member(p, target, &name, false), &(nt_token){"=", .position = target.position},
           nt_member(p, value, &name, false));
  }
  nt_leave(&p->at);
}

static void assign(nt_parser *p, nt_operand target, const nt_token *symbol, nt_operand value) {
  const bool compound = !nt_token_is(symbol, "=");
  if (compound)
    value = combine(p, nt_duplicate(p->job, symbol->text, strlen(symbol->text) - 1), symbol->position, target, value);
  if (target.pointer && !target.is_address_of_pointer && p->block) {
    nt_move_pointer(p, target.pointer, value);
    return;
  }
  if (target.type && target.type->kind == NT_C_STRUCT) {
    nt_assign_struct(p, target, value);
    return;
  }
  nt_expr *element = nt_number_of(p, target);
  if (!target.object || !target.type)
    nt_fail(p->job, target.position, "only a variable or an element of an array can be assigned");
  else if (target.type->is_const)
    nt_fail(p->job, target.position, "'%s' is const", target.object->name);
  else if (element->variable && element->variable->is_counter)
    nt_fail(p->job, target.position, "cannot assign to the loop counter '%s'", target.object->name);
  nt_syntax *assignment = nt_syntax_assignment(p->job, element, nt_number_of(p, value));
  assignment->compound = compound;
  nt_add(p, assignment);
}

// Its value cannot be used: it would order the steps within one statement.
static nt_operand step(nt_parser *p, nt_operand target, const nt_token *symbol) {
  assign(p, target, symbol, nt_number_operand(nt_expr_integer(p->job, 1, symbol->position)));
  return (nt_operand){.position = symbol->position};
}

static nt_operand parse_postfix(nt_parser *p) {
  nt_cursor *c = &p->at;
  nt_operand operand = parse_primary(p);
  for (const nt_token *token; token = nt_peek(c, 0), nt_is_one_of(token->text, "[ . -> ++ --");) {
    c->next++;
    if (nt_token_is(token, "[")) {
      operand = nt_dereference(p, nt_offset(p, operand, "+", nt_number_of(p, nt_parse_commas(p))));
      nt_expect(c, "]");
    } else if (nt_is_one_of(token->text, ". ->")) {
      const bool through_arrow = token->text[1];
      operand = nt_member(p, through_arrow ? nt_dereference(p, operand) : operand, nt_peek(c, 0), through_arrow);
      c->next++;
    } else {
      operand = step(p, operand, token);
    }
  }
  return operand;
}

// In parentheses.
static const nt_c_type *parse_type(nt_parser *p) {
  nt_expect(&p->at, "(");
  const nt_c_type *type = nt_parse_declarator(&p->at, nt_parse_specifiers(&p->at))->type;
  nt_expect(&p->at, ")");
  return type;
}

static nt_operand parse_cast(nt_parser *p) {
  const nt_position position = nt_peek(&p->at, 0)->position;
  const nt_c_type *type = parse_type(p);
  const nt_token *next = nt_peek(&p->at, 0);
  const size_t length = strlen(next->text);
  // So GCC spells DBL_MAX and its like.
  if (type->number == nt_type_named("double") && next->kind == NT_NUMERAL && !numeral_type(next->text) &&
      next->text[length - 1] == 'L' && numeral_type(nt_duplicate(p->job, next->text, length - 1)))
    return literal(p, nt_duplicate(p->job, next->text, length - 1), "double");
  if (nt_token_is(next, "{"))
    nt_fail(p->job, position, "a compound literal is not supported: declare a variable");
  const nt_operand operand = parse_unary(p);
  if (type->kind == NT_C_VOID)
    return (nt_operand){.position = position};
  if (type->kind == NT_C_POINTER)
    return nt_cast_pointer(p, operand, type);
  if (type->kind != NT_C_NUMBER)
    nt_fail(p->job, position, "only casts to float, double, integer types and pointers to them are supported");
  nt_expr cast = {.kind = NT_CAST, .position = position, .type = type->number ? type->number : nt_type_named("int")};
  NT_PUSH(p->job, cast.operands, nt_number_of(p, operand));
  return nt_number_operand(nt_expr_create(p->job, cast));
}

static nt_operand parse_sizeof(nt_parser *p, nt_position position) {
  if (nt_token_is(nt_peek(&p->at, 0), "(") && nt_starts_declaration(&p->at, 1))
    return nt_number_operand(nt_size_of(p, parse_type(p), position));
  nt_syntax *const block = p->block;
  p->block = NULL;
  const nt_operand operand = parse_unary(p);
  p->block = block;
  const nt_c_type pointer = {.kind = NT_C_POINTER},
                  number = {.kind = NT_C_NUMBER, .number = operand.number ? operand.number->type : NULL};
  return nt_number_operand(nt_size_of(p, operand.pointer ? &pointer : operand.type ? operand.type : &number, position));
}

static nt_operand parse_prefixed(nt_parser *p, const nt_token *token) {
  if (nt_token_is(token, "("))
    return parse_cast(p);
  p->at.next++;
  if (nt_token_is(token, "sizeof"))
    return parse_sizeof(p, token->position);
  const nt_operand operand = parse_unary(p);
  if (nt_is_one_of(token->text, "++ --"))
    return step(p, operand, token);
  if (nt_is_one_of(token->text, "* &"))
    return (token->text[0] == '*' ? nt_dereference : nt_address_of)(p, operand);
  nt_expr unary = {.kind = NT_UNARY, .position = token->position, .text = token->text};
  NT_PUSH(p->job, unary.operands, nt_number_of(p, operand));
  if (nt_token_is(token, "~") && unary.operands.at[0]->type->floating)
    nt_fail(p->job, token->position, "'~' takes an integer");
  return nt_number_operand(nt_expr_create(p->job, unary));
}

static nt_operand parse_unary(nt_parser *p) {
  const nt_token *token = nt_peek(&p->at, 0);
  if (!(nt_token_is(token, "(") && nt_starts_declaration(&p->at, 1)) &&
      !nt_is_one_of(token->text, "- + ! ~ * & ++ -- sizeof"))
    return parse_postfix(p);
  nt_enter(&p->at);
  const nt_operand operand = parse_prefixed(p, token);
  nt_leave(&p->at);
  return operand;
}

static nt_operand parse_binary(nt_parser *p, int weakest) {
  nt_operand left = parse_unary(p);
  nt_syntax *const block = p->block;
  for (const nt_token *symbol; symbol = nt_peek(&p->at, 0), nt_precedence(symbol->text) >= weakest;) {
    p->at.next++;
    p->block = nt_is_one_of(symbol->text, "&& ||") ? NULL : block;
    left = combine(p, symbol->text, symbol->position, left, parse_binary(p, nt_precedence(symbol->text) + 1));
    p->block = block;
  }
  return left;
}

static nt_operand parse_arms(nt_parser *p, nt_expr *condition) {
  nt_syntax *const block = p->block;
  p->block = NULL;
  const nt_operand then = nt_parse_commas(p);
  nt_expect(&p->at, ":");
  const nt_operand otherwise = nt_parse_operand(p);
  p->block = block;
  if (is_address(then))
    nt_fail(p->job, then.position,
            "?: cannot choose a pointer: swap the pointers after each step, or use one array, as in A[t %% 2][i]");
  return nt_number_operand(nt_expr_choice(p->job, condition, nt_number_of(p, then), nt_number_of(p, otherwise)));
}

// `a = b = c` becomes `b = c; a = b`.
nt_operand nt_parse_operand(nt_parser *p) {
  nt_enter(&p->at);
  nt_operand operand = parse_binary(p, 1);
  const nt_token *symbol = nt_peek(&p->at, 0);
  if (nt_accept(&p->at, "?")) {
    operand = parse_arms(p, nt_number_of(p, operand));
  } else if (nt_is_one_of(symbol->text, "= += -= *= /= %= &= |= ^= <<= >>=")) {
    p->at.next++;
    assign(p, operand, symbol, nt_parse_operand(p));
  }
  nt_leave(&p->at);
  return operand;
}

nt_operand nt_parse_commas(nt_parser *p) {
  nt_operand operand = nt_parse_operand(p);
  while (nt_accept(&p->at, ","))
    operand = nt_parse_operand(p);
  return operand;
}

nt_expr *nt_parse_number(nt_parser *p) {
  return nt_number_of(p, nt_parse_operand(p));
}

nt_expr *nt_parse_number_at(nt_parser *p, int token, nt_symbol *scope) {
  const nt_cursor here = p->at;
  nt_syntax *const block = p->block;
  p->at.next = token;
  p->at.scope = scope;
  p->block = NULL;
  nt_expr *number = nt_parse_number(p);
  if (!nt_is_one_of(nt_peek(&p->at, 0)->text, "] } , ;"))
    nt_fail_expecting(&p->at, "the end of the expression");
  p->at = here;
  p->block = block;
  return number;
}

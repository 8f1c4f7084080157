// Parses types and expressions.
#include "tiler/read/parser.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

static const char type_words[] = "char short int long signed unsigned float double";
static const char qualifiers[] = "const register auto";

const nt_token *nt_peek(const nt_parser *p, int ahead) {
  const int last = p->tokens.count - 1;
  return &p->tokens.at[p->job->failed || p->next + ahead > last ? last : p->next + ahead];
}

bool nt_accept(nt_parser *p, const char *text) {
  const bool found = nt_token_is(nt_peek(p, 0), text);
  p->next += found;
  return found;
}

void nt_fail_expecting(nt_parser *p, const char *what) {
  const nt_token *found = nt_peek(p, 0);
  nt_fail(p->job, found->position, "expected %s, found %s", what,
          found->kind == NT_END ? "the end of the file" : nt_format(p->job, "'%.40s'", found->text));
}

void nt_expect(nt_parser *p, const char *text) {
  if (!nt_accept(p, text))
    nt_fail_expecting(p, nt_format(p->job, "'%s'", text));
}

void nt_enter(nt_parser *p) {
  if (++p->nesting > NT_MAX_NESTING)
    nt_fail(p->job, nt_peek(p, 0)->position, "the code nests deeper than the limit of %d", NT_MAX_NESTING);
}

void nt_leave(nt_parser *p) {
  p->nesting--;
}

nt_variable *nt_find_variable(const nt_parser *p, const char *name) {
  for (int i = p->visible.count - 1; i >= 0; i--)
    if (strcmp(p->visible.at[i]->source_name, name) == 0)
      return p->visible.at[i];
  return NULL;
}

void nt_take_name(nt_parser *p, const nt_variable *variable) {
  NT_PUSH(p->job, p->mentions, (nt_mention){p->next++, variable});
}

const nt_type *nt_find_typedef(const nt_parser *p, const char *name) {
  static const char *const standard[][2] = {
      {"int8_t", "signed char"},
      {"uint8_t", "unsigned char"},
      {"int16_t", "short"},
      {"uint16_t", "unsigned short"},
      {"int32_t", "int"},
      {"uint32_t", "unsigned"},
      {"int64_t ptrdiff_t ssize_t", "long"},
      {"uint64_t size_t", "unsigned long"},
  };
  if (nt_find_variable(p, name))
    return NULL;
  for (int i = 0; i < p->typedefs.count; i++)
    if (strcmp(p->typedefs.at[i].name, name) == 0)
      return p->typedefs.at[i].type;
  for (size_t i = 0; i < sizeof standard / sizeof *standard; i++)
    if (nt_is_one_of(name, standard[i][0]))
      return nt_type_named(standard[i][1]);
  return NULL;
}

bool nt_starts_type(const nt_parser *p, int ahead) {
  const char *word = nt_peek(p, ahead)->text;
  return nt_is_one_of(word, type_words) || nt_is_one_of(word, qualifiers) || nt_find_typedef(p, word);
}

const nt_type *nt_parse_type(nt_parser *p, bool *is_const) {
  const nt_type *named = NULL;
  const char *base = NULL, *sign = "";
  int longs = 0;
  for (; nt_starts_type(p, 0); p->next++) {
    const char *word = nt_peek(p, 0)->text;
    if (nt_is_one_of(word, qualifiers))
      *is_const |= strcmp(word, "const") == 0;
    else if (strcmp(word, "long") == 0)
      longs++;
    else if (nt_is_one_of(word, "signed unsigned"))
      sign = word;
    else if (nt_is_one_of(word, type_words))
      base = base && strcmp(word, "int") == 0 ? base : word;
    else if (named || base || longs || *sign)
      break; // a variable that hides a typedef
    else
      named = nt_find_typedef(p, word);
  }
  if (named || (!base && !longs && !*sign))
    return named;
  if (longs && base && strcmp(base, "int") != 0)
    return NULL;
  base = longs > 1 ? "long long" : longs ? "long" : base ? base : "int";
  if (*sign == 'u' && strcmp(base, "int") == 0)
    return nt_type_named(sign);
  const bool shows_sign = *sign == 'u' || (*sign && strcmp(base, "char") == 0);
  return nt_type_named(shows_sign ? nt_format(p->job, "%s %s", sign, base) : base);
}

static nt_expr *number(nt_parser *p, const char *text, const char *type) {
  return nt_expr_create(
      p->job,
      (nt_expr){.kind = NT_NUMBER, .text = text, .type = nt_type_named(type), .position = nt_peek(p, 0)->position});
}

nt_expr *nt_integer(nt_parser *p, const char *text) {
  return number(p, text, "int");
}

// NULL for a malformed numeral.
static const char *numeral_type(const char *text) {
  char *suffix;
  errno = 0;
  const unsigned long long value = strtoull(text, &suffix, 0);
  if (!errno && suffix > text && strlen(suffix) <= 3 && strspn(suffix, "uUlL") == strlen(suffix)) {
    const bool wide = value > INT_MAX || strpbrk(suffix, "lL");
    return strpbrk(suffix, "uU") ? (wide ? "unsigned long" : "unsigned") : wide ? "long" : "int";
  }
  (void)strtod(text, &suffix);
  return !strpbrk(text, ".eEpP") ? NULL : !*suffix ? "double" : nt_is_one_of(suffix, "f F") ? "float" : NULL;
}

// Of a constant from math.h, float.h or limits.h, or NULL.
static const char *constant_type(const char *name) {
  if (nt_is_one_of(name, "M_E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_SQRT2 M_SQRT1_2 HUGE_VAL DBL_MAX DBL_MIN "
                         "DBL_EPSILON"))
    return "double";
  if (nt_is_one_of(name, "INFINITY FLT_MAX FLT_MIN FLT_EPSILON"))
    return "float";
  return nt_is_one_of(name, "INT_MAX INT_MIN") ? "int" : NULL;
}

void nt_note_read(const nt_parser *p, nt_variable *variable) {
  if (!variable)
    return;
  variable->last_read = p->next - 1;
  if (!variable->first_read)
    variable->first_read = variable->last_read;
}

nt_expr *nt_parse_reference(nt_parser *p) {
  const nt_token *name = nt_peek(p, 0);
  nt_variable *variable = nt_find_variable(p, name->text);
  if (!variable) {
    if (nt_is_one_of(name->text, "* &"))
      nt_fail(p->job, name->position, "pointer arithmetic is not supported: use subscripts, as in A[i][j]");
    else if (name->kind == NT_NAME)
      nt_fail(p->job, name->position, "'%s' is not a parameter, a local variable or a macro of this file", name->text);
    nt_fail_expecting(p, "an expression");
    return nt_integer(p, "0");
  }
  nt_take_name(p, variable);
  nt_expr reference = {.kind = NT_VARIABLE, .type = variable->type, .position = name->position, .variable = variable};
  while (nt_accept(p, "[")) {
    NT_PUSH(p->job, reference.operands, nt_parse_expression(p));
    nt_expect(p, "]");
  }
  const int given = reference.operands.count, rank = variable->dimensions.count;
  if (given != rank)
    nt_fail(p->job, name->position, "%s'%s' takes %d subscript%s, not %d",
            given < rank ? "pointer arithmetic is not supported: " : "", name->text, rank, rank == 1 ? "" : "s", given);
  return nt_expr_create(p->job, reference);
}

static nt_expr *parse_call(nt_parser *p) {
  const nt_token *name = nt_peek(p, 0);
  int arity;
  nt_expr call = {
      .kind = NT_CALL, .type = nt_math_function(name->text, &arity), .position = name->position, .text = name->text};
  if (!call.type) {
    nt_fail(p->job, name->position,
            "cannot call '%s': only abs, labs and math.h's functions from floats to a float are known", name->text);
    return nt_integer(p, "0");
  }
  p->next += 2;
  for (int i = 0; i < arity; i++) {
    // C converts the argument where CUDA would choose an overload.
    NT_PUSH(p->job, call.operands, nt_expr_convert(p->job, nt_parse_expression(p), call.type));
    nt_expect(p, i + 1 < arity ? "," : ")");
  }
  return nt_expr_create(p->job, call);
}

static nt_expr *parse_primary(nt_parser *p) {
  const nt_token *token = nt_peek(p, 0);
  if (nt_accept(p, "(")) {
    nt_expr *inner = nt_parse_expression(p);
    nt_expect(p, ")");
    return inner;
  }
  if (token->kind == NT_NAME && nt_token_is(nt_peek(p, 1), "("))
    return parse_call(p);
  const char *type = token->kind == NT_NUMERAL ? numeral_type(token->text)
                     : token->text[0] == '\''  ? "int"
                                               : constant_type(token->text);
  if (type && !nt_find_variable(p, token->text)) {
    nt_expr *constant = number(p, token->text, type);
    p->next++;
    return constant;
  }
  if (token->kind == NT_NUMERAL)
    nt_fail(p->job, token->position, "'%.40s' is not an integer, float or double constant", token->text);
  nt_expr *reference = nt_parse_reference(p);
  nt_note_read(p, reference->variable);
  return reference;
}

static nt_expr *parse_unary(nt_parser *p) {
  const nt_token *token = nt_peek(p, 0);
  nt_expr unary = {.kind = NT_UNARY, .position = token->position, .text = token->text};
  if (nt_token_is(token, "(") && nt_starts_type(p, 1)) {
    bool is_const = false;
    p->next++;
    unary.kind = NT_CAST;
    unary.type = nt_parse_type(p, &is_const);
    if (!unary.type || nt_token_is(nt_peek(p, 0), "*"))
      nt_fail(p->job, token->position, "only casts to float, double and integer types are supported, not to pointers");
    nt_expect(p, ")");
  } else if (nt_is_one_of(token->text, "- + ! ~")) {
    p->next++;
  } else {
    return parse_primary(p);
  }
  nt_enter(p);
  NT_PUSH(p->job, unary.operands, parse_unary(p));
  nt_leave(p);
  return nt_expr_create(p->job, unary);
}

nt_expr *nt_binary(nt_parser *p, const char *symbol, nt_position position, nt_expr *left, nt_expr *right) {
  nt_expr binary = {.kind = NT_BINARY, .position = position, .text = symbol};
  if (nt_is_one_of(symbol, "% & | ^ << >>") && (left->type->floating || right->type->floating))
    nt_fail(p->job, position, "'%s' takes integers", symbol);
  NT_PUSH(p->job, binary.operands, left);
  NT_PUSH(p->job, binary.operands, right);
  return nt_expr_create(p->job, binary);
}

static nt_expr *parse_binary(nt_parser *p, int weakest) {
  nt_expr *left = parse_unary(p);
  for (const nt_token *symbol; symbol = nt_peek(p, 0), nt_precedence(symbol->text) >= weakest;) {
    p->next++;
    left = nt_binary(p, symbol->text, symbol->position, left, parse_binary(p, nt_precedence(symbol->text) + 1));
  }
  return left;
}

nt_expr *nt_parse_expression(nt_parser *p) {
  nt_enter(p);
  nt_expr *expr = parse_binary(p, 1);
  if (nt_accept(p, "?")) {
    nt_expr choice = {.kind = NT_CHOICE, .position = expr->position};
    NT_PUSH(p->job, choice.operands, expr);
    NT_PUSH(p->job, choice.operands, nt_parse_expression(p));
    nt_expect(p, ":");
    NT_PUSH(p->job, choice.operands, nt_parse_expression(p));
    expr = nt_expr_create(p->job, choice);
  }
  nt_leave(p);
  return expr;
}

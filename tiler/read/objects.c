// From C's objects to the scop's variables, which are numbers and arrays of numbers.
#include "tiler/read/parser.h"

nt_binding *nt_binding_of(nt_parser *p, nt_symbol *symbol) {
  if (!symbol->binding || symbol->binding->parser != p)
    symbol->binding = NT_NEW(p->job, nt_binding, .parser = p, .spelling = symbol->name);
  return symbol->binding;
}

nt_binding *nt_bind_local(nt_parser *p, nt_symbol *symbol) {
  return symbol->binding = NT_NEW(p->job, nt_binding, .parser = p, .is_local = true);
}

nt_variable *nt_add_local(nt_parser *p, const char *name, const nt_type *type, nt_position position) {
  nt_variable *variable = nt_variable_create(p->job, name, type, position);
  variable->declared_depth = p->loops;
  NT_PUSH(p->job, p->function.variables, variable);
  return variable;
}

// A struct whose members are numbers of one type is an array of them, and one with a single member is that member.
static bool is_like_array(const nt_c_type *type) {
  const nt_symbols members = *type->members;
  bool alike = members.count > 0 && *members.at[0]->name;
  for (int i = 1; i < members.count; i++)
    alike &= members.at[0]->type->kind == NT_C_NUMBER && members.at[i]->type->number == members.at[0]->type->number;
  return alike;
}

static void refuse_type(nt_parser *p, const nt_symbol *symbol, const nt_c_type *type, nt_position position) {
  const char *name = symbol->name;
  if (type->kind == NT_C_POINTER)
    nt_fail(p->job, position, "'%s' holds pointers: keep its rows in one block, as in double (*%s)[m] or %s[i * m + j]",
            name, name, name);
  else if (type->kind == NT_C_STRUCT)
    nt_fail(p->job, position,
            "'%s' is a struct with members of several types: give each member that the loops use a variable or an "
            "array of its own",
            name);
  else
    nt_fail(p->job, position, "'%s' is %s: the loops can use float, double and integer types", name,
            type->kind == NT_C_OTHER  ? type->description
            : type->kind == NT_C_VOID ? "void"
                                      : "a function");
}

static bool is_constant(const nt_expr *expr) {
  bool constant = !expr->variable;
  NT_EACH (nt_expr *const, operand, expr->operands)
    constant = constant && is_constant(*operand);
  return constant;
}

static const char *text_until(const nt_parser *p, int first, const char *stops) {
  nt_cursor c = p->at;
  c.next = first;
  nt_skip_to(&c, stops);
  nt_texts words = {0};
  for (int i = first; i < c.next; i++)
    NT_PUSH(p->job, words, c.tokens.at[i].text);
  return nt_join(p->job, words, " ");
}

// An array of variable length keeps the length that it was declared with, whatever its variables hold by now.
static void add_dimension(nt_parser *p, nt_variable *variable, const nt_c_type *array, const char *spelling) {
  nt_expr *length = array->length ? nt_parse_number_at(p, array->length, array->scope) : NULL;
  if (!length && variable->dimensions.count)
    nt_fail(p->job, variable->position, "'%s' needs a size in every dimension but its first", variable->source_name);
  if (length && spelling && !is_constant(length) && !p->function.is_whole)
    NT_PUSH(
        p->job, p->function.premises,
        nt_format(p->job, "sizeof %s == sizeof %s[0] * (%s)", spelling, spelling, text_until(p, array->length, "")));
  NT_PUSH(p->job, variable->dimensions, length);
}

static void describe(nt_parser *p, const nt_symbol *symbol, nt_variable *variable) {
  const nt_c_type *type = symbol->type;
  const char *spelling = symbol->binding->spelling;
  variable->is_restrict = type->is_restrict;
  if (nt_is_pointer_variable(symbol)) {
    add_dimension(p, variable, type, NULL);
    type = type->of;
    spelling = spelling ? nt_format(p->job, "%s[0]", spelling) : NULL;
  }
  // A struct may hold itself in a file that is not C.
  for (int levels = 0; levels < NT_MAX_NESTING; levels++) {
    variable->is_const |= type->is_const;
    if (type->kind == NT_C_ARRAY) {
      add_dimension(p, variable, type, spelling);
      type = type->of;
      spelling = spelling ? nt_format(p->job, "%s[0]", spelling) : NULL;
    } else if (type->kind == NT_C_STRUCT && is_like_array(type)) {
      if (type->members->count > 1)
        NT_PUSH(p->job, variable->dimensions, nt_expr_integer(p->job, type->members->count, variable->position));
      variable->origin.has_structs = true;
      type = type->members->at[0]->type;
    }
  }
  if (type->kind != NT_C_NUMBER)
    refuse_type(p, symbol, type, variable->position);
  else
    variable->type = type->number;
  if (variable->dimensions.count > NT_MAX_RANK)
    nt_fail(p->job, variable->position, "'%s' passes the limit of %d dimensions", symbol->name, NT_MAX_RANK);
  variable->is_pointer = variable->dimensions.count && !variable->dimensions.at[0];
}

// A function on its own has no other way to a table of constants than a copy.
static void copy_table(nt_parser *p, const nt_symbol *symbol, nt_variable *table) {
  const nt_cursor here = p->at;
  nt_syntax *const block = p->block;
  p->at.next = symbol->initialiser;
  p->at.scope = NULL;
  p->block = p->prologue;
  table->declared_depth = 0;
  nt_parse_elements(p, table);
  p->at = here;
  p->block = block;
}

static void check_visible(nt_parser *p, const nt_symbol *symbol, nt_position position) {
  nt_cursor site = p->at;
  site.scope = p->scop->scope;
  if (!p->function.is_whole && (nt_look_up(&site, symbol->name) != symbol || symbol->token > p->scop->begin))
    nt_fail(p->job, position, "the scop needs this '%s', but where the scop stands %s", symbol->name,
            symbol->token > p->scop->begin ? "it is not yet declared: move it up" : "another hides it: rename one");
}

nt_variable *nt_variable_of(nt_parser *p, nt_symbol *symbol) {
  nt_binding *binding = nt_binding_of(p, symbol);
  if (binding->variable)
    return binding->variable;
  const nt_position position = p->at.tokens.at[symbol->token].position;
  nt_variable *variable = binding->variable = nt_add_local(p, symbol->name, nt_type_named("int"), position);
  describe(p, symbol, variable);
  if (binding->is_local)
    return variable;
  if (p->function.is_whole && symbol->is_global && symbol->initialiser && variable->is_const &&
      variable->dimensions.count && !nt_is_pointer_variable(symbol)) {
    copy_table(p, symbol, variable);
    return variable;
  }
  variable->declared_depth = 0;
  variable->role = variable->dimensions.count ? NT_ARRAY : NT_SCALAR;
  variable->origin.spelling = binding->spelling;
  variable->origin.is_global = symbol->is_global;
  variable->origin.holds_address = symbol->type->kind == NT_C_POINTER;
  variable->origin.is_struct = symbol->type->kind == NT_C_STRUCT;
  variable->origin.is_static = symbol->is_static;
  NT_PUSH(p->job, p->outside, symbol);
  return variable;
}

nt_operand nt_object(nt_parser *p, nt_operand place, const nt_c_type *type) {
  place.type = type;
  if (type->kind == NT_C_ARRAY || type->kind == NT_C_STRUCT)
    return place;
  if (place.object && type->kind != NT_C_NUMBER)
    refuse_type(p, place.object, type, place.position);
  nt_variable *variable = place.object && !p->job->failed ? nt_variable_of(p, place.object) : NULL;
  if (!variable || variable->dimensions.count != place.subscripts.count) {
    nt_fail(p->job, place.position, "this pointer does not lead to an element of an array");
    return nt_number_operand(nt_expr_integer(p->job, 0, place.position));
  }
  place.number = nt_expr_create(p->job, (nt_expr){.kind = NT_VARIABLE,
                                                  .type = variable->type,
                                                  .position = place.position,
                                                  .variable = variable,
                                                  .operands = place.subscripts});
  return place;
}

static nt_symbol *scope_of(const nt_symbol *symbol) {
  return symbol->is_global ? NULL : symbol->outer;
}

static bool is_named_constant(nt_parser *p, const nt_symbol *symbol, int depth);

// The variables in a scalar's initialiser, if that is only arithmetic on constants and on visible integers; else -1.
static int variables_in_initialiser(nt_parser *p, const nt_symbol *symbol, int depth) {
  nt_cursor c = p->at, site = p->at;
  c.next = symbol->initialiser;
  c.scope = scope_of(symbol);
  site.scope = p->scop->scope;
  nt_skip_to(&c, ",;");
  int count = 0;
  for (const nt_token *token = &c.tokens.at[symbol->initialiser]; token < &c.tokens.at[c.next]; token++) {
    const nt_symbol *named = token->kind == NT_NAME ? nt_look_up(&c, token->text) : NULL;
    if (++p->work > NT_MAX_TOKENS || depth > NT_MAX_DEPTH)
      return -1;
    if (!named) {
      if (token->kind != NT_NUMERAL && !nt_is_one_of(token->text, "+ - * / ( ) << >> float double int long unsigned"))
        return -1;
    } else if (named->type->kind != NT_C_NUMBER) {
      return -1;
    } else if (named->kind == NT_OBJECT && !is_named_constant(p, named, depth + 1)) {
      if (named->type->number->floating || nt_look_up(&site, named->name) != named ||
          nt_is_assigned(p->file, p->scop, named))
        return -1;
      count++;
    }
  }
  return count;
}

static bool keeps_its_initialiser(nt_parser *p, const nt_symbol *symbol) {
  return symbol->initialiser && symbol->type->kind == NT_C_NUMBER &&
         (symbol->type->is_const || (!symbol->is_global && !nt_is_assigned(p->file, p->scop, symbol)));
}

static bool is_named_constant(nt_parser *p, const nt_symbol *symbol, int depth) {
  return symbol->type->is_const && keeps_its_initialiser(p, symbol) && variables_in_initialiser(p, symbol, depth) == 0;
}

// Whether it is a product of sizes, such as `slice = nx * ny`. A subscript is delinearised by the factors.
static bool is_named_product(nt_parser *p, const nt_symbol *symbol) {
  return !symbol->is_global && keeps_its_initialiser(p, symbol) && !symbol->type->number->floating &&
         variables_in_initialiser(p, symbol, 0) > 1 && strchr(text_until(p, symbol->initialiser, ",;"), '*') &&
         !strpbrk(text_until(p, symbol->initialiser, ",;"), "/.<>");
}

// What a constant or a product from outside stands for, or NULL.
static nt_expr *value_named(nt_parser *p, nt_symbol *symbol, nt_position position) {
  nt_binding *binding = nt_binding_of(p, symbol);
  if (binding->is_local || binding->variable)
    return NULL;
  const bool is_enumerator = symbol->kind == NT_ENUMERATOR, is_product = !is_enumerator && is_named_product(p, symbol);
  if (!is_enumerator && !is_product && !is_named_constant(p, symbol, 0))
    return NULL;
  nt_expr *value = symbol->initialiser ? nt_parse_number_at(p, symbol->initialiser, scope_of(symbol)) : NULL;
  if (is_product && !binding->has_premise)
    NT_PUSH(p->job, p->function.premises,
            nt_format(p->job, "%s == %s", symbol->name, text_until(p, symbol->initialiser, ",;")));
  binding->has_premise = true;
  long first = 0;
  if (is_enumerator && (!value || nt_expr_is_constant(value, &first)))
    return nt_expr_integer(p->job, first + symbol->ordinal, position);
  if (symbol->ordinal)
    value = nt_expr_binary(p->job, "+", value, nt_expr_integer(p->job, symbol->ordinal, position));
  value = nt_duplicate(p->job, nt_expr_convert(p->job, value, symbol->type->number), sizeof *value);
  value->is_named = true;
  return value;
}

nt_operand nt_named(nt_parser *p, nt_symbol *symbol, nt_position position) {
  nt_expr *value = value_named(p, symbol, position);
  if (value)
    return nt_number_operand(value);
  const nt_binding *binding = nt_binding_of(p, symbol);
  if (!binding->is_local && binding->spelling == symbol->name)
    check_visible(p, symbol, position);
  if (nt_is_pointer_variable(symbol))
    return (nt_operand){position, .type = symbol->type, .pointer = symbol};
  return nt_object(p, (nt_operand){position, .object = symbol}, symbol->type);
}

// The code around a scop can hand over each member of a struct as a variable of its own.
static nt_operand member_from_outside(nt_parser *p, nt_operand of, const nt_symbol *member) {
  nt_binding *binding = nt_binding_of(p, of.object);
  NT_EACH (nt_symbol *const, used, binding->members)
    if (strcmp((*used)->name, member->name) == 0)
      return nt_named(p, *used, of.position);
  nt_symbol *path =
      NT_NEW(p->job, nt_symbol, member->name, NT_OBJECT, member->type, of.object->token, .is_global = true);
  nt_binding_of(p, path)->spelling =
      nt_format(p->job, "%s%s%s", binding->spelling, of.subscripts.count ? "->" : ".", member->name);
  NT_PUSH(p->job, binding->members, path);
  return nt_named(p, path, of.position);
}

nt_operand nt_member(nt_parser *p, nt_operand of, const nt_token *name, bool through_arrow) {
  const nt_symbols members = of.type && of.type->kind == NT_C_STRUCT ? *of.type->members : (nt_symbols){0};
  int number = 0;
  while (number < members.count && !nt_token_is(name, members.at[number]->name))
    number++;
  if (number == members.count || !of.object) {
    nt_fail(p->job, name->position, "'%.40s' is not a member of a struct here", name->text);
    return nt_number_operand(nt_expr_integer(p->job, 0, name->position));
  }
  long first = 1;
  const bool is_whole_struct =
      !of.subscripts.count || (through_arrow && of.object->type->kind == NT_C_POINTER && of.subscripts.count == 1 &&
                               nt_expr_is_constant(of.subscripts.at[0], &first) && first == 0);
  if (is_whole_struct && !p->function.is_whole && !nt_binding_of(p, of.object)->is_local)
    return member_from_outside(p, of, members.at[number]);
  if (!is_like_array(of.type))
    refuse_type(p, of.object, of.type, of.position);
  const nt_exprs outer = of.subscripts;
  of.subscripts = (nt_exprs){0};
  NT_EACH (nt_expr *const, subscript, outer)
    NT_PUSH(p->job, of.subscripts, *subscript);
  if (members.count > 1)
    NT_PUSH(p->job, of.subscripts, nt_expr_integer(p->job, number, name->position));
  return nt_object(p, of, members.at[number]->type);
}

nt_expr *nt_size_of(nt_parser *p, const nt_c_type *type, nt_position position) {
  const nt_type *size = nt_type_named("unsigned long");
  if (type->kind == NT_C_ARRAY && type->length)
    return nt_expr_binary(p->job, "*", nt_parse_number_at(p, type->length, type->scope),
                          nt_size_of(p, type->of, position));
  if (!type->number)
    nt_fail(p->job, position, "sizeof takes a number, or an array that is declared with its length: write the value");
  return nt_expr_convert(p->job, nt_expr_integer(p->job, type->number ? type->number->bytes : 0, position), size);
}

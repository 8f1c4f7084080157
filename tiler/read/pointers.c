// A pointer is an array with the subscripts of the element that it points to.
#include "tiler/read/parser.h"

bool nt_is_pointer_variable(const nt_symbol *symbol) {
  return symbol->type->kind == NT_C_POINTER || (symbol->type->kind == NT_C_ARRAY && symbol->is_parameter);
}

static nt_c_type *pointer_to(nt_parser *p, const nt_c_type *type) {
  return NT_NEW(p->job, nt_c_type, .kind = NT_C_POINTER, .of = type);
}

// With a list of subscripts of its own.
static nt_operand copy_of(nt_parser *p, nt_operand operand) {
  const nt_exprs shared = operand.subscripts;
  operand.subscripts = (nt_exprs){0};
  NT_EACH (nt_expr *const, subscript, shared)
    NT_PUSH(p->job, operand.subscripts, *subscript);
  return operand;
}

static nt_operand first_element(nt_parser *p, nt_operand array) {
  nt_operand pointer = copy_of(p, array);
  pointer.type = pointer_to(p, array.type->of);
  if (!array.is_view)
    NT_PUSH(p->job, pointer.subscripts, nt_expr_integer(p->job, 0, array.position));
  return pointer;
}

nt_pointing *nt_pointing_of(nt_parser *p, nt_symbol *symbol) {
  nt_binding *binding = nt_binding_of(p, symbol);
  const nt_operand whole = {p->at.tokens.at[symbol->token].position, .type = symbol->type, .object = symbol};
  if (!binding->pointing)
    binding->pointing = NT_NEW(p->job, nt_pointing, first_element(p, whole), .is_lost = binding->is_local);
  return binding->pointing;
}

nt_operand nt_as_pointer(nt_parser *p, nt_operand operand) {
  if (operand.pointer && !operand.is_address_of_pointer) {
    nt_pointing *pointing = nt_pointing_of(p, operand.pointer);
    if (pointing->is_lost)
      nt_fail(p->job, operand.position,
              "where '%s' points depends on the code before it: set a pointer before each use, as in row = A + i * n, "
              "or swap pointers in the outermost loop",
              operand.pointer->name);
    pointing->last_read = ++p->clock;
    nt_operand pointer = pointing->to;
    pointer.position = operand.position;
    return pointer;
  }
  if (operand.type && operand.type->kind == NT_C_ARRAY)
    return first_element(p, operand);
  if (operand.type && operand.type->kind == NT_C_POINTER)
    return operand;
  if (!operand.number && !operand.type)
    nt_fail(p->job, operand.position, "this has no value: ++ and -- must be statements of their own. Use x[i]");
  if (operand.object)
    nt_fail(p->job, operand.position, "'%s' has too many subscripts", operand.object->name);
  nt_fail(p->job, operand.position, "an array or a pointer is needed here");
  return (nt_operand){operand.position, .type = pointer_to(p, NT_NEW(p->job, nt_c_type, .kind = NT_C_VOID))};
}

static const nt_c_type *element_type(const nt_c_type *type) {
  while (type->kind == NT_C_ARRAY)
    type = type->of;
  return type;
}

// Whether it has one subscript, and that counts numbers.
static bool is_flat(nt_operand pointer) {
  return pointer.object && pointer.subscripts.count == 1 && pointer.object->type->of &&
         pointer.object->type->of->kind == NT_C_NUMBER;
}

static int rank_of(const nt_c_type *type) {
  return type->kind == NT_C_ARRAY ? 1 + rank_of(type->of) : 0;
}

// Without a cast, C makes sure that the rows have the same length.
static nt_operand convert(nt_parser *p, nt_operand pointer, const nt_c_type *to, bool is_cast) {
  const nt_c_type *from = pointer.type->of, *old = element_type(from), *new = element_type(to);
  const bool keeps_rows = rank_of(from) == rank_of(to) && !(is_cast && rank_of(to));
  const bool keeps_elements = old->kind == new->kind && old->number == new->number && old->members == new->members;
  if (!keeps_elements || (!keeps_rows && !is_flat(pointer)))
    nt_fail(p->job, pointer.position, "this pointer cannot change its %s: use it as it is declared",
            keeps_elements ? "rows" : "type");
  pointer.is_view |= !keeps_rows;
  pointer.type = pointer_to(p, to);
  return pointer;
}

nt_operand nt_cast_pointer(nt_parser *p, nt_operand operand, const nt_c_type *type) {
  return convert(p, nt_as_pointer(p, operand), type->of, true);
}

static bool stays_the_same(const nt_expr *expr) {
  const nt_variable *variable = expr->variable;
  bool only = !variable || variable->is_counter || (variable->is_const && !variable->dimensions.count);
  NT_EACH (nt_expr *const, operand, expr->operands)
    only = only && stays_the_same(*operand);
  return only;
}

static void set_pointing(nt_parser *p, nt_symbol *symbol, nt_pointing pointing) {
  nt_pointing *before = nt_pointing_of(p, symbol);
  NT_PUSH(p->job, p->moves, (nt_move){symbol, before});
  symbol->binding->pointing = nt_duplicate(p->job, &pointing, sizeof pointing);
}

void nt_move_pointer(nt_parser *p, nt_symbol *symbol, nt_operand to) {
  long null;
  if (to.number && nt_expr_is_constant(to.number, &null)) {
    set_pointing(p, symbol, (nt_pointing){nt_pointing_of(p, symbol)->to, .is_lost = true});
    return;
  }
  nt_operand pointer = copy_of(p, convert(p, nt_as_pointer(p, to), symbol->type->of, false));
  // What its subscripts read may change while it stands.
  NT_EACH (nt_expr *, subscript, pointer.subscripts)
    if (!stays_the_same(*subscript)) {
      const char *name = nt_format(p->job, "%s_offset", symbol->name);
      nt_expr *saved = nt_expr_of(p->job, nt_add_local(p, name, (*subscript)->type, to.position), to.position);
      nt_add(p, nt_syntax_assignment(p->job, saved, *subscript));
      saved->variable->is_const = true;
      *subscript = saved;
    }
  set_pointing(p, symbol, (nt_pointing){.to = pointer});
}

void nt_lose_pointers(nt_parser *p, int moves) {
  for (int i = moves; i < p->moves.count; i++) {
    nt_binding *binding = nt_binding_of(p, p->moves.at[i].pointer);
    binding->pointing = NT_NEW(p->job, nt_pointing, p->moves.at[i].before->to, .is_lost = true);
  }
}

nt_operand nt_offset(nt_parser *p, nt_operand pointer, const char *symbol, nt_expr *count) {
  nt_job *job = p->job;
  const nt_type *wide = nt_type_named("long");
  pointer = copy_of(p, nt_as_pointer(p, pointer));
  long constant = 1;
  if (nt_expr_is_constant(count, &constant) && constant == 0)
    return pointer;
  if (count->type->floating)
    nt_fail(job, count->position, "a subscript must be an integer");
  // The address of a scalar has no subscript, and that of a struct's member cannot be stepped to the next.
  if (!pointer.subscripts.count) {
    nt_fail(job, pointer.position, "this points to one variable, not into an array");
    return pointer;
  }
  for (const nt_c_type *row = pointer.type->of; pointer.is_view && row->kind == NT_C_ARRAY; row = row->of) {
    if (!row->length)
      nt_fail(job, pointer.position, "the rows that this points to need a length");
    count = nt_expr_binary(job, "*", nt_expr_convert(job, count, wide), nt_parse_number_at(p, row->length, row->scope));
  }
  nt_expr **last = &pointer.subscripts.at[pointer.subscripts.count - 1];
  const bool starts_at_0 = nt_expr_is_constant(*last, &constant) && constant == 0 && symbol[0] == '+';
  *last = starts_at_0
              ? count
              : nt_expr_binary(job, symbol, nt_expr_convert(job, *last, wide), nt_expr_convert(job, count, wide));
  return pointer;
}

nt_operand nt_dereference(nt_parser *p, nt_operand pointer) {
  pointer = nt_as_pointer(p, pointer);
  if (pointer.is_address_of_pointer)
    return nt_named(p, pointer.pointer, pointer.position);
  return nt_object(p, pointer, pointer.type->of);
}

nt_operand nt_address_of(nt_parser *p, nt_operand object) {
  if (!object.type || object.is_address_of_pointer || (object.type->kind == NT_C_POINTER && !object.pointer)) {
    nt_fail(p->job, object.position, "only a variable or an element of an array has an address");
    return object;
  }
  object.number = NULL;
  object.is_address_of_pointer = object.pointer;
  object.type = pointer_to(p, object.type);
  return object;
}

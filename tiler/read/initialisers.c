// Turns the list in `double w[3] = {1, 2, 1}` into assignments.
#include "tiler/read/parser.h"

typedef struct element {
  long place; // counted through all dimensions
  nt_expr *value;
} element;

typedef struct list {
  nt_parser *p;
  nt_variable *array;
  long strides[NT_MAX_RANK + 1]; // the elements in a part with so many subscripts; 0 for an array of unknown length
  long next;
  NT_LIST(element) elements;
} list;

static void parse_braces(list *l, int rank) {
  nt_cursor *c = &l->p->at;
  const long first = l->next;
  nt_expect(c, "{");
  while (!l->p->job->failed && !nt_accept(c, "}")) {
    if (nt_is_one_of(nt_peek(c, 0)->text, ". ["))
      nt_fail(l->p->job, nt_peek(c, 0)->position, "a designator is not supported: list the elements in order");
    if (l->strides[rank] && l->next - first == l->strides[rank])
      nt_fail(l->p->job, nt_peek(c, 0)->position, "'%s' has too many initialisers", l->array->source_name);
    if (nt_token_is(nt_peek(c, 0), "{") && rank < l->array->dimensions.count && l->strides[rank + 1] &&
        l->next % l->strides[rank + 1] == 0) {
      parse_braces(l, rank + 1);
    } else {
      nt_expr *value = nt_parse_number(l->p);
      NT_PUSH(l->p->job, l->elements, (element){l->next++, value});
    }
    if (!nt_token_is(nt_peek(c, 0), "}"))
      nt_expect(c, ",");
  }
  l->next = l->strides[rank] ? first + l->strides[rank] : l->next;
}

static nt_syntax *assign(const list *l, nt_exprs subscripts, nt_expr *value) {
  const nt_expr target = {.kind = NT_VARIABLE,
                          .type = l->array->type,
                          .position = value->position,
                          .variable = l->array,
                          .operands = subscripts};
  return nt_syntax_assignment(l->p->job, nt_expr_create(l->p->job, target), value);
}

// The loops that zero the part with these subscripts.
static nt_syntax *zeroing(const list *l, nt_exprs subscripts) {
  nt_job *job = l->p->job;
  const nt_position position = l->array->position;
  nt_expr *zero = nt_expr_integer(job, 0, position);
  if (subscripts.count == l->array->dimensions.count)
    return assign(l, subscripts, zero);
  nt_syntax *loop = nt_syntax_create(job, NT_FOR, position), *body = nt_syntax_create(job, NT_BLOCK, position);
  loop->target = nt_expr_of(job, nt_add_local(l->p, "element", nt_type_named("long"), position), position);
  loop->target->variable->is_counter = true;
  loop->value = zero;
  loop->condition = nt_expr_binary(job, "<", loop->target, l->array->dimensions.at[subscripts.count]);
  loop->next = nt_expr_binary(job, "+", loop->target, nt_expr_integer(job, 1, position));
  NT_PUSH(job, subscripts, loop->target);
  NT_PUSH(job, body->children, zeroing(l, subscripts));
  NT_PUSH(job, loop->children, body);
  return loop;
}

void nt_parse_elements(nt_parser *p, nt_variable *array) {
  nt_job *job = p->job;
  const int rank = job->failed ? 0 : array->dimensions.count;
  list l = {.p = p, .array = array};
  l.strides[rank] = 1;
  for (int d = rank - 1; d >= 0; d--) {
    const nt_expr *dimension = array->dimensions.at[d];
    long length = 0;
    if (!l.strides[d + 1] || (dimension && (!nt_expr_is_constant(dimension, &length) || length < 1 ||
                                            length > INT32_MAX / l.strides[d + 1]))) {
      nt_fail(job, array->position, "an array with an initialiser needs a constant length: assign its elements");
      return;
    }
    l.strides[d] = length * l.strides[d + 1];
  }
  parse_braces(&l, 0);
  if (job->failed)
    return;
  if (array->is_pointer) {
    array->dimensions.at[0] = nt_expr_integer(job, (l.next + l.strides[1] - 1) / l.strides[1], array->position);
    array->is_pointer = false;
  }
  if (l.elements.count < l.next || l.next % l.strides[rank > 0])
    nt_add(p, zeroing(&l, (nt_exprs){0}));
  NT_EACH (const element, e, l.elements) {
    nt_exprs subscripts = {0};
    for (int d = 0; d < rank; d++)
      NT_PUSH(job, subscripts,
              nt_expr_integer(job, (d ? e->place % l.strides[d] : e->place) / l.strides[d + 1], e->value->position));
    nt_add(p, assign(&l, subscripts, e->value));
  }
}

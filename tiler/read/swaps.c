// A loop that swaps pointers is unrolled until they are back in their places. So
//
//   for (t = 0; t < steps; t++) { sweep from now to next; swap them; }
//
// becomes steps / 2 rounds of a sweep there and a sweep back, and one more sweep if `steps` is odd.
#include "tiler/read/parser.h"
#include "tiler/read/uses.h"

static bool point_alike(const nt_pointing *a, const nt_pointing *b) {
  bool alike = !a->is_lost && !b->is_lost && a->to.object == b->to.object && a->to.pointer == b->to.pointer &&
               a->to.subscripts.count == b->to.subscripts.count;
  for (int i = 0; alike && i < a->to.subscripts.count; i++)
    alike = nt_exprs_alike(a->to.subscripts.at[i], b->to.subscripts.at[i]);
  return alike;
}

// The pointers that an iteration reads as the one before left them.
static nt_rotation *find_carried(nt_parser *p, nt_parsed_loop parsed) {
  nt_rotation *rotation = NT_NEW(p->job, nt_rotation, .phases = 1);
  for (int i = parsed.moves; i < p->moves.count; i++) {
    const nt_move *move = &p->moves.at[i];
    bool is_first = true;
    for (int earlier = parsed.moves; earlier < i && is_first; earlier++)
      is_first = p->moves.at[earlier].pointer != move->pointer;
    if (is_first && move->before->last_read > parsed.clock)
      NT_PUSH(p->job, rotation->pointers, (nt_rotated){move->pointer, {move->before}});
  }
  return rotation;
}

static void enter_phase(const nt_rotation *rotation, int phase) {
  NT_EACH (const nt_rotated, rotated, rotation->pointers)
    rotated->pointer->binding->pointing = rotated->in_phase[phase];
}

static void leave_phases(nt_parser *p, const nt_rotation *rotation) {
  NT_EACH (const nt_rotated, rotated, rotation->pointers)
    rotated->pointer->binding->pointing = NT_NEW(p->job, nt_pointing, rotated->in_phase[0]->to, .is_lost = true);
}

static bool is_in_phase(const nt_rotation *rotation, int phase) {
  NT_EACH (const nt_rotated, rotated, rotation->pointers)
    if (!point_alike(rotated->pointer->binding->pointing, rotated->in_phase[phase]))
      return false;
  return true;
}

static nt_expr *with_constant(nt_job *job, nt_expr *left, const char *symbol, long right) {
  return nt_expr_binary(job, symbol, left, nt_expr_integer(job, right, left->position));
}

// Parses the body again, as iteration number `iteration`, into `block`.
static void add_iteration(nt_parser *p, nt_parsed_loop parsed, nt_expr *iteration, nt_syntax *block) {
  nt_job *job = p->job;
  const nt_syntax *loop = parsed.loop;
  long step = 1;
  nt_loop_has_step(loop, &step);
  nt_variable *counter = nt_add_local(p, parsed.counter->name, loop->target->type, loop->position);
  nt_expr *start = nt_expr_convert(job, nt_expr_convert(job, loop->value, counter->type), iteration->type);
  nt_expr *value = nt_expr_binary(job, "+", start, step == 1 ? iteration : with_constant(job, iteration, "*", step));
  NT_PUSH(job, block->children, nt_syntax_assignment(job, nt_expr_of(job, counter, loop->position), value));
  parsed.counter->binding->variable = counter;
  p->at.next = parsed.body;
  const nt_syntax *body = nt_parse_loop_body(p, &parsed.jumps);
  NT_EACH (nt_syntax *const, statement, body->children)
    NT_PUSH(job, block->children, *statement);
}

// Returns whether the pointers come back to their places.
static bool find_phases(nt_parser *p, nt_parsed_loop parsed, nt_rotation *rotation) {
  for (; !is_in_phase(rotation, 0); rotation->phases++) {
    if (rotation->phases == NT_MAX_PHASES || p->job->failed)
      return false;
    NT_EACH (nt_rotated, rotated, rotation->pointers) {
      rotated->in_phase[rotation->phases] = rotated->pointer->binding->pointing;
      if (rotated->pointer->binding->pointing->is_lost)
        return false;
    }
    p->at.next = parsed.body;
    nt_parse_loop_body(p, &parsed.jumps);
  }
  return true;
}

static void add_unrolled(nt_parser *p, nt_parsed_loop parsed, int phases, nt_expr *iterations) {
  nt_job *job = p->job;
  const nt_position position = parsed.loop->position;
  nt_syntax *rounds = nt_syntax_create(job, NT_FOR, position), *body = nt_syntax_create(job, NT_BLOCK, position);
  rounds->target = nt_expr_of(job, nt_add_local(p, parsed.counter->name, iterations->type, position), position);
  rounds->target->variable->is_counter = true;
  rounds->value = nt_expr_integer(job, 0, position);
  nt_expr *done = with_constant(job, rounds->target, "*", phases);
  rounds->condition = nt_expr_binary(job, "<=", with_constant(job, done, "+", phases), iterations);
  rounds->next = with_constant(job, rounds->target, "+", 1);
  p->loops++;
  for (int phase = 0; phase < phases; phase++)
    add_iteration(p, parsed, with_constant(job, done, "+", phase), body);
  p->loops--;
  NT_PUSH(job, rounds->children, body);
  nt_add(p, rounds);
  nt_expr *left = with_constant(job, iterations, "%", phases);
  for (int phase = 0; phase < phases - 1; phase++) {
    nt_syntax *one = nt_syntax_create(job, NT_BLOCK, position);
    add_iteration(p, parsed, with_constant(job, nt_expr_binary(job, "-", iterations, left), "+", phase), one);
    nt_add(p, nt_syntax_if(job, with_constant(job, left, ">", phase), one));
  }
}

static nt_expr *phase_after(nt_job *job, nt_expr *iterations, int phases) {
  return nt_expr_choice(job, with_constant(job, iterations, ">", 0), with_constant(job, iterations, "%", phases),
                        nt_expr_integer(job, 0, iterations->position));
}

void nt_add_loop(nt_parser *p, nt_parsed_loop parsed) {
  nt_syntax *loop = parsed.loop;
  nt_rotation *rotation = find_carried(p, parsed);
  if (!rotation->pointers.count || p->job->failed) {
    nt_lose_pointers(p, parsed.moves);
    nt_add(p, loop);
    return;
  }
  const char *name = rotation->pointers.at[0].pointer->name;
  nt_expr *iterations = nt_loop_iterations(p->job, loop);
  if (!find_phases(p, parsed, rotation))
    nt_fail(p->job, loop->position,
            "this loop moves '%s' on, and pointers can only be swapped: use a subscript, as in %s[i]", name, name);
  else if (parsed.jumps || !iterations || nt_syntax_assigns_any(loop, iterations) || p->loops || p->rotation)
    nt_fail(p->job, loop->position,
            "only one loop can swap pointers: an outermost one with a fixed count and no 'continue', as in for (int t "
            "= 0; t < steps; t++)");
  if (p->job->failed || !iterations)
    return;
  nt_expr *count = nt_expr_of(p->job, nt_add_local(p, "iterations", iterations->type, loop->position), loop->position);
  nt_add(p, nt_syntax_assignment(p->job, count, iterations));
  add_unrolled(p, parsed, rotation->phases, count);
  rotation->phase = phase_after(p->job, count, rotation->phases);
  rotation->outer_phase = phase_after(p->job, iterations, rotation->phases);
  nt_lose_pointers(p, parsed.moves);
  p->rotation = rotation;
  // What remains of the loop gives the counter its last value.
  loop->children.at[0]->children.count = 0;
  if (loop->left_in)
    nt_add(p, loop);
}

static bool names_rotated(const nt_parser *p) {
  nt_cursor end = p->at;
  nt_skip_statement(&end);
  for (int i = p->at.next; i < end.next; i++)
    NT_EACH (const nt_rotated, rotated, p->rotation->pointers)
      if (nt_token_is(&end.tokens.at[i], rotated->pointer->name))
        return true;
  return false;
}

bool nt_parse_in_phases(nt_parser *p) {
  nt_rotation *rotation = p->rotation;
  if (!rotation || !names_rotated(p))
    return false;
  const int first = p->at.next, moves = p->moves.count;
  p->rotation = NULL;
  for (int phase = 0; phase < rotation->phases; phase++) {
    p->at.next = first;
    enter_phase(rotation, phase);
    nt_add(p, nt_syntax_if(p->job, with_constant(p->job, rotation->phase, "==", phase), nt_parse_statement(p)));
    if (!is_in_phase(rotation, phase))
      nt_fail(p->job, p->at.tokens.at[first].position, "pointers that a loop has swapped cannot be moved again");
  }
  nt_lose_pointers(p, moves);
  leave_phases(p, rotation);
  p->rotation = rotation;
  return true;
}

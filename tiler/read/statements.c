// Parses statements and local declarations. Names are resolved as they are read, so the statements of nested braces can
// join one block.
#include "tiler/read/parser.h"
#include "tiler/read/uses.h"

static void parse_local(nt_parser *p, nt_symbol *symbol) {
  nt_cursor *c = &p->at;
  const nt_position position = c->tokens.at[symbol->token].position;
  if (nt_declare(c, symbol) != symbol || symbol->kind == NT_TYPE_NAME || symbol->type->kind == NT_C_FUNCTION)
    return;
  if (symbol->is_global)
    nt_fail(p->job, position, "an extern declaration cannot stand here: move '%s' to file scope", symbol->name);
  nt_bind_local(p, symbol);
  if (symbol->type->kind == NT_C_POINTER) {
    if (nt_accept(c, "="))
      nt_move_pointer(p, symbol, nt_parse_operand(p));
    return;
  }
  nt_variable *variable = nt_variable_of(p, symbol);
  if (symbol->is_static && !variable->is_const)
    nt_fail(p->job, position, "'%s' is static, and so outlives the loops: declare it before the scop", symbol->name);
  if (nt_accept(c, "=")) {
    if (nt_token_is(nt_peek(c, 0), "{"))
      nt_parse_elements(p, variable);
    else if (symbol->type->kind == NT_C_STRUCT)
      nt_assign_struct(p, nt_named(p, symbol, position), nt_parse_operand(p));
    else if (variable->dimensions.count)
      nt_fail(p->job, position, "'%s' cannot be set as a whole: assign each of its elements", symbol->name);
    else
      nt_add(p, nt_syntax_assignment(p->job, nt_expr_of(p->job, variable, position), nt_parse_number(p)));
  }
  if (variable->is_pointer)
    nt_fail(p->job, position, "'%s' needs a size in every dimension", symbol->name);
}

static bool starts_declaration(const nt_cursor *c) {
  return nt_starts_declaration(c, 0) || (nt_peek(c, 0)->kind == NT_NAME && nt_peek(c, 1)->kind == NT_NAME &&
                                         !nt_look_up(c, nt_peek(c, 0)->text) && !nt_token_is(nt_peek(c, 0), "else"));
}

// With its semicolon.
static void parse_declaration_or_expression(nt_parser *p) {
  nt_cursor *c = &p->at;
  if (starts_declaration(c)) {
    const nt_symbol specifiers = nt_parse_specifiers(c);
    for (bool more = !nt_token_is(nt_peek(c, 0), ";"); more; more = nt_accept(c, ",")) {
      nt_symbol *symbol = nt_parse_declarator(c, specifiers);
      if (symbol->name)
        parse_local(p, symbol);
      else
        nt_fail_expecting(c, "a name");
    }
  } else if (!nt_token_is(nt_peek(c, 0), ";")) {
    nt_parse_commas(p);
  }
  nt_expect(c, ";");
}

static nt_syntax *parse_into_new_block(nt_parser *p, void (*parse)(nt_parser *)) {
  nt_syntax *const outer = p->block;
  nt_syntax *block = p->block = nt_syntax_create(p->job, NT_BLOCK, nt_peek(&p->at, 0)->position);
  parse(p);
  p->block = outer;
  return block;
}

nt_syntax *nt_parse_statement(nt_parser *p) {
  nt_rotation *const rotation = p->rotation;
  nt_enter(&p->at);
  nt_syntax *block = parse_into_new_block(p, nt_parse_into_block);
  nt_leave(&p->at);
  p->rotation = rotation;
  return block;
}

nt_syntax *nt_parse_loop_body(nt_parser *p, bool *jumps) {
  const nt_frame outside = p->frame;
  p->frame.jump_scopes++;
  p->frame.has_jumped = false;
  nt_syntax *body = nt_parse_statement(p);
  *jumps = p->frame.has_jumped;
  nt_remove_jumps(p, body);
  p->frame = outside;
  return body;
}

// The variable that a loop's third part starts with. The cursor stands at the second.
static nt_symbol *stepped_symbol(nt_cursor c) {
  nt_skip_to(&c, ";");
  do
    c.next++;
  while (nt_is_one_of(nt_peek(&c, 0)->text, "++ -- ("));
  return nt_look_up(&c, nt_peek(&c, 0)->text);
}

// Takes the assignment to the counter out of a loop's first part. NULL unless the others may all run before it.
static const nt_syntax *take_start(nt_syntax *head, const nt_variable *counter) {
  const nt_syntax *start = NULL;
  int kept = 0;
  NT_EACH (nt_syntax *const, part, head->children) {
    if (start && (nt_syntax_mentions(*part, counter) || (*part)->kind != NT_ASSIGNMENT ||
                  nt_expr_mentions(start->value, (*part)->target->variable)))
      return NULL;
    if ((*part)->kind == NT_ASSIGNMENT && (*part)->target->variable == counter)
      start = *part;
    else
      head->children.at[kept++] = *part;
  }
  head->children.count = kept;
  return start;
}

static void parse_step(nt_parser *p) {
  nt_parse_commas(p);
}

// Each loop counts with a variable of its own, even where the source declares one for several.
static bool parse_head(nt_parser *p, nt_parsed_loop *parsed) {
  nt_cursor *c = &p->at;
  nt_syntax *loop = parsed->loop, *const block = p->block;
  const int first = c->next;
  nt_syntax *head = parse_into_new_block(p, parse_declaration_or_expression);
  nt_symbol *symbol = parsed->counter = stepped_symbol(*c);
  nt_variable *variable = symbol ? nt_binding_of(p, symbol)->variable : NULL;
  if (symbol && (nt_is_pointer_variable(symbol) || (variable && variable->type->floating)))
    nt_fail(p->job, loop->position, "a loop must count with an integer, as in for (int i = 0; i < n; i++)");
  const nt_syntax *start = variable && !variable->dimensions.count ? take_start(head, variable) : NULL;
  if (!start || start->compound) {
    nt_fail(p->job, loop->position, "a loop must set and step one counter, as in for (int i = 0; i < n; i++)");
    return false;
  }
  NT_EACH (nt_syntax *const, part, head->children)
    nt_add(p, *part);
  if (symbol->token < first || symbol->token > c->next) {
    loop->left_in = variable;
    variable = symbol->binding->variable = nt_add_local(p, symbol->name, variable->type, start->position);
  }
  loop->target = nt_expr_of(p->job, variable, start->position);
  loop->value = start->value;
  p->block = NULL;
  loop->condition = nt_parse_number(p);
  p->block = block;
  nt_expect(c, ";");
  const int moves = p->moves.count;
  const nt_syntax *step = parse_into_new_block(p, parse_step);
  const nt_syntax *only = step->children.count == 1 ? step->children.at[0] : NULL;
  if (!only || only->kind != NT_ASSIGNMENT || only->target->variable != variable || p->moves.count > moves) {
    nt_fail(p->job, step->position, "a loop must step only its counter: compute the others from '%s'", symbol->name);
    return false;
  }
  loop->next = only->value;
  variable->is_counter = true;
  nt_expect(c, ")");
  return true;
}

static void parse_for(nt_parser *p, nt_position position) {
  nt_cursor *c = &p->at;
  nt_symbol *const scope = c->scope;
  nt_parsed_loop parsed = {.loop = nt_syntax_create(p->job, NT_FOR, position)};
  nt_expect(c, "(");
  if (!parse_head(p, &parsed))
    return;
  parsed.body = c->next;
  parsed.moves = p->moves.count;
  parsed.clock = p->clock;
  p->loops++;
  nt_syntax *body = nt_parse_loop_body(p, &parsed.jumps);
  p->loops--;
  NT_PUSH(p->job, parsed.loop->children, body);
  nt_add_loop(p, parsed);
  if (parsed.loop->left_in)
    parsed.counter->binding->variable = parsed.loop->left_in;
  c->scope = scope;
}

static void parse_if(nt_parser *p, nt_position position) {
  nt_syntax *branch = nt_syntax_create(p->job, NT_IF, position);
  nt_expect(&p->at, "(");
  branch->condition = nt_number_of(p, nt_parse_commas(p));
  nt_expect(&p->at, ")");
  do {
    const int moves = p->moves.count;
    nt_syntax *arm = nt_parse_statement(p);
    NT_PUSH(p->job, branch->children, arm);
    nt_lose_pointers(p, moves);
  } while (branch->children.count == 1 && nt_accept(&p->at, "else"));
  nt_add(p, branch);
}

// As macros use it.
static void parse_do_once(nt_parser *p, nt_position position) {
  const int moves = p->moves.count;
  bool jumps;
  const nt_syntax *body = nt_parse_loop_body(p, &jumps);
  NT_EACH (nt_syntax *const, statement, body->children)
    nt_add(p, *statement);
  if (jumps)
    nt_lose_pointers(p, moves);
  nt_expect(&p->at, "while");
  if (!nt_accept(&p->at, "(") || !nt_accept(&p->at, "0") || !nt_accept(&p->at, ")"))
    nt_fail(p->job, position, "a 'do' loop has no known count: use a for loop, as in for (int i = 0; i < n; i++)");
  nt_expect(&p->at, ";");
}

static void parse_jump(nt_parser *p, const nt_token *word) {
  const bool returns = nt_token_is(word, "return");
  if (returns && (p->frame.jump_scopes || !p->frame.may_return))
    nt_fail(p->job, word->position, "'return' cannot leave a loop or a scop: put the rest under an if");
  else if (!returns && !p->frame.jump_scopes)
    nt_fail(p->job, word->position, "this 'continue' leaves the scop: put the rest under an if");
  if (returns && p->frame.result)
    nt_add(p, nt_syntax_assignment(p->job, p->frame.result, nt_parse_number(p)));
  p->frame.has_jumped = true;
  nt_add(p, nt_syntax_create(p->job, NT_JUMP, word->position));
  nt_expect(&p->at, ";");
}

static void parse_block(nt_parser *p) {
  nt_cursor *c = &p->at;
  nt_symbol *const scope = c->scope;
  nt_enter(c);
  while (!p->job->failed && !nt_accept(c, "}"))
    if (!nt_accept(c, "#pragma scop") && !nt_accept(c, "#pragma endscop"))
      nt_parse_into_block(p);
  nt_leave(c);
  c->scope = scope;
}

static const char *refusal_of(const char *word) {
  static const char *const refusals[][2] = {
      {"while", "a 'while' loop has no known count: use a for loop, as in for (int i = 0; i < n; i++)"},
      {"break", "'break' leaves a loop without a known count: put the test in its bound, or use 'continue'"},
      {"switch", "'switch' is not supported: use if and else"},
      {"goto", "'goto' is not supported: use if, else or continue"},
      {"asm __asm __asm__", "assembly cannot be tiled: move it out of the scop"},
  };
  for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
    if (nt_is_one_of(word, refusals[i][0]))
      return refusals[i][1];
  return NULL;
}

void nt_parse_into_block(nt_parser *p) {
  nt_cursor *c = &p->at;
  while (nt_peek(c, 0)->kind == NT_NAME && nt_token_is(nt_peek(c, 1), ":")) { // a label that nothing can jump to
    c->next += 2;
    if (nt_is_one_of(nt_peek(c, 0)->text, "}") || nt_peek(c, 0)->kind == NT_SCOP || nt_peek(c, 0)->kind == NT_ENDSCOP)
      return;
  }
  const nt_token *word = nt_peek(c, 0);
  if (refusal_of(word->text))
    nt_fail(p->job, word->position, "%s", refusal_of(word->text));
  else if (!nt_starts_declaration(c, 0) && nt_parse_in_phases(p))
    return;
  else if (nt_accept(c, "for"))
    parse_for(p, word->position);
  else if (nt_accept(c, "if"))
    parse_if(p, word->position);
  else if (nt_accept(c, "do"))
    parse_do_once(p, word->position);
  else if (nt_accept(c, "return") || nt_accept(c, "continue"))
    parse_jump(p, word);
  else if (nt_accept(c, "{"))
    parse_block(p);
  else
    parse_declaration_or_expression(p);
}

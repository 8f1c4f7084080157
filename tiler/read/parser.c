// Finds the function that holds the scop and parses its declarations and statements. The rest of the file, which
// after cc -E is mostly system headers, is only searched for typedefs.
#include "tiler/read/parser.h"

enum { MAX_TYPEDEFS = 4096, MAX_FUNCTION_TOKENS = 1 << 16 };
enum { BODY_NESTING = 2 }; // the function's statement, and its braces

static nt_syntax *parse_statement(nt_parser *p);

static nt_syntax *create(nt_parser *p, nt_syntax_kind kind) {
  return NT_NEW(p->job, nt_syntax, .kind = kind, .position = nt_peek(p, 0)->position);
}

static bool name_is_taken(const nt_parser *p, const char *name) {
  for (int i = 0; i < p->function.variables.count; i++)
    if (strcmp(p->function.variables.at[i]->name, name) == 0)
      return true;
  return false;
}

static nt_variable *declare(nt_parser *p, const nt_type *type, bool is_const, nt_role role) {
  const nt_token *name = nt_peek(p, 0);
  nt_variable *variable = NT_NEW(p->job, nt_variable, .source_name = name->text, .type = type, .role = role,
                                 .position = name->position, .is_const = is_const);
  if (nt_token_is(name, "*"))
    nt_fail(p->job, name->position,
            "pointers are not supported: declare an array with its sizes, as in double A[n][m]");
  else if (name->kind != NT_NAME)
    nt_fail_expecting(p, "a name");
  else if (p->function.variables.count == NT_MAX_VARIABLES)
    nt_fail(p->job, name->position, "the function passes the limit of %d variables", NT_MAX_VARIABLES);
  nt_take_name(p, variable);
  variable->name = variable->legal_name = nt_legal_name(p->job, name->text, p->prefix ? p->prefix : p->function.name);
  for (int n = 2; name_is_taken(p, variable->name); n++)
    variable->name = nt_format(p->job, "%s_%d", variable->legal_name, n);

  while (nt_accept(p, "[")) {
    while (nt_is_one_of(nt_peek(p, 0)->text, "restrict __restrict __restrict__ const static"))
      p->next++;
    if (nt_token_is(nt_peek(p, 0), "]"))
      nt_fail(p->job, nt_peek(p, 0)->position, "'%s' needs a size in every dimension", name->text);
    NT_PUSH(p->job, variable->dimensions, nt_parse_expression(p));
    nt_expect(p, "]");
  }
  if (variable->dimensions.count > NT_MAX_RANK)
    nt_fail(p->job, name->position, "'%s' passes the limit of %d dimensions", name->text, NT_MAX_RANK);
  NT_PUSH(p->job, p->function.variables, variable);
  NT_PUSH(p->job, p->visible, variable);
  return variable;
}

static const nt_type *expect_type(nt_parser *p, bool *is_const) {
  const int start = p->next;
  const nt_type *type = nt_parse_type(p, is_const);
  if (type)
    return type;
  p->next = start;
  nt_fail_expecting(p, "float, double or an integer type");
  return nt_type_named("int");
}

static nt_expr *reference_to(nt_parser *p, nt_variable *variable) {
  return nt_expr_create(
      p->job,
      (nt_expr){.kind = NT_VARIABLE, .type = variable->type, .position = variable->position, .variable = variable});
}

static void add_assignment(nt_parser *p, nt_syntax *block, nt_expr *target, nt_expr *value, bool compound) {
  if (target->variable)
    target->variable->assignments++;
  NT_PUSH(p->job, block->children,
          NT_NEW(p->job, nt_syntax, .kind = NT_ASSIGNMENT, .position = target->position, .end = p->next,
                 .target = target, .value = value, .compound = compound));
}

static void parse_declaration(nt_parser *p, nt_syntax *block) {
  bool is_const = false;
  const nt_type *type = expect_type(p, &is_const);
  do {
    nt_variable *variable = declare(p, type, is_const, NT_TEMPORARY);
    if (!nt_accept(p, "="))
      continue;
    if (variable->dimensions.count)
      nt_fail(p->job, variable->position, "an array cannot have an initialiser here: assign its elements");
    add_assignment(p, block, reference_to(p, variable), nt_parse_expression(p), false);
  } while (nt_accept(p, ","));
}

static bool is_assignment(const nt_token *token) {
  return nt_is_one_of(token->text, "= += -= *= /= %= &= |= ^= <<= >>=");
}

static bool assignment_follows(const nt_parser *p) {
  int ahead = 1;
  for (int open = 0; nt_peek(p, ahead)->kind != NT_END && (open || nt_token_is(nt_peek(p, ahead), "[")); ahead++)
    open += nt_token_is(nt_peek(p, ahead), "[") - nt_token_is(nt_peek(p, ahead), "]");
  return nt_peek(p, 0)->kind == NT_NAME && is_assignment(nt_peek(p, ahead));
}

// Returns its target. `a = b = c` becomes `b = c; a = b`.
static nt_expr *parse_assignment(nt_parser *p, nt_syntax *block) {
  const nt_token *symbol = nt_peek(p, 0);
  const bool prefix = nt_accept(p, "++") || nt_accept(p, "--");
  nt_expr *target = nt_parse_reference(p), *value;
  if (target->variable && target->variable->is_const)
    nt_fail(p->job, target->position, "'%s' is const", target->variable->source_name);
  if (!prefix)
    symbol = nt_peek(p, 0);
  const bool compound = !nt_token_is(symbol, "=");
  if (compound)
    nt_note_read(p, target->variable);
  if (prefix || nt_accept(p, "++") || nt_accept(p, "--")) {
    value = nt_integer(p, "1");
  } else {
    if (!is_assignment(symbol))
      nt_fail_expecting(p, "an assignment");
    p->next++;
    nt_enter(p);
    if (assignment_follows(p)) {
      value = parse_assignment(p, block);
      p->next++; // the read comes after that assignment
      nt_note_read(p, value->variable);
      p->next--;
    } else {
      value = nt_parse_expression(p);
    }
    nt_leave(p);
  }
  if (compound && !p->job->failed)
    value = nt_binary(p, nt_duplicate(p->job, symbol->text, strlen(symbol->text) - 1), symbol->position, target, value);
  add_assignment(p, block, target, value, compound);
  return target;
}

static nt_syntax *parse_for(nt_parser *p) {
  nt_syntax *loop = create(p, NT_FOR), *head = create(p, NT_BLOCK);
  const int visible = p->visible.count;
  nt_expect(p, "for");
  nt_expect(p, "(");
  if (nt_starts_type(p, 0))
    parse_declaration(p, head);
  else if (!nt_token_is(nt_peek(p, 0), ";"))
    parse_assignment(p, head);
  if (head->children.count != 1 || nt_token_is(nt_peek(p, 0), ","))
    nt_fail(p->job, loop->position, "a loop must start by setting one counter");
  nt_expect(p, ";");
  loop->condition = nt_parse_expression(p);
  nt_expect(p, ";");
  parse_assignment(p, head);
  nt_expect(p, ")");
  if (!p->job->failed) {
    const nt_syntax *start = head->children.at[0], *step = head->children.at[1];
    nt_variable *counter = start->target->variable;
    if (counter->type->floating || counter->dimensions.count || counter->role != NT_TEMPORARY)
      nt_fail(p->job, start->position, "a loop's counter must be a local integer variable");
    if (step->target->variable != counter || head->children.count != 2)
      nt_fail(p->job, step->position, "a loop must step its own counter, '%s'", counter->source_name);
    counter->is_counter = true;
    loop->target = start->target;
    loop->value = start->value;
    loop->next = step->value;
  }
  NT_PUSH(p->job, loop->children, parse_statement(p));
  loop->end = p->next;
  p->visible.count = visible;
  return loop;
}

static nt_syntax *parse_if(nt_parser *p) {
  nt_syntax *branch = create(p, NT_IF);
  nt_expect(p, "if");
  nt_expect(p, "(");
  branch->condition = nt_parse_expression(p);
  nt_expect(p, ")");
  NT_PUSH(p->job, branch->children, parse_statement(p));
  if (nt_accept(p, "else"))
    NT_PUSH(p->job, branch->children, parse_statement(p));
  branch->end = p->next;
  return branch;
}

static void parse_block(nt_parser *p, nt_syntax *block);

static bool tokens_are(const nt_parser *p, const char *first, const char *second, const char *third) {
  return nt_token_is(nt_peek(p, 0), first) && nt_token_is(nt_peek(p, 1), second) && nt_token_is(nt_peek(p, 2), third);
}

static void parse_into(nt_parser *p, nt_syntax *block) {
  const nt_token *token = nt_peek(p, 0);
  if (nt_token_is(token, "for") || nt_token_is(token, "if")) {
    NT_PUSH(p->job, block->children, token->text[0] == 'f' ? parse_for(p) : parse_if(p));
  } else if (nt_token_is(token, "{")) {
    parse_block(p, block);
  } else if (p->nesting == BODY_NESTING && tokens_are(p, "return", ";", "}")) {
    p->next += 2;
  } else if (tokens_are(p, "(", "void", ")")) {
    p->next += 3;
    const nt_variable *unused = nt_find_variable(p, nt_peek(p, 0)->text);
    if (!unused)
      nt_fail_expecting(p, "a variable");
    nt_take_name(p, unused);
    nt_expect(p, ";");
  } else if (nt_is_one_of(token->text, "while do switch goto break continue return")) {
    nt_fail(p->job, token->position, "'%s' is not static control: use for loops and affine ifs", token->text);
  } else if (token->kind == NT_NAME && nt_token_is(nt_peek(p, 1), "(")) {
    nt_fail(p->job, token->position, "cannot call '%s': a statement must be an assignment", token->text);
  } else {
    p->next += nt_token_is(token, "static") && nt_token_is(nt_peek(p, 1), "const");
    if (nt_starts_type(p, 0) || (token->kind == NT_NAME && nt_peek(p, 1)->kind == NT_NAME))
      parse_declaration(p, block);
    else if (!nt_token_is(token, ";"))
      do
        parse_assignment(p, block);
      while (nt_accept(p, ","));
    nt_expect(p, ";");
  }
}

// Names are resolved as they are read, so the statements of nested braces can join one block.
static void parse_block(nt_parser *p, nt_syntax *block) {
  const int visible = p->visible.count;
  nt_enter(p);
  nt_expect(p, "{");
  while (!p->job->failed && !nt_accept(p, "}"))
    if (!nt_accept(p, "#pragma scop") && !nt_accept(p, "#pragma endscop"))
      parse_into(p, block);
  nt_leave(p);
  p->visible.count = visible;
}

static nt_syntax *parse_statement(nt_parser *p) {
  nt_syntax *block = create(p, NT_BLOCK);
  nt_enter(p);
  parse_into(p, block);
  nt_leave(p);
  block->end = p->next;
  return block;
}

static void parse_function(nt_parser *p) {
  nt_function *function = &p->function;
  while (nt_is_one_of(nt_peek(p, 0)->text, "static inline extern"))
    p->next++;
  if (!nt_accept(p, "void"))
    nt_fail_expecting(p, "a function that returns void");
  if (nt_peek(p, 0)->kind != NT_NAME)
    nt_fail_expecting(p, "the function's name");
  function->name = nt_peek(p, 0)->text;
  const int first = ++p->next;
  nt_expect(p, "(");
  do {
    bool is_const = false;
    const nt_type *type = expect_type(p, &is_const);
    nt_variable *parameter = declare(p, type, is_const, NT_SCALAR);
    if (parameter->dimensions.count)
      parameter->role = NT_ARRAY;
  } while (nt_accept(p, ","));
  nt_expect(p, ")");
  function->parameter_count = function->variables.count;
  if (!nt_token_is(nt_peek(p, 0), "{"))
    nt_fail_expecting(p, "'{'");
  function->body = parse_statement(p);

  p->visible.count = 0; // a parameter hides a typedef only from its own name on
  for (int i = first, mention = 0; i < p->next && !p->job->failed; i++) {
    nt_token token = p->tokens.at[i];
    if (token.conditional)
      nt_fail(p->job, token.position, "this depends on an #if: pass the file through `cc -E` first");
    const nt_type *type = token.kind == NT_NAME ? nt_find_typedef(p, token.text) : NULL;
    if (mention < p->mentions.count && p->mentions.at[mention].token == i)
      token.text = p->mentions.at[mention++].variable->name;
    else if (type)
      token.text = type->name;
    NT_PUSH(p->job, function->tokens, token);
  }
}

static void read_typedef(nt_parser *p, int start) {
  bool is_const = false;
  p->next = start;
  if (p->tokens.at[start].conditional || !nt_accept(p, "typedef"))
    return;
  const nt_type *type = nt_parse_type(p, &is_const);
  if (!type || !nt_token_is(nt_peek(p, 1), ";"))
    return;
  if (p->typedefs.count == MAX_TYPEDEFS)
    nt_fail(p->job, nt_peek(p, 0)->position, "the file passes the limit of %d typedefs of numbers", MAX_TYPEDEFS);
  NT_PUSH(p->job, p->typedefs, (nt_typedef){nt_peek(p, 0)->text, type});
}

// Before it is parsed, since a token takes a hundred times its bytes from then on.
static void check_length(const nt_parser *p) {
  for (int ahead = 0, braces = 0; nt_peek(p, ahead)->kind != NT_END; ahead++) {
    const nt_token *token = nt_peek(p, ahead);
    if (ahead == MAX_FUNCTION_TOKENS)
      nt_fail(p->job, token->position, "the function passes the limit of %d tokens", MAX_FUNCTION_TOKENS);
    braces += nt_token_is(token, "{");
    if (nt_token_is(token, "}") && --braces == 0)
      return;
  }
}

static void check_pragmas(nt_parser *p) {
  int seen = 0;
  for (const nt_token *token = p->tokens.at; token->kind != NT_END; token++) {
    if (token->kind != NT_SCOP && token->kind != NT_ENDSCOP)
      continue;
    if (seen == 2 || token->kind != (seen ? NT_ENDSCOP : NT_SCOP))
      nt_fail(p->job, token->position, "a file takes one '#pragma scop' and then one '#pragma endscop'");
    if (seen++ == 0)
      p->job->subject = token->position;
  }
  if (seen < 2)
    nt_fail(p->job, p->job->subject,
            seen ? "this '#pragma scop' has no '#pragma endscop'"
                 : "no scop: put the loops between '#pragma scop' and '#pragma endscop'");
}

nt_function nt_parse(nt_job *job, nt_tokens tokens, const char *prefix) {
  nt_parser p = {.job = job, .tokens = tokens, .prefix = prefix};
  check_pragmas(&p);
  int start = 0, braces = 0, parentheses = 0; // of the declaration at file scope that is being passed
  for (int i = 0; !job->failed && tokens.at[i].kind != NT_SCOP; i++) {
    const nt_token *token = &tokens.at[i];
    braces += nt_token_is(token, "{") - nt_token_is(token, "}");
    parentheses += nt_token_is(token, "(") - nt_token_is(token, ")");
    if (braces == 0 && parentheses == 0 && nt_is_one_of(token->text, "; }")) {
      read_typedef(&p, start);
      start = i + 1;
    }
  }
  if (braces <= 0)
    nt_fail(job, job->subject, "'#pragma scop' must be inside a function");
  p.next = start;
  check_length(&p);
  parse_function(&p);
  return p.function;
}

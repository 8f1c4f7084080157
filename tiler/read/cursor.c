// Moves through the tokens, and keeps the scopes.
#include "tiler/read/declarations.h"

const nt_token *nt_peek(const nt_cursor *c, int ahead) {
  const int last = c->tokens.count - 1;
  return &c->tokens.at[c->job->failed || c->next + ahead > last ? last : c->next + ahead];
}

bool nt_accept(nt_cursor *c, const char *text) {
  const bool found = nt_token_is(nt_peek(c, 0), text);
  c->next += found;
  return found;
}

void nt_fail_expecting(nt_cursor *c, const char *what) {
  const nt_token *found = nt_peek(c, 0);
  nt_fail(c->job, found->position, "expected %s, found %s", what,
          found->kind == NT_END ? "the end of the file" : nt_format(c->job, "'%.40s'", found->text));
}

void nt_expect(nt_cursor *c, const char *text) {
  if (!nt_accept(c, text))
    nt_fail_expecting(c, nt_format(c->job, "'%s'", text));
}

void nt_enter(nt_cursor *c) {
  if (++c->nesting > NT_MAX_NESTING)
    nt_fail(c->job, nt_peek(c, 0)->position, "the code nests deeper than the limit of %d", NT_MAX_NESTING);
}

void nt_leave(nt_cursor *c) {
  c->nesting--;
}

static bool is_bracket(const nt_token *token, const char *brackets) {
  return token->kind == NT_SYMBOL && strchr(brackets, token->text[0]);
}

// A pragma ends all skipping, so that a missing bracket cannot hide a scop.
static bool ends_skipping(const nt_token *token) {
  return token->kind == NT_END || token->kind == NT_SCOP || token->kind == NT_ENDSCOP;
}

void nt_skip(nt_cursor *c) {
  int open = 0;
  do {
    const nt_token *token = nt_peek(c, 0);
    if (ends_skipping(token))
      return;
    open += is_bracket(token, "([{") - is_bracket(token, ")]}");
    c->next++;
  } while (open > 0);
}

void nt_skip_to(nt_cursor *c, const char *stops) {
  while (!ends_skipping(nt_peek(c, 0)) && !is_bracket(nt_peek(c, 0), ")]}") && !is_bracket(nt_peek(c, 0), stops))
    nt_skip(c);
}

void nt_skip_statement(nt_cursor *c) {
  // The statements that these hold come last, so they need no recursion.
  int open_ifs = 0;
  for (bool goes_on = true; goes_on;) {
    while (nt_is_one_of(nt_peek(c, 0)->text, "for while if switch")) {
      open_ifs += nt_token_is(nt_peek(c, 0), "if");
      c->next++;
      nt_skip(c);
    }
    if (nt_token_is(nt_peek(c, 0), "{")) {
      nt_skip(c);
    } else {
      nt_skip_to(c, ";");
      nt_accept(c, ";");
    }
    goes_on = open_ifs-- > 0 && nt_accept(c, "else");
  }
}

static nt_symbol **chain_of(const nt_cursor *c, const char *name) {
  unsigned hash = 0;
  for (; *name; name++)
    hash = (hash * 31 + (unsigned char)*name) % NT_GLOBAL_CHAINS;
  return &c->globals[hash];
}

static nt_symbol *find_in(nt_symbol *chain, const char *name) {
  while (chain && strcmp(chain->name, name) != 0)
    chain = chain->outer;
  return chain;
}

nt_symbol *nt_look_up(const nt_cursor *c, const char *name) {
  nt_symbol *local = find_in(c->scope, name);
  return local ? local : find_in(*chain_of(c, name), name);
}

nt_symbol *nt_declare(nt_cursor *c, nt_symbol *symbol) {
  const bool is_local = c->in_function && symbol->type->kind != NT_C_FUNCTION;
  nt_symbol **chain = is_local ? &c->scope : chain_of(c, symbol->name);
  nt_symbol *first = is_local ? NULL : find_in(*chain, symbol->name);
  if (!first) {
    symbol->is_global |= !is_local;
    symbol->outer = *chain;
    return *chain = symbol;
  }
  // A later declaration may complete an earlier one, but not undo a definition.
  if (!first->initialiser && (symbol->type->kind != NT_C_ARRAY || symbol->type->length)) {
    first->type = symbol->type;
    first->kind = symbol->kind;
  }
  return first;
}

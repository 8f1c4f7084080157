// What the code around a scop does with a variable, judged from its tokens. Where they leave a doubt, it may do
// anything.
#include "tiler/read/file.h"

static const nt_token *token_at(const nt_file *file, int number) {
  return &file->text.tokens.at[number];
}

static bool names(const nt_file *file, int number, const nt_symbol *symbol) {
  return number != symbol->token && nt_token_is(token_at(file, number), symbol->name) &&
         !nt_is_one_of(token_at(file, number - 1)->text, ". ->");
}

// The nearest token on one side that is no parenthesis.
static const char *neighbour(const nt_file *file, int number, int direction) {
  do
    number += direction;
  while (nt_token_is(token_at(file, number), direction < 0 ? "(" : ")"));
  return token_at(file, number)->text;
}

static bool outlasts_the_call(const nt_symbol *symbol) {
  return symbol->is_global || symbol->is_static;
}

// What the scop itself does with an address, the parser follows.
bool nt_is_exposed(const nt_file *file, const nt_marked *scop, const nt_symbol *symbol) {
  for (int i = scop->function->initialiser; i < scop->function_end; i++)
    if ((i < scop->begin || i > scop->end) && names(file, i, symbol) && strcmp(neighbour(file, i, -1), "&") == 0)
      return !symbol->is_register;
  return outlasts_the_call(symbol);
}

bool nt_is_assigned(const nt_file *file, const nt_marked *scop, const nt_symbol *symbol) {
  for (int i = scop->function->initialiser; i < scop->function_end; i++)
    if (names(file, i, symbol) && (nt_is_one_of(neighbour(file, i, -1), "& ++ --") ||
                                   nt_is_one_of(neighbour(file, i, 1), "= += -= *= /= %= &= |= ^= <<= >>= ++ --")))
      return true;
  return false;
}

// If the token starts `x = ...` as a statement or in the head of a `for`, the end of the code that surely comes after
// that assignment. Otherwise the token itself.
static int end_of_overwritten(const nt_file *file, int number, const nt_symbol *symbol) {
  const bool starts_loop =
      nt_token_is(token_at(file, number - 1), "(") && nt_token_is(token_at(file, number - 2), "for");
  if (!nt_token_is(token_at(file, number + 1), "=") ||
      !(starts_loop || nt_is_one_of(token_at(file, number - 1)->text, "; { }") ||
        token_at(file, number - 1)->kind == NT_ENDSCOP))
    return number;
  nt_cursor c = file->cursor;
  c.next = number;
  nt_skip_to(&c, ";");
  for (int i = number + 1; i < c.next; i++)
    if (names(file, i, symbol))
      return number;
  if (starts_loop) {
    c.next = number - 2;
    nt_skip_statement(&c);
  } else {
    nt_skip_to(&c, "");
  }
  return c.next - 1;
}

bool nt_lives_on(const nt_file *file, const nt_marked *scop, const nt_symbol *symbol) {
  bool jumps = false;
  for (int i = scop->function->initialiser; i < scop->function_end; i++)
    jumps |= nt_is_one_of(token_at(file, i)->text, "goto case");
  for (int i = scop->function->initialiser; scop->in_loop && i < scop->begin; i++)
    if (names(file, i, symbol))
      return true;
  for (int i = scop->end; i < scop->function_end; i++)
    if (names(file, i, symbol)) {
      const int end = jumps ? i : end_of_overwritten(file, i, symbol);
      if (end <= i)
        return true;
      i = end;
    }
  return nt_is_exposed(file, scop, symbol);
}

bool nt_is_named_after(const nt_file *file, const nt_marked *scop, const nt_symbol *symbol) {
  for (int i = scop->end, open = 0; i < scop->function_end && open >= 0; i++) {
    if (names(file, i, symbol))
      return true;
    open += nt_token_is(token_at(file, i), "{") - nt_token_is(token_at(file, i), "}");
  }
  return false;
}

// What the two halves of the parser share. After an error every token reads as NT_END, which unwinds the descent.
#pragma once

#include "tiler/read/syntax.h"

typedef struct nt_typedef {
  const char *name;
  const nt_type *type;
} nt_typedef;

typedef struct nt_mention {
  int token;
  const nt_variable *variable;
} nt_mention;

typedef struct nt_parser {
  nt_job *job;
  nt_tokens tokens;
  const char *prefix;
  int next, nesting;
  NT_LIST(nt_typedef) typedefs;
  nt_variables visible;         // innermost last
  NT_LIST(nt_mention) mentions; // of variables, in order
  nt_function function;
} nt_parser;

const nt_token *nt_peek(const nt_parser *p, int ahead);
bool nt_accept(nt_parser *p, const char *text);
void nt_expect(nt_parser *p, const char *text);
void nt_fail_expecting(nt_parser *p, const char *what);

// Brackets one level of recursion.
void nt_enter(nt_parser *p);
void nt_leave(nt_parser *p);

nt_variable *nt_find_variable(const nt_parser *p, const char *name);

// Passes over the next token, which names the variable.
void nt_take_name(nt_parser *p, const nt_variable *variable);

const nt_type *nt_find_typedef(const nt_parser *p, const char *name);

bool nt_starts_type(const nt_parser *p, int ahead);

// Specifiers and qualifiers. NULL if they name no type that the tiler handles.
const nt_type *nt_parse_type(nt_parser *p, bool *is_const);

// Without assignments and commas.
nt_expr *nt_parse_expression(nt_parser *p);

// A variable with its subscripts, not counted as a read.
nt_expr *nt_parse_reference(nt_parser *p);

void nt_note_read(const nt_parser *p, nt_variable *variable);
nt_expr *nt_integer(nt_parser *p, const char *text);
nt_expr *nt_binary(nt_parser *p, const char *symbol, nt_position position, nt_expr *left, nt_expr *right);

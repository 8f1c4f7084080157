// C's types and scopes. Declarations are skimmed, since most come from system headers: what the tiler cannot use is
// noted, and refused only where a scop needs it.
#pragma once

#include "tiler/read/syntax.h"

typedef struct nt_symbol nt_symbol;
typedef NT_LIST(nt_symbol *) nt_symbols;

typedef enum { NT_C_NUMBER, NT_C_VOID, NT_C_POINTER, NT_C_ARRAY, NT_C_FUNCTION, NT_C_STRUCT, NT_C_OTHER } nt_c_kind;

typedef struct nt_c_type {
  nt_c_kind kind;
  bool is_const, is_restrict;
  const nt_type *number;
  const char *description;    // of NT_C_OTHER, for a message: "a union"
  const struct nt_c_type *of; // what it points to, holds or returns
  int length;                 // the first token of an array's length, or 0
  nt_symbol *scope;           // in which that is written
  nt_symbols *members;        // of a struct, or a function's parameters
} nt_c_type;

typedef enum { NT_OBJECT, NT_TYPE_NAME, NT_ENUMERATOR } nt_symbol_kind;

struct nt_symbol {
  const char *name;
  nt_symbol_kind kind;
  const nt_c_type *type;
  int token;       // of its name, where it is first declared
  int initialiser; // its first token, or 0; that of a function is its body
  int ordinal;     // of an enumerator: how far it comes after the one with that initialiser
  bool is_global, is_static, is_register, is_parameter;
  nt_symbol *outer; // the one declared before it, in its function or its chain of globals

  struct nt_binding *binding; // what it stands for in the code that is being parsed
};

enum { NT_GLOBAL_CHAINS = 4096 };

// A place in the tokens, with the names that are visible there. After an error every token reads as NT_END, which
// unwinds the descent.
typedef struct nt_cursor {
  nt_job *job;
  nt_tokens tokens;
  int next, nesting;
  nt_symbol **globals; // a hash table of NT_GLOBAL_CHAINS chains
  nt_symbol *scope;    // the innermost local
  bool in_function;
} nt_cursor;

const nt_token *nt_peek(const nt_cursor *c, int ahead);
bool nt_accept(nt_cursor *c, const char *text);
void nt_expect(nt_cursor *c, const char *text);
void nt_fail_expecting(nt_cursor *c, const char *what);

// Brackets one level of recursion.
void nt_enter(nt_cursor *c);
void nt_leave(nt_cursor *c);

// Passes over one token, or over all up to the bracket that closes it.
void nt_skip(nt_cursor *c);

// Passes over tokens up to one of `stops` or a closing bracket.
void nt_skip_to(nt_cursor *c, const char *stops);

// Passes over a statement.
void nt_skip_statement(nt_cursor *c);

nt_symbol *nt_look_up(const nt_cursor *c, const char *name);

// Returns the symbol that holds it from now on.
nt_symbol *nt_declare(nt_cursor *c, nt_symbol *symbol);

bool nt_starts_declaration(const nt_cursor *c, int ahead);

// What all the names of one declaration share. With no type at all it is an int, as in old C.
nt_symbol nt_parse_specifiers(nt_cursor *c);

// Its name is NULL if there is none.
nt_symbol *nt_parse_declarator(nt_cursor *c, nt_symbol specifiers);

// Declares the names of one declaration. Returns a function whose body comes next, or NULL.
nt_symbol *nt_skim_declaration(nt_cursor *c);

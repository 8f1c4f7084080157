// A C file, and the scops that are marked in it.
#pragma once

#include "tiler/read/declarations.h"

typedef struct nt_marked {
  nt_symbol *function;
  int function_end; // the token after its body
  int pragma, end;  // the tokens of its two pragmas
  int begin;        // its first token. It comes after those of its declarations that the code after it needs
  nt_symbol *scope; // there
  bool in_loop;     // it may run again in the same call
} nt_marked;

typedef struct nt_file {
  nt_preprocessed text;
  nt_cursor cursor; // knows all of its globals
  NT_LIST(nt_marked) scops;
} nt_file;

// Fails unless it has a scop.
nt_file *nt_read_file(nt_job *job, const char *text, size_t length, const char *const *flags);

// Both parse the code of one scop: with all the rest of its function, or alone. `prefix` starts the names that the
// output defines.
nt_function nt_parse_function(const nt_file *file, const nt_marked *scop, const char *prefix);
nt_function nt_parse_scop(const nt_file *file, const nt_marked *scop, const char *prefix);

// Whether the code around a scop may read the value that the scop leaves in a variable.
bool nt_lives_on(const nt_file *file, const nt_marked *scop, const nt_symbol *symbol);

// Whether a pointer may lead to it.
bool nt_is_exposed(const nt_file *file, const nt_marked *scop, const nt_symbol *symbol);

// Whether the scop's function may give it a value, other than by its initialiser.
bool nt_is_assigned(const nt_file *file, const nt_marked *scop, const nt_symbol *symbol);

// Whether its name occurs after the scop, in the same block.
bool nt_is_named_after(const nt_file *file, const nt_marked *scop, const nt_symbol *symbol);

// One entry point, as a schedule builds it. Its body sees `nm_env`, the function's parameters and invariants, and
// each piece of scratch memory, all by name; it returns early with a message where it fails.
#pragma once

#include "tiler/emit/text.h"
#include "tiler/options.h"

typedef struct nt_scratch {
  const char *name, *type;
  const char *length; // in elements: an expression in the sizes and nm_env
} nt_scratch;

typedef struct nt_definition {
  const char *name;
  const char *before, *after; // its text on either side of the name
} nt_definition;

typedef struct nt_program {
  nt_job *job;
  const nt_scop *scop;
  nt_options options;
  const char *prefix;                // of every name at file scope
  const struct nt_program *previous; // in the same file

  const char *schedule;               // with the kinds of its regions
  nt_texts headers;                   // to include, besides the target's own
  NT_LIST(nt_definition) definitions; // at file scope, before the entry point
  NT_LIST(nt_scratch) scratch;        // not zeroed
  nt_code *body;                      // a block
  nt_texts notes;                     // lines for --explain
  int indent;                         // of the next one
  nt_statements serial;               // those that take much of the time, and yet run on one thread
} nt_program;

nt_program *nt_program_create(const nt_scop *scop, nt_options options, const char *prefix, const nt_program *previous);

// Defines `before NAME signature { body }` at file scope and returns NAME, which is made from `stem`. If the file has
// the same definition already, that one serves.
const char *nt_program_define(nt_program *program, const char *before, const char *stem, const char *signature,
                              nt_code *body);

// Defines a function of the environment, and of the sizes that `body` uses, and returns a call of it.
const char *nt_program_define_query(nt_program *program, const char *type, const char *stem, nt_code *body);

void nt_program_include(nt_program *program, const char *header);

// Once the body is complete: drops the scratch memory that it does not use. Pieces of one name become the longest.
void nt_program_settle(nt_program *program);

// Asks for `length` elements of scratch memory, and returns their name, which is made from `stem`.
const char *nt_program_add_scratch(nt_program *program, const char *stem, const char *type, const char *length);

void nt_program_note(nt_program *program, const char *format, ...) __attribute__((format(printf, 2, 3)));

// On the CPU a scalar temporary is a plain variable; all others are pointers into scratch memory.
bool nt_program_holds_by_value(const nt_program *program, const nt_variable *variable);

typedef enum {
  NT_READ,
  NT_WRITTEN,
  NT_EXCHANGED, // between threads, so not restrict: a compiler may move such accesses across a barrier
} nt_use;

// `int64_t n`, `double alpha` or `const double *restrict A`.
const char *nt_program_declare(const nt_program *program, const nt_variable *variable, nt_use use);

// The function's variables that `code` uses, as the parameters of a function around it and as its arguments.
// `writers` are the statements in the code, and `use` is what they do to the arrays that they write.
void nt_program_pass(const nt_program *program, const nt_code *code, nt_statements writers, nt_use use,
                     nt_texts *parameters, nt_texts *arguments);

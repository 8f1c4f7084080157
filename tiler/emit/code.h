// Generated C or CUDA as a tree of statements, whose expressions are already text.
#pragma once

#include "tiler/job.h"

typedef struct nt_code nt_code;
typedef NT_LIST(nt_code *) nt_codes;

typedef enum { NT_CODE_BLOCK, NT_CODE_LINE, NT_CODE_CONSTANT, NT_CODE_FOR, NT_CODE_IF, NT_CODE_BARRIER } nt_code_kind;

// Bytes [begin, end) of a block's shared memory.
typedef struct nt_touch {
  const char *buffer;
  int begin, end;
  bool writes;
} nt_touch;

// What code that a block's threads run each on its own does to the memory that they share.
typedef struct nt_effect {
  NT_LIST(nt_touch) touches;
  const char *name;
  NT_LIST(const struct nt_effect *) follows; // other threads' effects that it depends on through global memory
} nt_effect;

struct nt_code {
  nt_code_kind kind;
  nt_codes children; // a block's statements; a loop's body; the arms of an if
  const char *text;  // a line; a constant's value; an if's condition; a loop's head, if it has no counter; the hazard
                     // behind a barrier
  const char *name;  // of a constant or a counter
  const char *type;  // of either
  const char *first, *limit;
  bool inclusive;
  long step;
  const char *pragma; // or one of the runtime's macros for one
  bool scoped;        // a block that declares something

  const nt_effect *effect; // no barrier can stand inside code that has one
};

nt_code *nt_code_line(nt_job *job, const char *text);
nt_code *nt_code_constant(nt_job *job, const char *type, const char *name, const char *value);
nt_code *nt_code_block(nt_job *job, bool scoped);

// Adds `code`, or the statements of a block that declares nothing.
void nt_code_add(nt_job *job, nt_code *block, nt_code *code);
#define NT_ADD_LINE(job, block, ...) nt_code_add(job, block, nt_code_line(job, nt_format(job, __VA_ARGS__)))

// `then` itself if the condition is NULL. `otherwise` may be NULL.
nt_code *nt_code_if(nt_job *job, const char *condition, nt_code *then, nt_code *otherwise);

// A loop like `header` around `body`.
nt_code *nt_code_for(nt_job *job, nt_code header, nt_code *body);

bool nt_code_is_empty(const nt_code *code);

// Whether an identifier occurs.
bool nt_text_mentions(const char *text, const char *name);
bool nt_code_mentions(const nt_code *code, const char *name);

// Removes the constants that nothing after them in their block uses.
void nt_code_prune(nt_code *code);

// The lines of a function's body, pruned and indented.
const char *nt_code_text(nt_job *job, nt_code *body);

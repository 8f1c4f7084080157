// From the text of a file to its tokens.
#pragma once

#include "tiler/job.h"

#include <string.h>

typedef enum { NT_END, NT_NAME, NT_NUMERAL, NT_QUOTED, NT_SYMBOL, NT_COMMENT, NT_SCOP, NT_ENDSCOP } nt_token_kind;

typedef struct nt_token {
  const char *text; // of a comment: what is between its marks
  nt_position position;
  int offset; // of its first byte, in the text that was lexed
  nt_token_kind kind;
  bool starts_line, follows_space;
  bool in_system_header;
} nt_token;

typedef NT_LIST(nt_token) nt_tokens;

static inline bool nt_token_is(const nt_token *token, const char *text) {
  return strcmp(token->text, text) == 0;
}

// The tokens, which end with NT_END, and apart from them the comments.
nt_tokens nt_lex(nt_job *job, const char *text, size_t length, nt_tokens *comments);

// A #define or #undef of the user's, or of the command line.
typedef struct nt_macro {
  const char *name;
  bool is_defined, takes_arguments;
  nt_tokens body;
} nt_macro;

typedef struct nt_preprocessed {
  nt_tokens tokens;            // with a token for each scop pragma, and none for other directives
  nt_tokens written, comments; // of the file itself, before preprocessing
  NT_LIST(nt_macro) macros;    // in order
  nt_texts headers;            // the user's
} nt_preprocessed;

// Runs the system's preprocessor on the text of the file job->subject. `flags` ends with NULL, or is NULL.
nt_preprocessed nt_preprocess(nt_job *job, const char *text, size_t length, const char *const *flags);

// The first of the file's own tokens on or after a line.
const nt_token *nt_written_from(const nt_preprocessed *file, int line);

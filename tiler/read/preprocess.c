// Reads the preprocessor's output, and gives each token its place in the user's files.
#include "tiler/read/cpp.h"
#include "tiler/read/tokens.h"

#include <stdlib.h>

enum { LOOKAHEAD = 64 }; // tokens of a macro's use that are searched for the next one that it expands to

typedef struct reader {
  nt_job *job;
  nt_preprocessed result;
  const char *file; // as line markers give it
  int line_offset;
  bool in_system_header;
  int line;                // of the last token of the file itself
  const nt_token *written; // the one that should come next there
} reader;

const nt_token *nt_written_from(const nt_preprocessed *file, int line) {
  int low = 0;
  for (int high = file->written.count - 1; low < high;) {
    const int middle = (low + high) / 2;
    if (file->written.at[middle].position.line < line)
      low = middle + 1;
    else
      high = middle;
  }
  return &file->written.at[low];
}

// The preprocessor keeps lines, but not columns. What a macro expands to gets the column of its use.
static void restore_column(reader *r, nt_token *token) {
  const int line = token->position.line;
  if (r->line != line)
    r->written = nt_written_from(&r->result, line);
  r->line = line;
  const nt_token *same = r->written;
  const int reach = same->kind == NT_NAME ? LOOKAHEAD : 0;
  while (same - r->written < reach && same->kind != NT_END && !nt_token_is(same, token->text))
    same++;
  const bool found = same->kind != NT_END && same->position.line == line && nt_token_is(same, token->text);
  if (found || r->written->position.line == line)
    token->position.column = (found ? same : r->written)->position.column;
  r->written = found ? same + 1 : r->written;
}

static const char *unquoted(nt_job *job, const char *quoted) {
  char *text = nt_allocate(job, strlen(quoted)), *end = text;
  for (const char *at = quoted + 1; at[0] && at[1]; at++) {
    at += *at == '\\';
    *end++ = *at;
  }
  return text;
}

// `# 12 "file.c" 1 3` places the line after it. Flag 1 enters a header, and 3 says that it is the system's.
static void follow_line_marker(reader *r, nt_tokens marker) {
  const long line = strtol(marker.at[0].text, NULL, 10);
  if (line < 1 << 30)
    r->line_offset = (int)line - marker.at[0].position.line - 1;
  if (marker.count < 2)
    return;
  r->file = unquoted(r->job, marker.at[1].text);
  r->file = strcmp(r->file, NT_CPP_INPUT) == 0 ? r->job->subject.file : r->file;
  r->in_system_header = strcmp(r->file, "<built-in>") == 0;
  for (int i = 2; i < marker.count; i++)
    r->in_system_header |= nt_token_is(&marker.at[i], "3");
  if (marker.count > 2 && nt_token_is(&marker.at[2], "1") && !r->in_system_header && r->file[0] != '<')
    NT_PUSH(r->job, r->result.headers, r->file);
}

static void add_token(reader *r, nt_token token) {
  token.position.file = r->file;
  token.position.line += r->line_offset;
  token.in_system_header = r->in_system_header;
  if (r->file == r->job->subject.file)
    restore_column(r, &token);
  NT_PUSH(r->job, r->result.tokens, token);
}

// `line` starts after the #.
static void read_directive(reader *r, nt_tokens line) {
  const char *directive = line.at[0].text;
  if (line.at[0].kind == NT_NUMERAL) {
    follow_line_marker(r, line);
  } else if (line.count > 1 && nt_is_one_of(directive, "define undef") && !r->in_system_header) {
    const bool takes_arguments = line.count > 2 && nt_token_is(&line.at[2], "(") && !line.at[2].follows_space;
    NT_PUSH(r->job, r->result.macros,
            (nt_macro){line.at[1].text, directive[0] == 'd', takes_arguments, {line.at + 2, line.count - 2}});
  } else if (line.count > 1 && strcmp(directive, "pragma") == 0 && nt_is_one_of(line.at[1].text, "scop endscop")) {
    const bool opens = nt_token_is(&line.at[1], "scop");
    add_token(r, (nt_token){opens ? "#pragma scop" : "#pragma endscop", line.at[-1].position,
                            .kind = opens ? NT_SCOP : NT_ENDSCOP});
  }
}

nt_preprocessed nt_preprocess(nt_job *job, const char *text, size_t length, const char *const *flags) {
  reader r = {.job = job, .file = job->subject.file};
  if (length > NT_MAX_FILE_BYTES)
    nt_fail(job, job->subject, "the file is larger than the limit of %d MiB", NT_MAX_FILE_BYTES >> 20);
  else if (memchr(text, '\0', length))
    nt_fail(job, job->subject, "the file holds a NUL byte: it is not C source in ASCII or UTF-8");
  r.result.written = nt_lex(job, text, job->failed ? 0 : length, &r.result.comments);
  const char *output = job->failed ? "" : nt_run_cpp(job, text, length, flags);
  const nt_tokens all = nt_lex(job, output, strlen(output), &(nt_tokens){0});
  for (int next = 0; next < all.count - 1 && !job->failed;) {
    const nt_token *first = &all.at[next++];
    if (!first->starts_line || !nt_token_is(first, "#")) {
      add_token(&r, *first);
      continue;
    }
    nt_tokens line = {&all.at[next], 0};
    for (; !all.at[next].starts_line; next++)
      line.count++;
    if (line.count)
      read_directive(&r, line);
  }
  NT_PUSH(job, r.result.tokens, r.result.written.at[r.result.written.count - 1]);
  return r.result;
}

#include "tiler/read/tokens.h"

#include <ctype.h>

// Of any token but a comment or a string: macros could otherwise repeat a huge one into the output.
enum { MAX_WORD_BYTES = 1024 };

typedef struct lexer {
  nt_job *job;
  const char *start, *at;
  nt_position position;
  char *texts; // zeroed room for those of the tokens to come
} lexer;

static void advance(lexer *l, size_t bytes) {
  for (; bytes; bytes--, l->at++) {
    if (*l->at == '\n' || (*l->at == '\r' && l->at[1] != '\n'))
      l->position = (nt_position){l->position.file, l->position.line + 1, 1};
    else if ((*l->at & 0xC0) != 0x80) // not the tail of a UTF-8 character
      l->position.column++;
  }
}

// Of a backslash that joins two lines, or 0.
static size_t splice_length(const char *at) {
  return strncmp(at, "\\\n", 2) == 0 ? 2 : strncmp(at, "\\\r\n", 3) == 0 ? 3 : 0;
}

static bool is_word_character(char c) {
  return isalnum((unsigned char)c) || c == '_';
}

static size_t word_length(const char *at, bool numeral) {
  size_t length = 1;
  while (is_word_character(at[length]) || (numeral && (at[length] == '.' || ((at[length] == '+' || at[length] == '-') &&
                                                                             strchr("eEpP", at[length - 1])))))
    length++;
  return length;
}

// Up to and including `closer`, or to the end of the line.
static size_t line_length(const char *at, char closer) {
  size_t length = 1;
  while (at[length] && at[length] != '\n' && at[length] != '\r') {
    if (at[length] == closer)
      return length + 1;
    const size_t splice = splice_length(at + length);
    length += splice ? splice : closer && at[length] == '\\' && at[length + 1] ? 2 : 1;
  }
  return length;
}

static size_t symbol_length(const char *at) {
  static const char *const symbols[] = {"<<=", ">>=", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=",
                                        "^=",  "<<",  ">>", "<=", ">=", "==", "!=", "&&", "||", "->", "##"};
  for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++)
    if (strncmp(at, symbols[i], strlen(symbols[i])) == 0)
      return strlen(symbols[i]);
  size_t length = 1;
  while ((at[length] & 0xC0) == 0x80)
    length++;
  return length;
}

static nt_token next_token(lexer *l) {
  const char *at = l->at;
  nt_token token = {.position = l->position, .offset = (int)(at - l->start), .kind = NT_SYMBOL};
  size_t length, opening = 0, closing = 0;
  if (at[0] == '/' && at[1] == '/') {
    token.kind = NT_COMMENT;
    length = line_length(at, '\0');
    opening = 2;
  } else if (at[0] == '/' && at[1] == '*') {
    const char *end = strstr(at + 2, "*/");
    if (!end) {
      nt_fail(l->job, l->position, "this comment never ends");
      return (nt_token){.text = ""};
    }
    token.kind = NT_COMMENT;
    length = (size_t)(end - at) + 2;
    opening = closing = 2;
  } else if (isdigit((unsigned char)at[0]) || (at[0] == '.' && isdigit((unsigned char)at[1]))) {
    token.kind = NT_NUMERAL;
    length = word_length(at, true);
  } else if (is_word_character(at[0])) {
    token.kind = NT_NAME;
    length = word_length(at, false);
  } else if (at[0] == '"' || at[0] == '\'') {
    token.kind = NT_QUOTED;
    length = line_length(at, at[0]);
  } else {
    length = symbol_length(at);
  }
  if (length > MAX_WORD_BYTES && token.kind != NT_COMMENT && at[0] != '"')
    nt_fail(l->job, l->position, "this word passes the limit of %d characters", MAX_WORD_BYTES);
  token.text = memcpy(l->texts, at + opening, length - opening - closing);
  l->texts += length + 1;
  advance(l, length);
  return token;
}

nt_tokens nt_lex(nt_job *job, const char *text, size_t length, nt_tokens *comments) {
  const char *copy = nt_duplicate(job, text, length);
  lexer l = {job, copy, copy, .position = job->subject};
  if (strncmp(l.at, "\xEF\xBB\xBF", 3) == 0)
    l.at += 3;
  l.texts = nt_allocate(job, 2 * strlen(l.at));

  nt_tokens tokens = {0};
  bool starts_line = true, follows_space = false;
  while (*l.at && !job->failed) {
    const size_t splice = splice_length(l.at);
    if (splice || isspace((unsigned char)*l.at)) {
      starts_line |= *l.at == '\n' || *l.at == '\r';
      follows_space = true;
      advance(&l, splice ? splice : 1);
      continue;
    }
    nt_token token = next_token(&l);
    token.starts_line = starts_line;
    token.follows_space = follows_space;
    follows_space = token.kind == NT_COMMENT;
    if (token.kind == NT_COMMENT) {
      NT_PUSH(job, *comments, token);
    } else {
      if (tokens.count == NT_MAX_TOKENS)
        nt_fail(job, job->subject, "with its macros expanded, the file passes the limit of %d tokens", NT_MAX_TOKENS);
      NT_PUSH(job, tokens, token);
      starts_line = false;
    }
  }
  NT_PUSH(job, tokens, (nt_token){.text = "", .position = l.position, .offset = (int)length, .starts_line = true});
  return tokens;
}

// Skims a file: all declarations at file scope, and the statements of those functions that hold a scop.
#include "tiler/read/file.h"

enum { MAX_SCOPS = 64 };

typedef struct skimmer {
  nt_file *file;
  nt_cursor *c;
  nt_symbol *function;
  int function_end, loops;
} skimmer;

static int find_token(const nt_cursor *c, int first, int end, const char *text) {
  while (first < end && !nt_token_is(&c->tokens.at[first], text))
    first++;
  return first < end ? first : -1;
}

static void check_pragmas(nt_job *job, nt_tokens tokens) {
  const nt_token *open = NULL;
  int count = 0;
  NT_EACH (const nt_token, token, tokens) {
    if (token->kind == NT_ENDSCOP && !open)
      nt_fail(job, token->position, "this '#pragma endscop' has no '#pragma scop'");
    if (open && (token->kind == NT_SCOP || token->kind == NT_END))
      nt_fail(job, open->position, "this '#pragma scop' has no '#pragma endscop'");
    if (token->kind == NT_SCOP && ++count > MAX_SCOPS)
      nt_fail(job, token->position, "the file passes the limit of %d scops", MAX_SCOPS);
    open = token->kind == NT_SCOP ? token : token->kind == NT_ENDSCOP ? NULL : open;
  }
  if (!count)
    nt_fail(job, job->subject, "no scop: put the loops between '#pragma scop' and '#pragma endscop'");
}

static void skim_statement(skimmer *s);

static void skim_scop(skimmer *s) {
  nt_cursor *c = s->c;
  const nt_marked scop = {s->function,
                          s->function_end,
                          .pragma = c->next,
                          .end = find_token(c, c->next, c->tokens.count, "#pragma endscop"),
                          .begin = c->next + 1,
                          .scope = c->scope,
                          .in_loop = s->loops || find_token(c, s->function->initialiser, s->function_end, "goto") >= 0};
  NT_PUSH(c->job, s->file->scops, scop);
  nt_marked *marked = &s->file->scops.at[s->file->scops.count - 1];
  // What it declares may be needed later. The parser finds any mistake in it.
  for (c->next++; c->next < scop.end && !c->job->failed;) {
    const int first = c->next;
    const nt_symbol *before = c->scope;
    if (nt_starts_declaration(c, 0))
      nt_skim_declaration(c);
    else
      nt_skip_statement(c);
    c->next += c->next == first;
    const bool is_early = find_token(c, scop.begin, first, "for") < 0;
    for (const nt_symbol *local = c->scope; is_early && local != before; local = local->outer)
      if (nt_is_named_after(s->file, &scop, local)) {
        marked->begin = c->next;
        marked->scope = c->scope;
      }
  }
  c->next = scop.end + 1;
}

static void skim_block(skimmer *s) {
  nt_cursor *c = s->c;
  while (nt_peek(c, 0)->kind != NT_END && !nt_accept(c, "}"))
    if (nt_peek(c, 0)->kind == NT_SCOP)
      skim_scop(s);
    else if (nt_starts_declaration(c, 0) || (nt_peek(c, 1)->kind == NT_NAME && nt_peek(c, 0)->kind == NT_NAME &&
                                             !nt_is_one_of(nt_peek(c, 0)->text, "return goto case else do sizeof")))
      nt_skim_declaration(c);
    else
      skim_statement(s);
}

static void skip_labels(nt_cursor *c) {
  while (nt_token_is(nt_peek(c, 0), "case") || (nt_peek(c, 0)->kind == NT_NAME && nt_token_is(nt_peek(c, 1), ":"))) {
    nt_skip_to(c, ":");
    c->next++;
  }
}

static void skim_statement(skimmer *s) {
  nt_cursor *c = s->c;
  nt_symbol *const scope = c->scope;
  const int first = c->next;
  skip_labels(c);
  if (c->next > first && (nt_peek(c, 0)->kind == NT_SCOP || nt_token_is(nt_peek(c, 0), "}")))
    return;
  const char *word = nt_peek(c, 0)->text;
  const bool loops = nt_is_one_of(word, "for while do");
  nt_enter(c);
  s->loops += loops;
  if (nt_peek(c, 0)->kind == NT_SCOP) {
    nt_fail(c->job, nt_peek(c, 0)->position, "a scop must stand in a block: put braces around its two pragmas");
  } else if (nt_accept(c, "{")) {
    skim_block(s);
  } else if (nt_accept(c, "do")) {
    skim_statement(s);
  } else if (nt_is_one_of(word, "for while switch if")) {
    do {
      c->next++;
      if (nt_accept(c, "(") && nt_starts_declaration(c, 0))
        nt_skim_declaration(c);
      nt_skip_to(c, "");
      nt_accept(c, ")");
      skim_statement(s);
    } while (word[0] == 'i' && nt_token_is(nt_peek(c, 1), "if") && nt_accept(c, "else"));
    if (word[0] == 'i' && nt_accept(c, "else"))
      skim_statement(s);
  } else {
    nt_skip_to(c, ";");
    c->next += nt_token_is(nt_peek(c, 0), ";") || c->next == first;
  }
  s->loops -= loops;
  nt_leave(c);
  c->scope = scope;
}

static void skim_function(skimmer *s) {
  nt_cursor *c = s->c;
  s->function_end = c->next;
  for (int open = 0; s->function_end < c->tokens.count - 1 && (open || s->function_end == c->next); s->function_end++)
    open += nt_token_is(&c->tokens.at[s->function_end], "{") - nt_token_is(&c->tokens.at[s->function_end], "}");
  if (find_token(c, c->next, s->function_end, "#pragma scop") >= 0) {
    const nt_symbols parameters = *s->function->type->members;
    c->in_function = true;
    c->scope = parameters.count ? parameters.at[parameters.count - 1] : NULL;
    skim_statement(s);
    c->in_function = false;
    c->scope = NULL;
  }
  c->next = c->next > s->function_end ? c->next : s->function_end;
}

nt_file *nt_read_file(nt_job *job, const char *text, size_t length, const char *const *flags) {
  nt_file *file = NT_NEW(job, nt_file, .text = nt_preprocess(job, text, length, flags));
  nt_cursor *c = &file->cursor;
  *c = (nt_cursor){
      .job = job, .tokens = file->text.tokens, .globals = nt_allocate(job, NT_GLOBAL_CHAINS * sizeof(nt_symbol *))};
  check_pragmas(job, c->tokens);
  while (nt_peek(c, 0)->kind != NT_END) {
    const int first = c->next;
    if (nt_peek(c, 0)->kind == NT_SCOP)
      nt_fail(job, nt_peek(c, 0)->position, "'#pragma scop' must be inside a function, between its statements");
    skimmer s = {file, c, .function = nt_skim_declaration(c)};
    if (s.function)
      skim_function(&s);
    c->next += c->next == first;
  }
  if (!file->scops.count)
    nt_fail(job, job->subject, "the code before '#pragma scop' is not C: compile the file to see why");
  return file;
}

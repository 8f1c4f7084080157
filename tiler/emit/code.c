#include "tiler/emit/code.h"

#include <ctype.h>
#include <string.h>

nt_code *nt_code_line(nt_job *job, const char *text) {
  return NT_NEW(job, nt_code, .kind = NT_CODE_LINE, .text = text);
}

nt_code *nt_code_constant(nt_job *job, const char *type, const char *name, const char *value) {
  return NT_NEW(job, nt_code, .kind = NT_CODE_CONSTANT, .type = type, .name = name, .text = value);
}

nt_code *nt_code_block(nt_job *job, bool scoped) {
  return NT_NEW(job, nt_code, .kind = NT_CODE_BLOCK, .scoped = scoped);
}

void nt_code_add(nt_job *job, nt_code *block, nt_code *code) {
  if (code->kind == NT_CODE_BLOCK && !code->scoped && !code->effect)
    for (int i = 0; i < code->children.count; i++)
      nt_code_add(job, block, code->children.at[i]);
  else if (!nt_code_is_empty(code))
    NT_PUSH(job, block->children, code);
}

bool nt_code_is_empty(const nt_code *code) {
  if (code->kind == NT_CODE_LINE || code->kind == NT_CODE_CONSTANT || code->kind == NT_CODE_BARRIER)
    return false;
  for (int i = 0; i < code->children.count; i++)
    if (code->children.at[i]->kind != NT_CODE_CONSTANT && !nt_code_is_empty(code->children.at[i]))
      return false;
  return true;
}

// Bodies and arms are always blocks, so that a barrier can join them.
static nt_code *as_block(nt_job *job, nt_code *code) {
  if (code->kind == NT_CODE_BLOCK && !code->effect)
    return code;
  nt_code *block = nt_code_block(job, false);
  nt_code_add(job, block, code);
  return block;
}

nt_code *nt_code_if(nt_job *job, const char *condition, nt_code *then, nt_code *otherwise) {
  if (!condition)
    return then;
  nt_code *branch = NT_NEW(job, nt_code, .kind = NT_CODE_IF, .text = condition);
  NT_PUSH(job, branch->children, as_block(job, then));
  if (otherwise && !nt_code_is_empty(otherwise))
    NT_PUSH(job, branch->children, as_block(job, otherwise));
  return branch;
}

nt_code *nt_code_for(nt_job *job, nt_code header, nt_code *body) {
  header.kind = NT_CODE_FOR;
  header.children = (nt_codes){0};
  NT_PUSH(job, header.children, as_block(job, body));
  return nt_duplicate(job, &header, sizeof header);
}

static bool continues_word(char c) {
  return isalnum((unsigned char)c) || c == '_';
}

static bool is_member(const char *text, const char *word) {
  return word[-1] == '.' || (word - text >= 2 && strncmp(word - 2, "->", 2) == 0);
}

static bool is_in_comment(const char *text, const char *word) {
  const char *end = strstr(word, "*/"), *begin = end ? strstr(word, "/*") : NULL;
  return word > text && end && (!begin || begin > end);
}

bool nt_text_mentions(const char *text, const char *name) {
  for (const char *at = text; text && (at = strstr(at, name)); at++)
    if ((at == text || (!continues_word(at[-1]) && !is_member(text, at))) && !continues_word(at[strlen(name)]) &&
        !is_in_comment(text, at))
      return true;
  return false;
}

bool nt_code_mentions(const nt_code *code, const char *name) {
  const bool is_comment = code->kind == NT_CODE_BARRIER || (code->text && strncmp(code->text, "//", 2) == 0);
  if ((!is_comment && nt_text_mentions(code->text, name)) || nt_text_mentions(code->first, name) ||
      nt_text_mentions(code->limit, name))
    return true;
  for (int i = 0; i < code->children.count; i++)
    if (nt_code_mentions(code->children.at[i], name))
      return true;
  return false;
}

void nt_code_prune(nt_code *code) {
  int kept = code->children.count;
  for (int i = code->children.count - 1; i >= 0; i--) {
    nt_code *child = code->children.at[i];
    nt_code_prune(child);
    bool used = child->kind != NT_CODE_CONSTANT;
    for (int later = kept; later < code->children.count && !used; later++)
      used = nt_code_mentions(code->children.at[later], child->name);
    if (used)
      code->children.at[--kept] = child;
  }
  code->children.count -= kept;
  if (kept)
    memmove(code->children.at, code->children.at + kept, code->children.count * sizeof(nt_code *));
}

static void print_statements(FILE *out, const nt_code *code, int indent);

static const nt_code *only_statement(const nt_code *code) {
  while (code->kind == NT_CODE_BLOCK && code->children.count == 1)
    code = code->children.at[0];
  return code;
}

// Ends the line of a loop's or an if's head. Returns whether it has left a closing brace open-ended.
static bool print_body(FILE *out, const nt_code *body, int indent, bool force_braces) {
  const nt_code *only = only_statement(body);
  // An if is never bare, so that no else can be misread.
  const bool braces = force_braces || !(only->kind == NT_CODE_LINE || (only->kind == NT_CODE_FOR && !only->pragma));
  fputs(braces ? " {\n" : "\n", out);
  print_statements(out, body, indent + 1);
  if (braces)
    fprintf(out, "%*s}", 2 * indent, "");
  return braces;
}

static void print_loop(FILE *out, const nt_code *loop, int indent) {
  const char *name = loop->name;
  if (name)
    fprintf(out, "for (%s %s = %s; %s %s %s; ", loop->type, name, loop->first, name, loop->inclusive ? "<=" : "<",
            loop->limit);
  if (!name)
    fprintf(out, "for (%s)", loop->text);
  else if (loop->step == 1)
    fprintf(out, "%s++)", name);
  else
    fprintf(out, "%s += %ld)", name, loop->step);
  if (print_body(out, loop->children.at[0], indent, false))
    fputc('\n', out);
}

static void print_branch(FILE *out, const nt_code *branch, int indent) {
  const bool has_else = branch->children.count > 1;
  fprintf(out, "if (%s)", branch->text);
  const bool braces = print_body(out, branch->children.at[0], indent, has_else);
  if (has_else) {
    fputs(" else", out);
    print_body(out, branch->children.at[1], indent, true);
  }
  if (braces)
    fputc('\n', out);
}

static void print_lines(FILE *out, const char *text, int indent) {
  for (const char *end; (end = strchr(text, '\n')); text = end + 1)
    fprintf(out, "%.*s\n%*s", (int)(end - text), text, 2 * indent, "");
  fprintf(out, "%s\n", text);
}

static void print_statement(FILE *out, const nt_code *code, int indent) {
  code = only_statement(code);
  if (code->kind == NT_CODE_BLOCK && !code->scoped) {
    print_statements(out, code, indent);
    return;
  }
  if (code->pragma)
    fprintf(out, "%*s%s%s\n", 2 * indent, "", strncmp(code->pragma, "NM_", 3) ? "#pragma " : "", code->pragma);
  fprintf(out, "%*s", 2 * indent, "");
  switch (code->kind) {
  case NT_CODE_BLOCK:
    fputs("{\n", out);
    print_statements(out, code, indent + 1);
    fprintf(out, "%*s}\n", 2 * indent, "");
    break;
  case NT_CODE_LINE:
    print_lines(out, code->text, indent);
    break;
  case NT_CODE_CONSTANT:
    fprintf(out, "%s%s%s = %s;\n", code->type, code->type[strlen(code->type) - 1] == '*' ? "" : " ", code->name,
            code->text);
    break;
  case NT_CODE_FOR:
    print_loop(out, code, indent);
    break;
  case NT_CODE_IF:
    print_branch(out, code, indent);
    break;
  case NT_CODE_BARRIER:
    fprintf(out, "__syncthreads(); // %s\n", code->text);
    break;
  }
}

static void print_statements(FILE *out, const nt_code *code, int indent) {
  code = only_statement(code);
  if (code->kind != NT_CODE_BLOCK)
    print_statement(out, code, indent);
  for (int i = 0; code->kind == NT_CODE_BLOCK && i < code->children.count; i++)
    print_statement(out, code->children.at[i], indent);
}

const char *nt_code_text(nt_job *job, nt_code *body) {
  nt_writer writer;
  nt_code_prune(body);
  print_statements(nt_writer_open(&writer), body, 1);
  return nt_writer_close(job, &writer);
}

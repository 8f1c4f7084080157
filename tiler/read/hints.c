#include "tiler/read/hints.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

static const char marker[] = "nestmark:";
static const char blanks[] = " \t\r\n";

typedef struct reader {
  nt_job *job;
  const nt_function *function;
  nt_position position;
  nt_hints hints;
  nt_position size_positions[NT_PROFILE_COUNT];
} reader;

static int find_parameter(const reader *r, const char *name) {
  for (int i = 0; i < r->function->parameter_count; i++)
    if (strcmp(r->function->variables.at[i]->source_name, name) == 0)
      return i;
  return -1;
}

static bool is_extent(const char *text) {
  const char *digits = strncmp(text, "2^", 2) == 0 ? text + 2 : text;
  return *digits && strspn(digits, "0123456789") == strlen(digits);
}

// Either one number, or every size by name.
static void check_sizes(reader *r, const char *sizes) {
  if (is_extent(sizes))
    return;
  bool *given = nt_allocate(r->job, r->function->parameter_count);
  for (char *rest = nt_format(r->job, "%s", sizes), *value; (value = strsep(&rest, ","));) {
    const char *name = strsep(&value, "=");
    const int number = find_parameter(r, name);
    if (number < 0 || r->function->variables.at[number]->role != NT_SIZE || !value || !is_extent(value))
      nt_fail(r->job, r->position, "'%s' is not a list of this function's sizes, such as n=1000,m=64", sizes);
    else
      given[number] = true;
  }
  for (int i = 0; i < r->function->parameter_count; i++)
    if (r->function->variables.at[i]->role == NT_SIZE && !given[i])
      nt_fail(r->job, r->position, "'%s' gives no value for '%s'", sizes, r->function->variables.at[i]->source_name);
}

static bool read_number(const char *text, double *number) {
  char *end;
  *number = strtod(text, &end);
  return end > text && !*end && isfinite(*number);
}

// As C, whose sizes are 64 bits wide; NULL unless it is arithmetic on integers and integer parameters. Those become
// sizes.
static const char *size_expression(const reader *r, const char *text) {
  const nt_tokens tokens = nt_lex(r->job, text, strlen(text), &(nt_tokens){0});
  nt_texts words = {0};
  int open = 0;
  bool has_operand = false;
  for (const nt_token *token = tokens.at; token->kind != NT_END; token++) {
    const int number = find_parameter(r, token->text);
    nt_variable *size = number < 0 ? NULL : r->function->variables.at[number];
    const bool is_number = strlen(token->text) < 10 && strspn(token->text, "0123456789") == strlen(token->text) &&
                           (token->text[0] != '0' || !token->text[1]);
    const bool is_operand = is_number || (size && size->role != NT_ARRAY && !size->type->floating);
    const bool divides_safely =
        token == tokens.at || !nt_token_is(token - 1, "/") || (is_number && token->text[0] != '0');
    open += nt_token_is(token, "(") - nt_token_is(token, ")");
    if (open < 0 || !divides_safely ||
        !(has_operand ? nt_is_one_of(token->text, "+ - * / )") : is_operand || nt_is_one_of(token->text, "( -")))
      return NULL;
    has_operand = is_operand || nt_token_is(token, ")");
    if (size)
      size->role = NT_SIZE;
    NT_PUSH(r->job, words, size ? size->name : is_number ? nt_format(r->job, "%sL", token->text) : token->text);
  }
  return has_operand && !open ? nt_join(r->job, words, " ") : NULL;
}

static bool read_range(const reader *r, nt_input *input, const char *low, const char *high) {
  input->has_range = true;
  double numbers[2];
  if (read_number(low, &numbers[0]) && read_number(high, &numbers[1])) {
    input->low = numbers[0];
    input->high = numbers[1];
    return input->low < input->high;
  }
  input->low_text = size_expression(r, low);
  input->high_text = size_expression(r, high);
  return input->low_text && input->high_text;
}

static void read_length(reader *r, const nt_variable *variable, nt_input *input, const char *value) {
  const size_t length = strlen(value);
  input->length = value[length - 1] == ']' ? size_expression(r, nt_duplicate(r->job, value + 1, length - 2)) : NULL;
  if (!variable->is_pointer)
    nt_fail(r->job, r->position, "only a pointer takes a length, and '%s' is none", variable->source_name);
  else if (!input->length)
    nt_fail(r->job, r->position, "a length is made of integers and integer parameters, as in %s[4 * n]",
            variable->source_name);
}

static void read_input(reader *r, const nt_variable *variable, nt_input *input, char *value) {
  char *dots = strstr(value, "..");
  if (value[0] == '[') {
    read_length(r, variable, input, value);
  } else if (variable->role != NT_ARRAY) {
    if (variable->role == NT_SIZE || !read_number(value, &input->low))
      nt_fail(r->job, r->position,
              variable->role == NT_SIZE ? "set the size '%s' after quick, standard or full" : "'%s' takes one number",
              variable->source_name);
  } else if (strcasecmp(value, "dominant") == 0) {
    input->dominant = true;
    if (variable->dimensions.count != 2 || !variable->type->floating)
      nt_fail(r->job, r->position, "only a floating-point matrix can be dominant, and '%s' is none",
              variable->source_name);
  } else if (!dots || !read_range(r, input, nt_duplicate(r->job, value, dots - value), dots + 2)) {
    nt_fail(r->job, r->position, "'%s' takes a range such as -1..1 or 0..n, or the word dominant",
            variable->source_name);
  }
}

// A name, and what follows it without its blanks.
typedef struct item {
  nt_position position;
  const char *name;
  char *value;
} item;

typedef NT_LIST(item) items;

static const char *text_of(const nt_token *comment) {
  return comment->text + strspn(comment->text, " \t\r\n*/");
}

static bool is_hint(const nt_token *comment) {
  return strncasecmp(text_of(comment), marker, strlen(marker)) == 0;
}

static items find_items(nt_job *job, nt_tokens comments) {
  items all = {0};
  NT_EACH (const nt_token, comment, comments) {
    char *rest = is_hint(comment) ? nt_format(job, "%s", text_of(comment) + strlen(marker)) : NULL;
    for (char *text; (text = strsep(&rest, ";"));) {
      text += strspn(text, blanks);
      const size_t length = strcspn(text, " \t\r\n[");
      const item found = {comment->position, nt_duplicate(job, text, length), nt_allocate(job, strlen(text))};
      for (char *from = text + length, *to = found.value; *from; from++)
        if (!strchr(blanks, *from))
          *to++ = *from;
      if (*text)
        NT_PUSH(job, all, found);
    }
  }
  return all;
}

static void read_item(reader *r, const char *name, char *value) {
  static const char *const profiles[NT_PROFILE_COUNT] = {"quick", "standard", "full", "gpu"};
  for (int p = 0; p < NT_PROFILE_COUNT; p++)
    if (strcasecmp(name, profiles[p]) == 0) {
      r->hints.sizes[p] = value;
      r->size_positions[p] = r->position;
      return;
    }
  const int number = find_parameter(r, name);
  if (number >= 0)
    read_input(r, r->function->variables.at[number], &r->hints.inputs[number], value);
  else if (strcmp(name, "function") != 0)
    nt_fail(r->job, r->position, "'%s' is not quick, standard, full, gpu or a parameter of %s", name,
            r->function->name);
}

// Positive, so that roots, logarithms and divisions work; scalars differ, so that none can stand in for another.
static nt_input default_input(const nt_variable *variable, int number) {
  if (variable->role == NT_ARRAY && variable->type == nt_type_named("bool"))
    return (nt_input){.low = 0, .high = 2};
  if (variable->role == NT_ARRAY)
    return variable->type->floating ? (nt_input){.low = 0.25, .high = 1.25} : (nt_input){.low = 1, .high = 10};
  return (nt_input){.low = variable->type->floating ? 0.5 + 2.0 / (number + 5) : number + 2};
}

nt_hints nt_read_hints(nt_job *job, nt_tokens comments, const nt_function *function) {
  reader r = {job, function, .hints.inputs = nt_allocate(job, function->parameter_count * sizeof(nt_input))};
  for (int i = 0; i < function->parameter_count; i++)
    r.hints.inputs[i] = default_input(function->variables.at[i], i);
  const items all = find_items(job, comments);
  NT_EACH (const item, each, all) {
    r.position = each->position;
    read_item(&r, each->name, each->value);
  }
  for (int p = 0; p < NT_PROFILE_COUNT; p++) {
    r.position = r.size_positions[p];
    if (r.hints.sizes[p])
      check_sizes(&r, r.hints.sizes[p]);
  }
  const char *first =
      comments.count && comments.at->position.line == 1 && !is_hint(comments.at) ? text_of(comments.at) : "";
  if (isalnum((unsigned char)*first))
    r.hints.summary = nt_duplicate(job, first, strcspn(first, "\r\n"));
  return r.hints;
}

const char *nt_hinted_function(nt_job *job, nt_tokens comments, nt_position *position) {
  const items all = find_items(job, comments);
  NT_EACH (const item, each, all)
    if (strcmp(each->name, "function") == 0 && isalpha((unsigned char)each->value[0]) && !strstr(each->value, "..")) {
      *position = each->position;
      return each->value;
    }
  return NULL;
}

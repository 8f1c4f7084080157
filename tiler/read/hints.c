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

static void read_input(reader *r, const nt_variable *variable, nt_input *input, char *value) {
  char *dots = strstr(value, "..");
  if (variable->role != NT_ARRAY) {
    if (variable->role == NT_SIZE || !read_number(value, &input->low))
      nt_fail(r->job, r->position,
              variable->role == NT_SIZE ? "set the size '%s' after quick, standard or full" : "'%s' takes one number",
              variable->source_name);
  } else if (strcasecmp(value, "dominant") == 0) {
    input->dominant = true;
    if (variable->dimensions.count != 2 || !variable->type->floating)
      nt_fail(r->job, r->position, "only a floating-point matrix can be dominant, and '%s' is none",
              variable->source_name);
  } else if (!dots || !read_number(nt_duplicate(r->job, value, dots - value), &input->low) ||
             !read_number(dots + 2, &input->high) || input->low >= input->high) {
    nt_fail(r->job, r->position, "'%s' takes a range such as -1..1, or the word dominant", variable->source_name);
  }
}

static void read_item(reader *r, char *item) {
  static const char *const profiles[NT_PROFILE_COUNT] = {"quick", "standard", "full", "gpu"};
  char *rest;
  const char *name = strtok_r(item, blanks, &rest);
  nt_texts words = {0};
  for (const char *word; name && (word = strtok_r(NULL, blanks, &rest));)
    NT_PUSH(r->job, words, word);
  char *value = nt_format(r->job, "%s", nt_join(r->job, words, ""));
  for (int p = 0; name && p < NT_PROFILE_COUNT; p++)
    if (strcasecmp(name, profiles[p]) == 0) {
      check_sizes(r, r->hints.sizes[p] = value);
      return;
    }
  const int number = name ? find_parameter(r, name) : -1;
  if (number >= 0)
    read_input(r, r->function->variables.at[number], &r->hints.inputs[number], value);
  else if (name)
    nt_fail(r->job, r->position, "'%s' is not quick, standard, full, gpu or a parameter of %s", name,
            r->function->name);
}

// Positive, so that roots, logarithms and divisions work; scalars differ, so that none can stand in for another.
static nt_input default_input(const nt_variable *variable, int number) {
  if (variable->role == NT_ARRAY)
    return variable->type->floating ? (nt_input){0.25, 1.25, false} : (nt_input){1, 10, false};
  return (nt_input){.low = variable->type->floating ? 0.5 + 2.0 / (number + 5) : number + 2};
}

nt_hints nt_read_hints(nt_job *job, nt_tokens comments, const nt_function *function) {
  reader r = {job, function, .hints.inputs = nt_allocate(job, function->parameter_count * sizeof(nt_input))};
  for (int i = 0; i < function->parameter_count; i++)
    r.hints.inputs[i] = default_input(function->variables.at[i], i);
  for (int i = 0; i < comments.count && !job->failed; i++) {
    const char *text = comments.at[i].text + strspn(comments.at[i].text, " \t\r\n*/");
    r.position = comments.at[i].position;
    if (strncasecmp(text, marker, strlen(marker)) == 0)
      for (char *rest = nt_format(job, "%s", text + strlen(marker)), *item; (item = strsep(&rest, ";"));)
        read_item(&r, item);
    else if (i == 0 && r.position.line == 1 && isalnum((unsigned char)*text))
      r.hints.summary = nt_duplicate(job, text, strcspn(text, "\r\n"));
  }
  return r.hints;
}

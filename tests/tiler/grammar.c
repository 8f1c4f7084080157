#include "tests/tiler/grammar.h"

#include "tests/testing.h"
#include "tests/tiler/draw.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BINDINGS = 1024 };

typedef struct alternative {
  const char *rule, *text;
  int weight;
  bool is_miss;
} alternative;

typedef struct binding {
  const char *name, *text;
} binding;

typedef struct expansion {
  nt_job *job;
  uint64_t seed;
  NT_LIST(alternative) alternatives;
  binding bindings[MOST_BINDINGS]; // the latest of a name counts
  int bound;
  bool may_miss;
} expansion;

static void read_grammar(expansion *e, const char *path) {
  FILE *file = fopen(path, "r");
  assert_non_null(file);
  const char *rule = "";
  char line[256];
  while (fgets(line, sizeof line, file)) {
    char *text = line + strspn(line, " ");
    text[strcspn(text, "\n")] = '\0';
    if (!*text || *text == '#')
      continue;
    if (text - line > 2 && e->alternatives.count) {
      alternative *last = &e->alternatives.at[e->alternatives.count - 1];
      last->text = nt_format(e->job, "%s\n%s", last->text, text);
      continue;
    }
    if (text == line) {
      rule = nt_format(e->job, "%s", strsep(&text, ":"));
      assert_non_null(text);
      if (!*text++)
        continue;
    }
    const bool weighted = isdigit(text[0]) && text[1] == '*', is_miss = text[0] == '!';
    NT_PUSH(e->job, e->alternatives,
            (alternative){rule,
                          nt_format(e->job, "%s",
                                    text + (weighted  ? 3
                                            : is_miss ? 2
                                                      : 0)),
                          weighted ? text[0] - '0' : 1, is_miss});
  }
  assert_int_equal(fclose(file), 0);
}

// NULL if the rule has no alternative of that kind.
static const char *choose(expansion *e, const char *rule, bool miss) {
  const char *chosen = NULL;
  int total = 0;
  NT_EACH (const alternative, a, e->alternatives)
    if (a->is_miss == miss && strcmp(a->rule, rule) == 0) {
      total += a->weight;
      chosen = draw(&e->seed, 1, total) <= a->weight ? a->text : chosen;
    }
  return chosen;
}

static void bind(expansion *e, const char *name, const char *text) {
  assert_true(e->bound < MOST_BINDINGS);
  e->bindings[e->bound++] = (binding){name, text};
}

static const char *expand(expansion *e, const char *text);

static const char *expand_name(expansion *e, char sigil, const char *name) {
  for (int b = e->bound - 1; b >= 0; b--)
    if (strcmp(e->bindings[b].name, name) == 0)
      return expand(e, e->bindings[b].text);
  const int bound = e->bound;
  if (sigil == '%')
    e->may_miss = draw(&e->seed, 0, 1);
  const char *chosen = e->may_miss && draw(&e->seed, 0, 3) == 0 ? choose(e, name, true) : NULL;
  e->may_miss &= !chosen;
  chosen = chosen ? chosen : choose(e, name, false);
  if (!chosen)
    fail_msg("the grammar has no rule '%s'", name);
  const char *text = expand(e, chosen ? chosen : "");
  if (sigil == '%')
    e->bound = bound;
  if (sigil == '@')
    bind(e, name, text);
  return text;
}

// Moves the cursor past a piece of that length.
static char *take(expansion *e, const char **cursor, size_t length) {
  *cursor += length;
  return nt_format(e->job, "%.*s", (int)length, *cursor - length);
}

static const char *expand_choice(expansion *e, const char **cursor) {
  char *rest = take(e, cursor, strcspn(*cursor, "`"));
  assert_int_equal(*(*cursor)++, '`');
  const char *chosen = "";
  for (int count = 1; rest; count++) {
    const char *next = strsep(&rest, "'");
    chosen = draw(&e->seed, 1, count) == 1 ? next : chosen;
  }
  return expand(e, chosen);
}

static const char *expand(expansion *e, const char *text) {
  nt_writer out;
  nt_writer_open(&out);
  while (*text) {
    const char first = *text++;
    if (first == '`') {
      fputs(expand_choice(e, &text), out.stream);
    } else if (strchr("$@%", first) && isalpha(*text)) {
      size_t length = 0;
      while (isalpha(text[length]) || text[length] == '_')
        length++;
      const char *name = take(e, &text, length);
      if (first == '@' && *text == '=') {
        bind(e, name, take(e, &text, strcspn(text, " \n")) + 1);
        text += strspn(text, " \n");
      } else {
        fputs(expand_name(e, first, name), out.stream);
      }
    } else {
      fputc(first, out.stream);
    }
  }
  return nt_writer_close(e->job, &out);
}

const char *grammar_expand(nt_job *job, const char *path, const char *start, uint64_t seed) {
  expansion *e = NT_NEW(job, expansion, .job = job, .seed = seed);
  read_grammar(e, path);
  return expand_name(e, '$', start);
}

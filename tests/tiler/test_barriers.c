// The barrier pass, on a small notation: wA and rA write and read buffer A, ! is a barrier, [ ] a loop and ( | ) a
// branch.
#include "tests/testing.h"
#include "tests/tiler/draw.h"
#include "tiler/targets/cuda/barriers.h"

#include <string.h>

// B and C lie beside A; a reuses A's bytes; the rest overlap A in part.
static const struct {
  char name;
  int begin, end;
} buffers[] = {{'A', 4, 8}, {'B', 8, 12}, {'C', 0, 4}, {'a', 4, 8}, {'W', 0, 12}, {'L', 0, 8}, {'E', 7, 9}};

enum { BUFFERS = sizeof buffers / sizeof *buffers };

static nt_code *access_to(nt_job *job, char kind, char name) {
  int b = 0;
  while (buffers[b].name != name)
    b++;
  nt_code *code = nt_code_line(job, nt_format(job, "%c%c", kind, name));
  nt_effect *effect = NT_NEW(job, nt_effect, .name = code->text);
  NT_PUSH(job, effect->touches, (nt_touch){code->text + 1, buffers[b].begin, buffers[b].end, kind == 'w'});
  code->effect = effect;
  return code;
}

static nt_code *parse(nt_job *job, const char **at) {
  nt_code *block = nt_code_block(job, false);
  for (char c; (c = **at) && (++*at, !strchr("]|)", c));) {
    nt_code *next = NULL;
    if (c == '!') {
      next = NT_NEW(job, nt_code, .kind = NT_CODE_BARRIER);
    } else if (c == '[') {
      next = nt_code_for(job, (nt_code){0}, parse(job, at));
    } else if (c == '(') {
      nt_code *then = parse(job, at);
      next = nt_code_if(job, "", then, (*at)[-1] == '|' ? parse(job, at) : NULL);
    } else if (c != ' ') {
      next = access_to(job, c, *(*at)++);
    }
    if (next)
      NT_PUSH(job, block->children, next);
  }
  return block;
}

static const char *show(nt_job *job, const nt_code *code) {
  if (code->kind == NT_CODE_LINE || code->kind == NT_CODE_BARRIER)
    return code->kind == NT_CODE_LINE ? code->text : "!";
  nt_texts parts = {0};
  for (int i = 0; i < code->children.count; i++)
    NT_PUSH(job, parts, show(job, code->children.at[i]));
  const char *inside = nt_join(job, parts, code->kind == NT_CODE_IF ? "|" : " ");
  return code->kind == NT_CODE_BLOCK ? inside : nt_format(job, code->kind == NT_CODE_FOR ? "[%s]" : "(%s)", inside);
}

static nt_code *placed(nt_job *job, const char *program, bool after_every_access) {
  nt_code *code = parse(job, &program);
  nt_place_barriers(job, code, after_every_access);
  return code;
}

static void known_cases(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"wA rW", "wA ! rW"},
      {"wA rL", "wA ! rL"},
      {"wA rC", "wA rC"},
      {"wA rB", "wA rB"},
      {"rA rA", "rA rA"},
      {"wA wB rA rB", "wA wB ! rA rB"},
      {"wA rA wa ra", "wA ! rA ! wa ! ra"},
      {"wA wa", "wA ! wa"},
      {"[wA rA]", "[! wA ! rA]"},
      {"[wA rA wB rB]", "[wA ! rA wB ! rB]"},
      {"wA (rA|rA)", "wA ! (rA|rA)"},
      {"wA ! rA", "wA ! rA"},
      {"wA [rA]", "wA ! [rA]"},
      {"wA [!] rA", "wA [!] ! rA"},
      {"wA (!|!) rA", "wA (!|!) rA"},
      {"(wA|wB) rB", "(wA|wB) ! rB"},
  };
  nt_job job;
  nt_job_begin(&job, "");
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_string_equal(show(&job, placed(&job, cases[i][0], false)), cases[i][1]);
  assert_string_equal(show(&job, placed(&job, "wA wB [rA rB]", true)), "wA ! wB ! [rA ! rB !]");
  nt_job_end(&job);
}

static void dependences_through_global_memory(void **state) {
  (void)state;
  nt_job job;
  nt_job_begin(&job, "");
  nt_code *code = parse(&job, &(const char *){"[rA rB rC]"});
  const nt_codes body = code->children.at[0]->children.at[0]->children;
  nt_effect *second = (nt_effect *)body.at[1]->effect;
  NT_PUSH(&job, second->follows, body.at[2]->effect); // of the trip before
  nt_place_barriers(&job, code, false);
  assert_string_equal(show(&job, code), "[rA ! rB rC]");
  nt_job_end(&job);
}

// The checker knows nothing of the pass: it runs the code along one path, and tracks each byte.
typedef struct run {
  uint64_t choices;
  bool read[12], written[12], raced;
} run;

static void execute(run *r, const nt_code *code) {
  if (code->kind == NT_CODE_BARRIER) {
    *r = (run){.choices = r->choices, .raced = r->raced};
  } else if (code->kind == NT_CODE_LINE) {
    const nt_touch *touch = code->effect->touches.at;
    for (int byte = touch->begin; byte < touch->end; byte++) {
      r->raced |= r->written[byte] || (touch->writes && r->read[byte]);
      (touch->writes ? r->written : r->read)[byte] = true;
    }
  } else if (code->kind == NT_CODE_IF) {
    const int arm = draw(&r->choices, 0, 1);
    if (arm < code->children.count)
      execute(r, code->children.at[arm]);
  } else {
    for (int trips = code->kind == NT_CODE_FOR ? draw(&r->choices, 0, 3) : 1; trips > 0; trips--)
      for (int i = 0; i < code->children.count; i++)
        execute(r, code->children.at[i]);
  }
}

static bool races(const nt_code *code) {
  run r = {0};
  for (int path = 0; path < 300 && !r.raced; path++) {
    r = (run){.choices = r.choices};
    execute(&r, code);
  }
  return r.raced;
}

static const char *random_program(nt_job *job, uint64_t *seed, int depth) {
  const char *text = "";
  for (int length = draw(seed, 1, 3); length > 0; length--) {
    const int kind = draw(seed, depth < 3 ? 0 : 3, 9);
    const char *inner = kind < 3 ? random_program(job, seed, depth + 1) : "";
    const char *part = kind == 0   ? nt_format(job, "[%s]", inner)
                       : kind == 1 ? nt_format(job, "(%s)", inner)
                       : kind == 2 ? nt_format(job, "(%s|%s)", inner, random_program(job, seed, depth + 1))
                       : kind == 3
                           ? "!"
                           : nt_format(job, "%c%c", kind < 6 ? 'w' : 'r', buffers[draw(seed, 0, BUFFERS - 1)].name);
    text = nt_format(job, "%s%s", text, part);
  }
  return text;
}

static void random_control_flow(void **state) {
  (void)state;
  uint64_t seed = 0;
  int racy = 0;
  for (int trial = 0; trial < 2000; trial++) {
    nt_job job;
    nt_job_begin(&job, "");
    const char *program = random_program(&job, &seed, 0);
    const nt_code *before = parse(&job, &(const char *){program}), *after = placed(&job, program, false);
    if (races(after))
      fail_msg("%s still races", show(&job, after));
    if (races(before))
      racy++;
    else
      assert_string_equal(show(&job, after), show(&job, before));
    nt_job_end(&job);
  }
  assert_between(racy, 500, 1500);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(known_cases), cmocka_unit_test(dependences_through_global_memory),
                                     cmocka_unit_test(random_control_flow)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

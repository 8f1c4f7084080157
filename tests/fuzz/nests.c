// A loop nest is compiled, or refused with a place and a cause of our own.
#include "tests/fuzz/fuzz.h"
#include "tiler/tiler.h"

// The length chooses, so that a text alone repeats a failure. The plain schedule is quickest.
static nt_options options_for(size_t length) {
  static const nt_options choices[] = {{.target = NT_OPENMP},
                                       {.target = NT_CUDA},
                                       {.target = NT_CUDA, .tile = {1, {NT_MAX_TILE}}, .grid = {1, {NT_MAX_GRID}}},
                                       {.product = NT_DESCRIPTOR},
                                       {.product = NT_REFERENCE},
                                       {.schedule = NT_PLAIN, .target = NT_CUDA, .product = NT_PROGRAM},
                                       {.schedule = NT_PLAIN, .product = NT_PROGRAM},
                                       {.schedule = NT_PLAIN}};
  return choices[length % NM_LENGTH(choices)];
}

static bool accepts(const char *text, const char *seed) {
  (void)seed;
  nt_job job;
  nt_output output;
  nt_job_begin(&job, "f.c");
  isl_ctx_set_max_operations(job.isl, NT_MAX_ISL_OPERATIONS / 20);
  const size_t length = strlen(text);
  const bool compiled = nt_compile(&job, (nt_source){text, length, "f.c"}, options_for(length), &output) == 0;
  if (compiled) {
    assert_true(*output.code && *output.explanation);
  } else {
    assert_has(job.error.text, ": ");
    assert_lacks(job.error.text, ":0:0: ");
    assert_lacks(job.error.text, "(null)");
    assert_lacks(job.error.text, "isl failed");
  }
  nt_job_end(&job);
  return compiled;
}

const fuzzed_reader nest_reader = {
    "nest.c",
    "+ - * / % << >> & ~ ! && || < <= == != ? : = += -- , ; ( ) [ ] { } # \" ' /* // \\ i j n m -i i+j n-1 i/2 j%3 "
    "(int) (float) int unsigned long char float const static if else for return typedef sqrt( #define #if #endif "
    "#undef",
    200, accepts};

const fuzzed_reader program_reader = {
    "program.c",
    "+ - * % & ! && < == ? : = += ++ , ; ( ) [ ] { } . -> i k n t -1 i*n now next held row column[k] start[i] &now "
    "(double*) int double const struct enum void if else for continue return sizeof clamp( next: #define",
    150, accepts};

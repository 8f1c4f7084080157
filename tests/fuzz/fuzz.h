// Each reader of ours, on its seed with a few mistakes in it.
#pragma once

#include "tests/reports/fixtures.h"

typedef struct fuzzed_reader {
  const char *seed;  // a file in seeds/, which the reader accepts
  const char *words; // what a mistake may put in, separated by spaces
  int trials;
  // Whether the text is accepted. Fails the test if that, or the refusal, is not as the reader promises.
  bool (*accepts)(const char *text, const char *seed);
} fuzzed_reader;

extern const fuzzed_reader nest_reader, program_reader, limits_reader, host_reader, number_reader, record_reader;

// The text with one mistake, in `scratch`: a word is replaced, or a part is lost or repeated. The choice depends on the
// state alone.
const char *mistyped(const char *text, const char *words, uint64_t *state);

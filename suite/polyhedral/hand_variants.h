// A user's own versions of a loop nest, from the files NAME.VARIANT.c and .cu. HandVariants.cmake compiles them.
#pragma once

#include "suite/benchmark.h"

enum { NM_MAX_HAND_VARIANTS = 16 }; // of one nest on one backend

typedef void nm_hand_function(const int64_t *sizes, void *const *arrays);

typedef struct nm_hand_variant {
  const char *benchmark; // NULL ends a table
  const char *name;
  const char *built_for;      // an instruction set, or "cuda"
  nm_hand_function *function; // NULL if the file does not compile for that
} nm_hand_variant;

typedef struct nm_hand_variants {
  const char *isa; // that the CPU's other variants are compiled for
  const nm_hand_variant *table;
} nm_hand_variants;

// Appends those of one benchmark and backend to a table of variants. `all` may be NULL.
void nm_add_hand_variants(const nm_hand_variants *all, const char *benchmark, nm_backend_id backend,
                          nm_variant *variants);

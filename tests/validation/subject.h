// A loop nest as the harness validates it, with other code in a variant's place.
#pragma once

#include "driver/measuring/supervisor.h"
#include "driver/records/read.h"
#include "driver/validating/inject.h"
#include "suite/polyhedral/adaptor.h"

typedef void nest_function(const int64_t *sizes, void *const *arrays);

// What CMakeLists.txt makes of a file in nests/.
#define DECLARE_NEST(id)                                                                                               \
  extern const nm_tile_descriptor id##_descriptor;                                                                     \
  nest_function id##_rival_reference

typedef struct subject {
  nm_poly poly;
  nm_case of;
  nm_device host;
  nm_workload workload;
  nm_placement placement;
  nm_error error; // the last objection
} subject;

// Makes a benchmark of the nest, and gives it a size as --size would; NULL means its quick one. Its one
// variant runs the source.
void subject_describe(subject *s, const nm_tile_descriptor *nest, const char *size);

// Also makes its inputs, runs the reference and derives the bounds. Close it whatever this returns.
nm_fitness subject_open(subject *s, const nm_tile_descriptor *nest, const char *size, uint64_t seed);
void subject_close(subject *s);

// Whether the function's results pass, once they have suffered the fault. Fails the test if that cannot apply.
bool subject_accepts(subject *s, nest_function *variant, nm_fault fault);

// Runs a described subject's quick sizes as `nestmark run` would, and reads the record. Skips the test if the backend
// has no device. The process must not have started OpenMP's threads, since the workers are forked.
nm_exit_code subject_supervise(subject *s, nm_backend_id backend, nm_record_set *set);

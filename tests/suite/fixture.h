// What the tests of the kernels share: the device named on the command line, and memory on it.
#pragma once

#include "tests/testing.h"

#include "backends/loops.h" // before the globals that its parameters would shadow
#include "suite/registry.h"

extern nm_device device;
extern const nm_backend *backend;
extern nm_error failure;

#define assert_succeeds(call)                                                                                          \
  do {                                                                                                                 \
    if ((call) < 0)                                                                                                    \
      fail_msg("%s", failure.text);                                                                                    \
  } while (0)

// Opens the device anew, with this many threads on the CPU.
void use_threads(int threads);

const nm_benchmark *find_benchmark(int isa, const char *name);
const nm_variant *find_variant(const char *benchmark, const char *name);

// A copy on the device, or zeros for NULL. It lasts until free_device_memory, which ends every group.
void *on_device(const void *data, size_t bytes);
int free_device_memory(void **state);

// Waits for the device's stream.
void from_device(void *to, const void *from, size_t bytes);

int test_parallel_for(void), test_loop_graph(void), test_reduce(void), test_reshuffle(void), test_links(void),
    test_peers(void), test_blas(void), test_nesting(void);

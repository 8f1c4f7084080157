// The loads' own kernels, on the CPU or, given "cuda", on a GPU: right at awkward sizes, and able to find a fault.
#include "tests/testing.h"

#include "backends/openmp/isa.h"
#include "driver/measuring/trial.h"
#include "suite/ceiling/latency.h"
#include "suite/stress/stress.h"

#include <stdio.h>
#include <string.h>

static nm_registry registry;
static nm_device host, device;

typedef void sabotage(nm_trial *trial);

// Returns what validation says: "" for a pass. NULL if the device cannot run it.
static const char *attempt(const char *name, int64_t n, sabotage *damage) {
  enum { CALLS = 4 }; // so that each kind of memory pattern has its turn
  static nm_workload workload;
  static nm_placement placement;
  static nm_trial trial;
  const nm_case of = {nm_registry_find(&registry, name), .extent = {n, 1}};
  const nm_variant *variant = of.benchmark->variants[device.info.backend];
  if (!variant || !variant->name || nm_variant_obstacle(variant, &device.info))
    return NULL;
  nm_error error;
  assert_int_equal(nm_workload_create(&workload, &of, 0, n, &host, &error), 0);
  assert_int_equal(nm_placement_create(&placement, &workload, &device, &error), 0);
  assert_int_equal(nm_trial_create(&trial, &(nm_row){&of, &device.info, .variant = variant}, &placement), 0);
  if (damage)
    damage(&trial);
  int verdict = 0;
  for (int call = 0; call < CALLS && verdict == 0; call++)
    verdict = nm_trial_validate(&trial, &(nm_injection){.fault = NM_NO_FAULT});
  nm_trial_free(&trial);
  nm_placement_free(&placement);
  nm_workload_free(&workload);
  return verdict ? trial.outcome.reason.text : "";
}

static void awkward_sizes_are_right(void **state) {
  (void)state;
  static const int64_t sizes[] = {1, 3, 31, 33, 2053, 10007};
  for (int b = 0; b < STRESS_COUNT; b++)
    for (int s = 0; s < NM_LENGTH(sizes); s++) {
      const char *reason = attempt(nm_stress_benchmarks[b].name, sizes[s], NULL);
      assert_string_equal(reason ? reason : "", "");
    }
}

static void library_tests_are_right(void **state) {
  (void)state;
  static const char *const names[] = {"stress.gemm.bf16", "stress.gemm.fp16",  "stress.gemm.fp8", "stress.gemm.tf32",
                                      "ceiling.gemm.fp8", "ceiling.allreduce", "ceiling.latency"};
  static const int64_t sizes[] = {1, 10007, 1200007};
  for (int b = 0; b < NM_LENGTH(names); b++)
    for (int s = 0; s < NM_LENGTH(sizes); s++) {
      const char *reason = attempt(names[b], sizes[s], NULL);
      assert_string_equal(reason ? reason : "", "");
    }
}

static void every_bit_walks_through_every_word(void **state) {
  (void)state;
  enum { KINDS = 3, BITS = 64, KEY = 0x1234567 };
  for (uint64_t i = 0; i < 100; i++) {
    uint64_t walked = 0;
    for (uint64_t turn = 0; turn < BITS; turn++) {
      const nm_pattern walking = nm_pattern_of_call(KEY, KINDS * turn + 1);
      const nm_pattern solid = nm_pattern_of_call(KEY, KINDS * turn + 2);
      const uint64_t word = nm_pattern_word(walking, PATTERN_UP, i);
      assert_int_equal(__builtin_popcountll(word), 1);
      assert_int_equal(nm_pattern_next_word(walking, PATTERN_UP, i), ~word);
      assert_int_equal(nm_pattern_next_word(walking, PATTERN_DOWN, i), word);
      assert_int_equal(nm_pattern_word(solid, PATTERN_UP, i), nm_pattern_word(solid, PATTERN_UP, 0));
      walked |= word;
    }
    assert_int_equal(walked, UINT64_MAX);
  }
}

// A shorter cycle would fit a cache that the array does not.
static void the_chain_visits_every_line_once(void **state) {
  (void)state;
  static const int64_t line_counts[] = {1, 2, 3, 64, 65, 1000, 4099};
  static nm_workload workload;
  nm_error error;
  for (int c = 0; c < NM_LENGTH(line_counts); c++) {
    const int64_t lines = line_counts[c];
    const nm_case of = {&nm_ceiling_latency, .extent = {lines * CHASE_LINE_WORDS}};
    assert_int_equal(nm_workload_create(&workload, &of, 0, c, &host, &error), 0);
    const uint32_t *chain = (const uint32_t *)workload.input[CHASE_CHAIN].data;
    int64_t steps = 0;
    int64_t to_neighbours = 0;
    uint32_t at = 0;
    do {
      to_neighbours += chain[at] == at + CHASE_LINE_WORDS;
      at = chain[at];
    } while (++steps <= lines && at != 0);
    assert_int_equal(steps, lines);
    assert_true(to_neighbours < 10);
    nm_workload_free(&workload);
  }
}

// A kernel cannot tell an answer that is off by a bit from a result that is.
static void flip_answer(nm_trial *trial, size_t offset) {
  const nm_buffer *table = nm_placement_buffer(trial->placement, STRESS_INPUT, false);
  uint64_t bits;
  nm_error error;
  assert_int_equal(nm_buffer_read(table, offset, &bits, sizeof bits, &error), 0);
  bits ^= 0x40;
  assert_int_equal(nm_buffer_write(table, offset, &bits, sizeof bits, &error), 0);
}

static void flip_single(nm_trial *trial) {
  flip_answer(trial, offsetof(nm_fma_table, f32[17]));
}

static void flip_double(nm_trial *trial) {
  flip_answer(trial, offsetof(nm_fma_table, f64[17]));
}

static void flip_product(nm_trial *trial) {
  flip_answer(trial, offsetof(nm_mma_table, c[2][9][5]));
}

// The pattern's first pass then overwrites its own key.
static void move_key(nm_trial *trial) {
  trial->call.array[STRESS_INPUT] = (uint64_t *)trial->call.scratch + 1;
}

// One element of the whole of B, which lies behind the workspace and A, far from the rows that the reference has.
static void flip_operand(nm_trial *trial) {
  enum { ORDER = 1024, WORKSPACE = 32 << 20 };
  const size_t offset = WORKSPACE + (size_t)(ORDER + 900) * ORDER * sizeof(float) + 2048;
  nm_error error;
  assert_int_equal(nm_buffer_write(&trial->scratch, offset, &(float){77}, sizeof(float), &error), 0);
}

static void lose_a_word(nm_trial *trial) {
  trial->placement->workload->problem.extent[0]--;
}

static void expect(const char *reason, const char *start, const char *part) {
  if (reason && (strncmp(reason, start, strlen(start)) != 0 || !strstr(reason, part)))
    fail_msg("'%s' lacks '%s' or '%s'", reason, start, part);
}

static void a_fault_is_traced(void **state) {
  (void)state;
  const bool on_gpu = device.info.backend == NM_CUDA;
  const char *where = on_gpu ? "bits 0x40 differ, on SM " : "bits 0x40 differ, on logical CPU ";
  expect(attempt("stress.fma", 200, flip_single), "index 17 is", where);
  expect(attempt("stress.fma", 200, flip_double), "index 17 is", where);
  expect(attempt("stress.mma", 20, flip_product), "index 1317 is", where);
  expect(attempt("stress.memory", 5000, lose_a_word), "tally[5] is", "");
  expect(attempt("stress.gemm.tf32", 1 << 20, flip_operand), "least and greatest C[", "");
  if (on_gpu)
    expect(attempt("stress.memory", 5000, move_key), "index ", "on SM ");
}

static int open_first(nm_backend_id id, nm_device *opened, nm_error *error) {
  static nm_device_info listed[NM_MAX_DEVICES];
  const nm_backend *backend = nm_backend_get(id);
  return !backend || backend->list(1, listed, error) < 1 ? -1 : backend->open(listed, opened, error);
}

int main(int argc, char **argv) {
  (void)argv;
  nm_error error = {"there is no CUDA in this build"};
  const int isa = nm_isa_choose(&error);
  nm_registry_load(isa, &registry);
  nm_registry_add_stress(isa, &registry);
  if (open_first(NM_OPENMP, &host, &error) != 0 || open_first(argc > 1 ? NM_CUDA : NM_OPENMP, &device, &error) != 0) {
    puts(error.text);
    return argc > 1 ? NM_SKIP_CODE : 1;
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(awkward_sizes_are_right), cmocka_unit_test(library_tests_are_right),
      cmocka_unit_test(every_bit_walks_through_every_word), cmocka_unit_test(the_chain_visits_every_line_once),
      cmocka_unit_test(a_fault_is_traced)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/suite/fixture.h"

#include "reference/reference.h"
#include "suite/inputs.h"
#include "suite/parallel_for/bodies.h"
#include "suite/parallel_for/variants.h"

enum { ACTIVE = 5, FINAL = 6, MOST = 700 };

static const nm_loop *loop_of(const char *benchmark, const char *variant) {
  return ((const nm_for_variant *)find_variant(benchmark, variant)->context)->loop;
}

static void run_details(nm_loop_shape shape, int64_t *rows) {
  const size_t bytes = DETAILS_ROWS * shape.count * sizeof *rows;
  const nm_map arrays = {.output = on_device(NULL, bytes)};
  assert_succeeds(nm_device_for(&device, loop_of("for.details", "grid-stride"), &(nm_loop_launch){.shape = shape},
                                &arrays, &failure));
  from_device(rows, arrays.output, bytes);
  free_device_memory(NULL);
}

static void assert_row(nm_loop_shape shape, int row, const int64_t *expected) {
  int64_t rows[DETAILS_ROWS * 6];
  run_details(shape, rows);
  assert_memory_equal(rows + row * shape.count, expected, shape.count * sizeof *rows);
}

static void the_last_block_of_a_grid_stride_loop_is_known(void **state) {
  (void)state;
  assert_row((nm_loop_shape){6, NM_GRID_STRIDE, 2, 4}, ACTIVE, (int64_t[]){4, 4, 4, 4, 2, 2});
  assert_row((nm_loop_shape){3, NM_GRID_STRIDE, 1, 2}, FINAL, (int64_t[]){0, 0, 1});
  assert_row((nm_loop_shape){4, NM_GRID_STRIDE, 1, 2}, FINAL, (int64_t[]){0, 0, 1, 1});
}

static void details_match_a_walk_of_any_launch(void **state) {
  (void)state;
  static int64_t got[DETAILS_ROWS * MOST], expected[DETAILS_ROWS * MOST];
  for (uint64_t trial = 0; trial < 200; trial++) {
    nm_loop_shape shape = {1 + (int64_t)(nm_random_bits(trial, 0) % MOST),
                           trial % 2 ? NM_GRID_STRIDE : NM_DYNAMIC_BLOCKS, 1 + (int64_t)(nm_random_bits(trial, 1) % 9),
                           1 + (int64_t)(nm_random_bits(trial, 2) % 100)};
    run_details(shape, got);
    if (shape.mode == NM_DYNAMIC_BLOCKS)
      shape.grid = (shape.count + shape.block - 1) / shape.block;
    nm_reference_details(shape.count, shape.mode, shape.grid, shape.block, expected);
    assert_memory_equal(got, expected, DETAILS_ROWS * shape.count * sizeof *got);
  }
}

// The device is made to look all but cacheless, so that the CPU streams.
static void a_map_takes_arrays_of_any_alignment(void **state) {
  (void)state;
  nm_device streaming = device;
  streaming.info.cache[NM_CACHE_LEVELS - 1] = (nm_cache){.bytes = 1, .count = 1};
  float input[MOST], got[MOST];
  for (int i = 0; i < MOST; i++)
    input[i] = (float)i;
  for (uint64_t trial = 0; trial < 60; trial++) {
    const int to = (int)(trial % 17), from = (int)(trial % 5), count = (int)(nm_random_bits(trial, 0) % (MOST - 17));
    const float *in = on_device(input, sizeof input);
    float *out = on_device(NULL, sizeof got);
    const nm_loop_launch launch = {.shape = {count, trial % 2 ? NM_GRID_STRIDE : NM_DYNAMIC_BLOCKS, 2, 32}};
    assert_succeeds(nm_device_for(&streaming, loop_of("for.triad", "tuned"), &launch,
                                  &(nm_map){out + to, {in + from, in}}, &failure));
    from_device(got, out, sizeof got);
    for (int i = 0; i < MOST; i++)
      assert_true(got[i] == (i >= to && i < to + count ? (float)(from + 4 * (i - to)) : 0));
    free_device_memory(NULL);
  }
}

static void shapes_hold_counts_past_32_bits_and_refuse_nonsense(void **state) {
  (void)state;
  const nm_loop *loop = loop_of("for.triad", "dynamic-blocks");
  nm_loop_shape shape;
  assert_succeeds(nm_device_loop_resolve(&device, loop, &(nm_loop_launch){.shape = {(1LL << 32) + 1, .block = 256}},
                                         &shape, &failure));
  assert_int_equal(shape.grid, (1 << 24) + 1);
  assert_succeeds(nm_device_for(&device, loop, &(nm_loop_launch){.shape.count = 0}, &(nm_map){0}, &failure));
  assert_int_equal(nm_device_for(&device, loop, &(nm_loop_launch){.shape.count = -1}, &(nm_map){0}, &failure), -1);
  const nm_tile_env other_backend = {.units = 1, .capability = device.info.backend == NM_CUDA ? 0 : 90};
  assert_non_null(nm_loop_resolve(&other_backend, loop, &(nm_loop_launch){.shape.count = 1}, &shape));
}

int test_parallel_for(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_last_block_of_a_grid_stride_loop_is_known),
      cmocka_unit_test(details_match_a_walk_of_any_launch),
      cmocka_unit_test(a_map_takes_arrays_of_any_alignment),
      cmocka_unit_test(shapes_hold_counts_past_32_bits_and_refuse_nonsense),
  };
  return cmocka_run_group_tests_name("parallel_for", tests, NULL, free_device_memory);
}

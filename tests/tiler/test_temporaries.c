// The rule for scratch memory: no variant asks for more than a few times the nest's own arrays, apart from a fixed
// amount for each unit of the device.
#include "tests/testing.h"
#include "tests/tiler/nest.h"

enum { SMALL_FACTOR = 4, BYTES_FOR_A_UNIT = 4 << 20 };

static double array_bytes(const nm_tile_descriptor *d, const int64_t *sizes) {
  int64_t extents[NM_MAX_ARRAYS][NM_TILE_MAX_RANK];
  assert_null(d->shape(sizes, extents));
  double total = 0;
  for (int a = 0; a < d->array_count; a++) {
    double bytes = d->arrays[a].element_bytes;
    for (int k = 0; k < d->arrays[a].rank; k++)
      bytes *= (double)extents[a][k];
    total += bytes;
  }
  return total;
}

static void check(const char *path, const int64_t *sizes) {
  static const nm_tile_env machines[NT_TARGET_COUNT] = {
      [NT_OPENMP] = {.units = 16, .cache_bytes = {48 << 10, 2 << 20}}, [NT_CUDA] = {.units = 132, .capability = 90}};
  nest n;
  nest_load_file(&n, path, (nt_options){.skip_ablations = true});
  for (nt_target target = 0; target < NT_TARGET_COUNT; target++) {
    const double most =
        SMALL_FACTOR * array_bytes(n.descriptor, sizes) + 1.0 * BYTES_FOR_A_UNIT * machines[target].units;
    for (const nm_tile_variant *variant = n.variants[target]; variant->name; variant++) {
      const double asked = (double)variant->scratch_bytes(&machines[target], sizes);
      if (asked > most)
        fail_msg("%s: %s %s asks for %.3g bytes, and may have %.3g", path, target == NT_CUDA ? "cuda" : "openmp",
                 variant->name, asked, most);
    }
  }
  assert_int_equal(nest_check(&n, 2, 7), 2);
  nest_unload(&n);
}

static void a_local_array_is_not_copied_for_each_point(void **state) {
  (void)state;
  check(SOURCE_FOLDER "/tests/tiler/faults/scratch-local-array.c", (int64_t[]){8192});
  check(SOURCE_FOLDER "/reference/polyhedral/diffusion.c", (int64_t[]){128, 1024});
}

static void a_short_sum_needs_no_memory(void **state) {
  (void)state;
  check(SOURCE_FOLDER "/tests/tiler/faults/scratch-scalar-sum.c", (int64_t[]){100000});
}

static void a_filter_does_not_copy_its_image(void **state) {
  (void)state;
  check(SOURCE_FOLDER "/tests/tiler/faults/scratch-unused-operand.c", (int64_t[]){4096, 31, 1});
}

static void only_iterations_at_work_have_copies(void **state) {
  (void)state;
  check(SOURCE_FOLDER "/tests/tiler/faults/scratch-steps-and-rows.c", (int64_t[]){8192});
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_local_array_is_not_copied_for_each_point), cmocka_unit_test(a_short_sum_needs_no_memory),
      cmocka_unit_test(a_filter_does_not_copy_its_image), cmocka_unit_test(only_iterations_at_work_have_copies)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

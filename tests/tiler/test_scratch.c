// The suite's tuned CPU kernels, as built for each instruction set: they stay within the scratch memory that they ask
// for, whatever the threads, caches and sizes.
#include "backends/openmp/isa.h"
#include "suite/registry.h"
#include "tests/testing.h"
#include "tests/tiler/nest.h"

enum { MAX_SIZES = 8 };

typedef struct kernel {
  nest nest;
  shim_record shim;
  const char *name;
  const nm_tile_variant *tuned;
} kernel;

static void open_kernel(kernel *k, const char *name, int isa) {
  static nm_registry registry;
  nm_registry_load(isa, &registry);
  const nm_benchmark *benchmark = nm_registry_find(&registry, name);
  assert_non_null(benchmark);
  const nm_variant *variant = benchmark->variants[NM_OPENMP];
  while (variant->name && variant->role != NM_TUNED)
    variant++;
  assert_non_null(variant->name);
  *k = (kernel){.nest = {.descriptor = benchmark->context, .shim = &k->shim, .tolerance = 1e-11}};
  k->name = name;
  k->tuned = variant->context;
  nt_job_begin(&k->nest.job, name);
}

// Scratch memory ends at a page that cannot be touched. A thread that strays into another's part changes the results.
static void check(kernel *k, const int64_t *sizes) {
  const nm_tile_env *env = &k->nest.env;
  const char *failure = nest_compare(&k->nest, k->tuned, sizes, false);
  if (failure)
    fail_msg("%s at %d, %d, %d on %d threads with caches of %d, %d and %d: %s", k->name, (int)sizes[0], (int)sizes[1],
             (int)sizes[2], env->units, (int)env->cache_bytes[0], (int)env->cache_bytes[1], (int)env->cache_bytes[2],
             failure);
}

static nm_tile_env random_machine(uint64_t *seed) {
  static const int threads[] = {1, 2, 3, 4, 5, 6, 7, 12};
  static const int least_cache[NM_TILE_CACHE_LEVELS] = {1 << 10, 16 << 10, 1 << 20};
  nm_tile_env env = {.units = threads[draw(seed, 0, NM_LENGTH(threads) - 1)]};
  for (int level = 0; level < NM_TILE_CACHE_LEVELS; level++)
    env.cache_bytes[level] = draw(seed, 0, 7) ? (int64_t)least_cache[level] << draw(seed, 0, 7) : 0;
  return env;
}

static void every_pattern_keeps_within_its_scratch(void **state) {
  (void)state;
  static const struct {
    const char *name;
    int largest, trials;
  } kernels[] = {{"poly.gemm", 300, 60},  {"poly.syrk", 300, 30}, {"poly.2mm", 150, 15},      {"poly.lu", 400, 30},
                 {"poly.atax", 3500, 15}, {"poly.mvt", 500, 15},  {"poly.seidel-2d", 300, 15}};
  uint64_t seed = 0;
  for (int i = 0; i < NM_LENGTH(kernels); i++)
    for (int trial = 0; trial < kernels[i].trials; trial++) {
      kernel k;
      open_kernel(&k, kernels[i].name, trial % nm_isa_supported());
      k.nest.env = random_machine(&seed);
      int64_t sizes[MAX_SIZES] = {0};
      const int count = k.nest.descriptor->size_count, longest = draw(&seed, 0, count - 1);
      for (int e = 0; e < count; e++) {
        const int most = e == longest ? kernels[i].largest : draw(&seed, 0, 2) ? 150 : 8;
        sizes[e] = draw(&seed, 1, k.nest.descriptor->size_names[e][0] == 't' ? 10 : most);
      }
      check(&k, sizes);
      nt_job_end(&k.nest.job);
    }
}

// Around the order from which a team takes over, with a cache so small that the products need less than the solves.
static void lu_on_one_thread_of_several_keeps_within_its_scratch(void **state) {
  (void)state;
  for (int order = 96; order <= 162; order += 3) {
    kernel k;
    open_kernel(&k, "poly.lu", order / 3 % nm_isa_supported());
    k.nest.env = (nm_tile_env){.units = 3, .cache_bytes = {8 << 10}};
    check(&k, (int64_t[MAX_SIZES]){order});
    nt_job_end(&k.nest.job);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_pattern_keeps_within_its_scratch),
      cmocka_unit_test(lu_on_one_thread_of_several_keeps_within_its_scratch),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// Integrates 4 / (1 + x^2) from 0 to 1 with parallel_for and a reduction. It compiles as C, as C++ and as CUDA.
#include "device.h"

#include <nestmark/nestmark.h>

enum { STEPS = 1 << 20 };

typedef struct strips {
  double *area;
  double width;
} strips;

NM_INLINE void strip_area(const strips *all, int64_t i) {
  const double x = ((double)i + 0.5) * all->width;
  all->area[i] = 4 / (1 + x * x) * all->width;
}

NM_LOOP(strip_loop, strips, strip_area);

int main(void) {
  nm_tile_env env;
  quit_on(nm_env_open(&env));
  const strips all = {(double *)allocate(STEPS * sizeof(double)), 1.0 / STEPS};
  double *total = (double *)allocate(sizeof *total);
  void *workspace = allocate(NM_REDUCE_WORKSPACE_BYTES);

  const nm_loop_launch launch = {.shape = {.count = STEPS}};
  quit_on(nm_parallel_for(&env, &strip_loop, &launch, &all));
  const nm_reduction sum = {.input = all.area, .count = STEPS, .result = total, .workspace = workspace};
  quit_on(nm_reduce(&env, NM_REDUCER_OF(sum, f64), NM_REDUCE_REPRODUCIBLE, &sum));
  wait_for_device();

  printf("%.10f\n", *total);
  release(all.area);
  release(total);
  release(workspace);
  return 0;
}

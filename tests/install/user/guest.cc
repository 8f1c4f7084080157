// The runtime is a guest in a C++ program: it binds no thread and changes no setting of OpenMP.
#include "expect.h"
#include "kernels.h"

#include <nestmark/nestmark.h>
#include <sched.h>
#include <vector>

NM_INLINE float doubled(const nm_map *, int64_t, const float *inputs) {
  return 2 * inputs[0];
}

NM_MAP(doubling, nm_map, float, 1, doubled);

static std::vector<int> settings() {
  omp_sched_t schedule;
  int chunk;
  omp_get_schedule(&schedule, &chunk);
  std::vector<int> all = {omp_get_max_threads(), omp_get_dynamic(), omp_get_max_active_levels(), (int)schedule, chunk};
  std::vector<cpu_set_t> allowed(omp_get_max_threads());
#pragma omp parallel
  EXPECT(sched_getaffinity(0, sizeof(cpu_set_t), &allowed[omp_get_thread_num()]) == 0);
  for (const cpu_set_t &set : allowed)
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
      all.push_back(CPU_ISSET(cpu, &set));
  return all;
}

int main() {
  const int count = 1 << 18;
  omp_set_num_threads(3);
  omp_set_schedule(omp_sched_guided, 7);
  const std::vector<int> before = settings();

  nm_tile_env env;
  EXPECT(!nm_env_open(&env) && env.units == 3);
  env.units = 2;
  std::vector<float> x(count + 2, 1), y(count);
  smooth(count, x.data(), y.data());
  const nm_map arrays = {y.data(), {y.data()}};
  const nm_loop_launch launch = {{count}};
  EXPECT(!nm_parallel_for(&env, &doubling, &launch, &arrays));
  std::vector<char> workspace(NM_REDUCE_WORKSPACE_BYTES);
  for (nm_reduce_method method : {NM_REDUCE_PLAIN, NM_REDUCE_FOLD, NM_REDUCE_SINGLE_PASS, NM_REDUCE_REPRODUCIBLE}) {
    float total = 0;
    const nm_reduction sum = {y.data(), count, &total, NULL, workspace.data()};
    EXPECT(!nm_reduce(&env, NM_REDUCER_OF(sum, f32), method, &sum));
    EXPECT(total == 8 * count);
  }
  EXPECT(settings() == before);
}

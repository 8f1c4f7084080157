// What only the GPU's parallel_for has: graphs, streams and shared memory.
#include "tests/suite/fixture.h"

#include "backends/cuda/loop_graph.h"
#include "backends/cuda/status.h"
#include "suite/parallel_for/bodies.h"

#include <string.h>

enum { COUNT = 3001 };

static void assert_all(const uint32_t *array, uint32_t value) {
  uint32_t got[COUNT];
  from_device(got, array, sizeof got);
  for (int i = 0; i < COUNT; i++)
    assert_int_equal(got[i], value);
}

// On equal elements a link computes 3x + loop.
static void nodes_run_in_order_and_take_new_arguments(void **state) {
  (void)state;
  for (int overlapped = 0; overlapped < 2; overlapped++) {
    uint32_t *zeros = on_device(NULL, COUNT * 4L), *middle = on_device(NULL, COUNT * 4L),
             *out = on_device(NULL, COUNT * 4L);
    chain_arguments first = {zeros, middle, COUNT, 1}, second = {middle, out, COUNT, 2};
    const nm_loop_launch automatic = {.shape = {COUNT, NM_GRID_STRIDE}, .overlapped = overlapped};
    const nm_loop_launch empty = {.shape.count = 0};
    nm_loop_graph *graph = nm_loop_graph_create(&device, "test", &failure);
    assert_int_equal(nm_loop_graph_add(graph, &nm_cuda_chain_link, &empty, &first, &failure), 0);
    assert_succeeds(nm_loop_graph_launch(graph, &failure));
    assert_all(middle, 0);
    assert_int_equal(nm_loop_graph_add(graph, &nm_cuda_chain_link, &automatic, &first, &failure), 1);
    assert_int_equal(nm_loop_graph_add(graph, &nm_cuda_chain_link, &empty, &second, &failure), 2);
    assert_int_equal(nm_loop_graph_add(graph, &nm_cuda_chain_link, &automatic, &second, &failure), 3);
    assert_succeeds(nm_loop_graph_launch(graph, &failure));
    assert_all(out, 5);
    first.loop = 10;
    assert_succeeds(nm_loop_graph_update(graph, 0, &first, &failure));
    assert_succeeds(nm_loop_graph_update(graph, 1, &first, &failure));
    assert_succeeds(nm_loop_graph_launch(graph, &failure));
    assert_all(out, 32);
    assert_int_equal(nm_loop_graph_update(graph, 4, &first, &failure), -1);
    nm_loop_graph_free(graph);
  }
}

static int queue_loop(void *launch, int index, nm_error *cause) {
  (void)index;
  return nm_device_for(&device, &nm_cuda_chain_link, launch, &(chain_arguments){0}, cause);
}

static nm_launch_info inspect(nm_loop_launch launch) {
  nm_launch_info info;
  assert_succeeds(backend->inspect(&device, &(nm_batch){.work = queue_loop, .context = &launch}, &info, &failure));
  return info;
}

static void the_launch_is_the_one_asked_for(void **state) {
  (void)state;
  const nm_launch_info given = inspect((nm_loop_launch){{1000, NM_DYNAMIC_BLOCKS, 0, 96}, .shared_bytes = 60000});
  assert_true(given.kernels == 1 && given.grid[0] == 11 && given.block[0] == 96 && given.shared_bytes == 60000);
  assert_int_equal(inspect((nm_loop_launch){.shape = {0, NM_GRID_STRIDE}}).kernels, 0);
  // Shared memory leaves room for fewer blocks, and the occupancy query must know.
  const nm_launch_info roomy = inspect((nm_loop_launch){.shape = {1000, NM_GRID_STRIDE, 0, 32}});
  const nm_launch_info tight = inspect((nm_loop_launch){{1000, NM_GRID_STRIDE, 0, 32}, .shared_bytes = 40000});
  assert_true(tight.grid[0] < roomy.grid[0] && tight.grid[0] % device.info.units == 0);
  assert_int_equal(queue_loop(&(nm_loop_launch){.shape = {1LL << 40, NM_DYNAMIC_BLOCKS, 0, 32}}, 0, &failure), -1);
  assert_non_null(strstr(failure.text, "beyond CUDA's limit"));
}

static void a_loop_goes_to_the_stream_that_is_given(void **state) {
  (void)state;
  cudaStream_t other;
  cudaGraph_t captured;
  size_t nodes = 0;
  assert_int_equal(cudaStreamCreate(&other), cudaSuccess);
  assert_int_equal(cudaStreamBeginCapture(other, cudaStreamCaptureModeRelaxed), cudaSuccess);
  nm_tile_env env = nm_device_env(&device);
  env.stream = other;
  assert_null(nm_parallel_for(&env, &nm_cuda_chain_link, &(nm_loop_launch){.shape.count = 5}, &(chain_arguments){0}));
  assert_int_equal(cudaStreamEndCapture(other, &captured), cudaSuccess);
  assert_int_equal(cudaGraphGetNodes(captured, NULL, &nodes), cudaSuccess);
  assert_int_equal(nodes, 1);
  cudaGraphDestroy(captured);
  cudaStreamDestroy(other);
}

int test_loop_graph(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(nodes_run_in_order_and_take_new_arguments),
      cmocka_unit_test(the_launch_is_the_one_asked_for),
      cmocka_unit_test(a_loop_goes_to_the_stream_that_is_given),
  };
  return cmocka_run_group_tests_name("loop_graph", tests, NULL, free_device_memory);
}

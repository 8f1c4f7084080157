#include "tests/suite/fixture.h"

#include "driver/validating/buffer.h"

#include <stdio.h>
#include <string.h>

nm_device device;
const nm_backend *backend;
nm_error failure;

static nm_buffer buffers[256];
static int buffer_count;

static int open_first_device(int threads) {
  nm_device_info devices[NM_MAX_DEVICES];
  return backend->list(threads, devices, &failure) < 1 ? -1 : backend->open(devices, &device, &failure);
}

void use_threads(int threads) {
  if (device.info.backend == NM_OPENMP)
    assert_succeeds(open_first_device(threads));
}

const nm_benchmark *find_benchmark(int isa, const char *name) {
  static nm_registry registry;
  nm_registry_load(isa, &registry);
  return nm_registry_find(&registry, name);
}

const nm_variant *find_variant(const char *benchmark, const char *name) {
  const nm_variant *variant = find_benchmark(0, benchmark)->variants[device.info.backend];
  while (strcmp(variant->name, name) != 0)
    variant++;
  return variant;
}

void *on_device(const void *data, size_t bytes) {
  assert_true(buffer_count < NM_LENGTH(buffers));
  nm_buffer *buffer = &buffers[buffer_count++];
  assert_succeeds(nm_buffer_create(buffer, &device, bytes, NM_ON_DEVICE, 0, &failure));
  assert_succeeds(data ? nm_buffer_write(buffer, 0, data, bytes, &failure) : nm_buffer_fill(buffer, 0, &failure));
  return buffer->data;
}

int free_device_memory(void **state) {
  (void)state;
  int damaged = 0;
  while (buffer_count > 0) {
    damaged |= nm_buffer_check_guards(&buffers[--buffer_count], "a buffer", &failure);
    nm_buffer_free(&buffers[buffer_count]);
  }
  assert_false(damaged);
  return 0;
}

void from_device(void *to, const void *from, size_t bytes) {
  assert_succeeds(backend->copy(&device, to, from, bytes, &failure));
}

int main(int argc, char **argv) {
  const bool on_gpu = argc > 1 && strcmp(argv[1], "cuda") == 0;
  nm_device_info devices[NM_MAX_DEVICES];
  backend = nm_backend_get(on_gpu ? NM_CUDA : NM_OPENMP);
  if (on_gpu && (!backend || backend->list(0, devices, &failure) < 1)) {
    printf("skipped: %s\n", backend ? failure.text : "built without CUDA");
    return NM_SKIP_CODE;
  }
  if (open_first_device(0) != 0) {
    puts(failure.text);
    return 1;
  }
  int failed = test_parallel_for() + test_reduce() + test_blas();
  failed += on_gpu ? test_links() : test_reshuffle() + test_peers() + test_nesting();
#if NM_HAVE_CUDA
  failed += on_gpu ? test_loop_graph() : 0;
#endif
  return failed != 0;
}

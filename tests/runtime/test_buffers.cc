// The memory that the CUDA drop-in keeps, on two simulated devices. tests/install/user/reuse.cu asks a real one.
#include <cuda_runtime.h>
#include <stdint.h>

extern "C" {
#include "tests/testing.h"
}

// A device has few addresses and reuses the lowest free one, as a real one does after a reset.
enum { DEVICES = 2, ADDRESSES = 3 };

static struct allocation {
  unsigned long long id; // 0: free
  size_t bytes;
} allocations[DEVICES][ADDRESSES];
static unsigned long long allocations_made;
static int current_device;

static cudaError_t get_device(int *device) {
  *device = current_device;
  return cudaSuccess;
}

static cudaError_t allocate(void **memory, size_t bytes) {
  for (allocation &slot : allocations[current_device])
    if (!slot.id) {
      slot = {++allocations_made, bytes};
      *memory = &slot;
      return cudaSuccess;
    }
  return cudaErrorLaunchFailure;
}

static cudaError_t release(void *memory) {
  if (memory) {
    assert_int_not_equal(((allocation *)memory)->id, 0);
    *(allocation *)memory = {};
  }
  return cudaSuccess;
}

static int get_id(void *id, int, unsigned long long memory) {
  *(unsigned long long *)id = ((const allocation *)memory)->id;
  return *(unsigned long long *)id == 0;
}

static cudaError_t get_entry_point(const char *, void **function, int) {
  *function = (void *)get_id;
  return cudaSuccess;
}

#define CUDART_VERSION 12000
#define cudaEnableDefault 0
#define cudaGetDevice get_device
#define cudaMalloc allocate
#define cudaFree release
#define cudaGetDriverEntryPoint get_entry_point
#include <nestmark/cuda/buffers.cuh>

static nm_kept_buffer *borrow(int device, size_t bytes) {
  nm_kept_buffer *buffer = NULL;
  current_device = device;
  assert_null(nm_borrow_buffer(bytes, &buffer));
  const allocation *slot = (const allocation *)buffer->data;
  assert_between(slot - allocations[device], 0, ADDRESSES - 1);
  assert_true(slot->id && slot->bytes >= bytes);
  return buffer;
}

static int reset_devices(void **) {
  memset(allocations, 0, sizeof allocations);
  return 0;
}

static void a_device_allocates_only_to_grow(void **) {
  const unsigned long long before = allocations_made;
  for (int call = 0; call < 20; call++)
    nm_return_buffer(borrow(call % DEVICES, call < 10 ? 100 - call : 200));
  assert_int_equal(allocations_made - before, 2 * DEVICES);
  assert_int_equal(allocations[0][1].id, 0);
}

static void a_reset_never_hands_out_the_memory_of_others(void **) {
  nm_return_buffer(borrow(0, 100));
  reset_devices(NULL);
  void *theirs;
  assert_int_equal(allocate(&theirs, 1000), cudaSuccess);
  const unsigned long long id = ((allocation *)theirs)->id;
  nm_kept_buffer *buffer = borrow(0, 100);
  assert_ptr_not_equal(buffer->data, theirs);
  assert_int_equal(((allocation *)theirs)->id, id);
  nm_return_buffer(buffer);
}

static void calls_at_once_have_a_buffer_each_until_memory_runs_out(void **) {
  nm_kept_buffer *held[ADDRESSES], *another = NULL;
  for (int call = 0; call < ADDRESSES; call++) {
    held[call] = borrow(1, 100);
    assert_ptr_equal(held[call]->data, &allocations[1][call]);
  }
  assert_non_null(nm_borrow_buffer(100, &another));
  for (nm_kept_buffer *buffer : held)
    nm_return_buffer(buffer);
  nm_return_buffer(borrow(1, 100));
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(a_device_allocates_only_to_grow, reset_devices),
      cmocka_unit_test_setup(a_reset_never_hands_out_the_memory_of_others, reset_devices),
      cmocka_unit_test_setup(calls_at_once_have_a_buffer_each_until_memory_runs_out, reset_devices),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// Device memory that outlives a call, since allocating and freeing it takes longer than many kernels do. A buffer
// serves one call at a time, so a device has as many as calls have run on it at once, each as large as the most it was
// asked for.
#pragma once

#include "launch.cuh"

#include <sched.h>
#include <stdlib.h>

struct nm_kept_buffer {
  nm_kept_buffer *next;
  int device;
  void *data;
  size_t bytes;
  unsigned long long id; // the driver's, which no other allocation of the process ever has
};

// All files of a program share these.
inline nm_kept_buffer *nm_idle_buffers;
inline bool nm_idle_buffers_locked;

// The lock is held only while the list changes.
static inline void nm_lock_idle_buffers() {
  while (__atomic_test_and_set(&nm_idle_buffers_locked, __ATOMIC_ACQUIRE))
    sched_yield();
}

static inline void nm_unlock_idle_buffers() {
  __atomic_clear(&nm_idle_buffers_locked, __ATOMIC_RELEASE);
}

// False if `data` is in no allocation. Only the driver tells, and a program need not link that.
static inline bool nm_allocation_id(const void *data, unsigned long long *id) {
  enum { BUFFER_ID = 7 }; // CU_POINTER_ATTRIBUTE_BUFFER_ID
  static thread_local void *get_attribute;
  if (!get_attribute) {
#if CUDART_VERSION >= 13000
    nm_status(cudaGetDriverEntryPointByVersion("cuPointerGetAttribute", &get_attribute, 12000, cudaEnableDefault));
#else
    nm_status(cudaGetDriverEntryPoint("cuPointerGetAttribute", &get_attribute, cudaEnableDefault));
#endif
  }
  return get_attribute &&
         ((int (*)(void *, int, unsigned long long))get_attribute)(id, BUFFER_ID, (uintptr_t)data) == 0;
}

// NULL if the device has none.
static inline nm_kept_buffer *nm_take_idle_buffer(int device) {
  nm_lock_idle_buffers();
  nm_kept_buffer **link = &nm_idle_buffers;
  while (*link && (*link)->device != device)
    link = &(*link)->next;
  nm_kept_buffer *const buffer = *link;
  if (buffer)
    *link = buffer->next;
  nm_unlock_idle_buffers();
  return buffer;
}

// No work that uses it may still be queued.
static inline void nm_return_buffer(nm_kept_buffer *buffer) {
  nm_lock_idle_buffers();
  buffer->next = nm_idle_buffers;
  nm_idle_buffers = buffer;
  nm_unlock_idle_buffers();
}

// cudaDeviceReset frees the memory, and its address may since have gone to someone else; the id tells.
static inline const char *nm_grow_buffer(nm_kept_buffer *buffer, size_t bytes) {
  NM_TRY(nm_status(cudaFree(NULL))); // gives a new thread its context, which the driver's query needs
  unsigned long long id = 0;
  const bool exists = buffer->data && nm_allocation_id(buffer->data, &id) && id == buffer->id;
  if (exists && buffer->bytes >= bytes)
    return NULL;
  void *const old = exists ? buffer->data : NULL;
  buffer->data = NULL;
  NM_TRY(nm_status(cudaFree(old)));
  NM_TRY(nm_status(cudaMalloc(&buffer->data, bytes)));
  buffer->bytes = bytes;
  return nm_allocation_id(buffer->data, &buffer->id) ? NULL : "the driver does not identify its allocations";
}

// At least `bytes` on the current device, until nm_return_buffer. Returns NULL, or why it failed.
static inline const char *nm_borrow_buffer(size_t bytes, nm_kept_buffer **borrowed) {
  int device;
  NM_TRY(nm_status(cudaGetDevice(&device)));
  nm_kept_buffer *buffer = nm_take_idle_buffer(device);
  if (!buffer && !(buffer = (nm_kept_buffer *)calloc(1, sizeof *buffer)))
    return "out of memory";
  buffer->device = device;
  const char *const failure = nm_grow_buffer(buffer, bytes);
  if (failure)
    nm_return_buffer(buffer);
  else
    *borrowed = buffer;
  return failure;
}

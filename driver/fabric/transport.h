// A way to move messages between ranks, with the memory that they lie in. Lengths are in words of 4 bytes.
//
// A function returns when its work is done. If that cannot be, it reports why and never returns: see rank.h.
#pragma once

#include "backends/backend.h"
#include "driver/fabric/payload.h"

enum { NM_MOST_MESSAGES = 1024 };

typedef struct nm_memory_functions {
  void (*fill)(uint32_t *to, int64_t words, nm_payload payload);
  // Compares every word, and leaves NM_UNRECEIVED in its place.
  nm_damage (*check)(uint32_t *received, nm_expectation expected);
  // Either side may be host memory.
  void (*copy)(uint32_t *to, const uint32_t *from, int64_t words);
} nm_memory_functions;

// A call sends `out` `count` times, and puts what it receives side by side in `in`.
typedef struct nm_transport {
  const char *name;
  const nm_device_info *device;
  const nm_memory_functions *memory;
  uint32_t *out, *in;
  int64_t largest, room;     // the words of `out`, and of `in`
  int most_messages;         // that a call may have
  bool passes_through_cache; // the processor may do the copying
  // Messages go to and fro, one at a time.
  void (*ping_pong)(const struct nm_transport *via, int peer, bool serves, int64_t words, int count);
  // Many are under way at once. If they go one way, the sender waits until it hears that they have arrived.
  void (*stream)(const struct nm_transport *via, int peer, bool sends, bool receives, int64_t words, int count);
  void (*all_reduce)(const struct nm_transport *via, int64_t words, int count);
  // Each rank gets its own `words` of `out`.
  void (*all_to_all)(const struct nm_transport *via, int64_t words, int count);
} nm_transport;

NM_EXTERN const nm_memory_functions nm_host_memory;

// What the GPU's code assumes of the machine.
#pragma once

enum {
  NM_WARP_SHIFT = 5,
  NM_WARP = 1 << NM_WARP_SHIFT,
  NM_THREADS_PER_UNIT = 2048,         // that a multiprocessor runs at once, at most
  NM_WIDEST_ACCESS = 16,              // bytes that a thread loads, stores or copies at once
  NM_DEFAULT_SHARED_BYTES = 48 << 10, // of a block; a kernel has to ask for more
};

// The CPU that code is shaped for. One build serves every instruction set, so these hold for the least of them; the
// runtime learns the caches' sizes and the number of threads from its environment.
#pragma once

enum {
  NT_CPU_REGISTERS = 16,  // for vectors, and as many for addresses
  NT_CPU_LEAST_LANES = 2, // doubles in the narrowest vector
};

// In iterations of a loop.
enum {
  NT_CPU_CACHED_SIDE = 32,      // a tile of a few arrays with such sides fits a level 2 cache
  NT_CPU_PREFETCHED_ROW = 256,  // a row so long lets the prefetcher get ahead
  NT_CPU_LEAST_PARALLEL = 2048, // for a shorter innermost loop, starting threads costs more than they save
};

// So many accesses to arrays take about 10 µs from a core's caches, which is several times what starting threads costs.
enum { NT_CPU_LEAST_PARALLEL_ACCESSES = 1 << 17 };

// So many unaligned loads at a point make the load units its bottleneck.
enum { NT_CPU_MANY_UNALIGNED_LOADS = 6 };

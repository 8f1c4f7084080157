// The GPU that code is shaped for. Code is written before any device is known, so the limits are those that every
// device from sm_75 on has. The rates were tuned on an H100: on another device a wrong one only costs speed.
#pragma once

enum {
  NT_GPU_WARP = 32,               // threads
  NT_GPU_REGISTERS = 65536,       // words, in a multiprocessor
  NT_GPU_THREAD_REGISTERS = 256,  // the most that a thread can be given
  NT_GPU_WORD_BYTES = 4,          // of a register, and of a bank of shared memory
  NT_GPU_SHARED_BYTES = 48 << 10, // that a block may declare
  NT_GPU_COPY_BYTES = 16,         // the widest load or asynchronous copy, which needs that alignment
  NT_GPU_GRID_YZ = 65535,         // blocks along y, and along z
};

// Costs, in operations on doubles.
enum {
  NT_GPU_BYTE_COST = 5,            // of traffic to or from memory
  NT_GPU_SLOW_OPERATION_COST = 10, // a division or a function of math.h
  NT_GPU_GUARD_COST = 9,           // testing whether a point is inside a box
};

enum {
  NT_GPU_FLOAT_SPEED = 2,   // of arithmetic on floats, as a multiple of that on doubles
  NT_GPU_CACHE_SPEED = 12,  // of the first cache, as a multiple of memory's
  NT_GPU_THREAD_BYTES = 12, // memory moves these in the time that starting a thread takes
  NT_GPU_BYTES_AHEAD = 40,  // a thread that fetches no more at a time needs several fetches in flight
  NT_GPU_HIDDEN_LOADS = 7,  // so many of a thread's loads from the cache hide behind those from memory
};

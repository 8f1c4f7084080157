// A benchmark is a descriptor. It allocates, times and compares nothing: the driver does.
#pragma once

#include "backends/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { NM_MAX_EXTENTS = 8, NM_MAX_ARRAYS = 32, NM_MAX_RANK = 8 };

// Unsigned elements use the signed type of their width: integers are compared bit for bit.
typedef enum { NM_F32, NM_F64, NM_I8, NM_I16, NM_I32, NM_I64 } nm_type;

typedef enum { NM_IN, NM_OUT, NM_IN_OUT } nm_access;

typedef struct nm_array nm_array;

// Writes elements [begin, end) of the array that starts at `data`, each from `key` and its index alone.
typedef void nm_fill(const nm_array *array, uint64_t key, int64_t begin, int64_t end, void *data);

struct nm_array {
  const char *name;
  nm_type type;
  nm_access access; // NM_OUT promises that every element is written
  int rank;         // 0: one element
  int64_t dimension[NM_MAX_RANK];
  nm_place place;
  nm_fill *fill; // inputs; see suite/inputs.h
  double low, high;
  // Outputs: an element passes within absolute + relative * |expected|. Both 0: exact.
  double absolute, relative;
  double *bounds;       // or, where the benchmark's `bound` sets it, each element has its own
  bool may_be_infinite; // the identity of min and max is
};

// A benchmark at one size.
typedef struct nm_problem {
  int64_t extent[NM_MAX_EXTENTS]; // in the order of nm_benchmark.extents
  int input_set;                  // 0 is timed; the others are only validated
  int array_count;
  nm_array array[NM_MAX_ARRAYS];
  double bytes;       // that one call must read and write
  double flops;       // floating-point operations of one call
  double launches;    // kernels or parallel regions of one call, where those are the subject
  double loads;       // dependent loads of one call, likewise
  double local_bytes; // at most, of local arrays: on the reference's stack, and in a variant's scratch memory
  double bound_bytes; // at most, of host memory that `bound` takes, with the bounds that it leaves
} nm_problem;

typedef struct nm_benchmark nm_benchmark;
typedef struct nm_variant nm_variant;

// The shared library behind a peer.
typedef struct nm_library_info {
  char name[128];  // with its version; empty for any other variant
  char kernel[32]; // a BLAS: the processor that it chose its code for
  int threads;     // a BLAS: how many it may use
} nm_library_info;

// What a variant, or the reference, is given.
typedef struct nm_call {
  const nm_benchmark *benchmark;
  const nm_variant *variant; // for the reference, NULL unless it follows the shape
  const nm_problem *problem;
  const nm_device *device;
  void *array[NM_MAX_ARRAYS]; // in the device's memory
  void *scratch;              // in the device's memory, zeroed before `prepare`
  size_t scratch_bytes;
  void *state;             // for `prepare` to set
  nm_library_info library; // likewise
  nm_shape shape;          // a swept shape; `prepare` may complete it
  int index;               // of this call within its sample
} nm_call;

typedef enum { NM_CLASSIC, NM_TUNED, NM_PEER } nm_role;

struct nm_variant {
  const char *name; // NULL ends a table
  nm_role role;
  // One call. On the GPU it only queues work on call->device->stream, so that a graph can capture it.
  int (*run)(const nm_call *call, nm_error *error);
  const void *context;

  // The rest is optional.
  nm_timing timing;  // a problem with an NM_IN_OUT array is always timed as NM_SINGLE
  bool column_major; // its arrays of rank 2 are stored transposed
  bool serial;       // it uses one thread
  bool sweeps_grid, sweeps_block;
  bool by_user;     // so it is not trusted to leave its inputs alone
  bool alternates;  // calls come in pairs, and the second leaves the result
  double max_bytes; // it is left out of problems that move more
  // Why it cannot run on this device, or NULL.
  const char *(*unavailable)(const nm_device_info *device);
  const char *(*open_library)(void);              // that it needs. Returns NULL, or why it could not
  size_t (*scratch_bytes)(const nm_call *call);   // before call->array is set
  int (*prepare)(nm_call *call, nm_error *error); // not timed
  // Not timed: before a validation, moves a result that the calls leave elsewhere into the outputs.
  int (*collect)(const nm_call *call, nm_error *error);
  void (*release)(nm_call *call);
  void (*wake)(const nm_call *call); // for a CPU variant with threads of its own; see nm_batch
};

typedef enum { NM_BYTE_RATE, NM_FLOP_RATE, NM_LAUNCH_RATE, NM_LOAD_RATE } nm_rate;

// Lists of sizes as --size takes them, separated by spaces. Each profile adds to the one before.
typedef struct nm_sizes {
  const char *quick;
  const char *standard;
  const char *ladder; // standard: the first rung whose largest array is four times the caches
  const char *gpu;    // in place of `standard` where a GPU runs, so as to fill it; the full profile has both
  const char *full;
  const char *shapes; // full: where launch shapes are swept
} nm_sizes;

struct nm_benchmark {
  const char *name;
  const char *summary;
  const char *extents[NM_MAX_EXTENTS]; // their names
  nm_sizes sizes;
  nm_rate rate;
  const char *baseline;    // the OpenMP variant that speedups are over; NULL: none
  const char *ceilings[3]; // the benchmarks that may bind it
  const void *context;

  // Completes a problem whose extent and input_set are given and whose other members are 0. It is cheap and touches
  // no data. It may lower the extents of a set other than 0, and fails for a size that it cannot take.
  int (*describe)(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error);
  void (*reference)(const nm_call *call);
  const nm_variant *variants[NM_BACKEND_COUNT];

  // The rest is optional.
  int extra_input_sets;
  // Gives the outputs `bounds`, from malloc, for the caller to free. It runs once, after the reference; `inputs` are
  // the arrays as that found them, NULL for NM_OUT. Returns 1, with the cause, if a wrong result could not be told from
  // a right one.
  int (*bound)(const nm_call *reference, void *const *inputs, nm_problem *problem, nm_error *error);
  bool reference_follows_shape; // the right answer depends on the variant and its shape
  // For a reduction: overwrites one element so that it no longer counts, which is how --inject loses an input.
  void (*neutralise)(const nm_benchmark *benchmark, void *element);
  // For kernels that check themselves: rewords a mismatch by what their output, in host memory, says of it.
  void (*explain)(const nm_device_info *device, const void *output, nm_error *mismatch);
};

#if NM_HAVE_CUDA
#define NM_IF_CUDA(variants) (variants)
#else
#define NM_IF_CUDA(variants) NULL
#endif

// Why a variant cannot run on a device, or NULL once it is ready to.
const char *nm_variant_obstacle(const nm_variant *variant, const nm_device_info *device);

// For `describe`: an array of one dimension.
nm_array nm_input(const char *name, nm_type type, int64_t length, nm_fill *fill, double low, double high);
nm_array nm_output(const char *name, nm_type type, int64_t length, double relative_bound);

// For `describe`: sets the arrays, and the bytes of a loop that goes through each of them once.
void nm_problem_set_arrays(nm_problem *problem, const nm_array *arrays, int count);

size_t nm_type_bytes(nm_type type);

// For arrays known to fit in memory.
int64_t nm_array_length(const nm_array *array);

// As a double, which no size overflows.
double nm_array_bytes(const nm_array *array);

static inline bool nm_type_is_floating(nm_type type) {
  return type == NM_F32 || type == NM_F64;
}

// Half a unit in the last place, relative to the value, at most; 0 for integers.
double nm_type_roundoff(nm_type type);

// How far a long run of roundings may part results that are equal in exact arithmetic.
enum { NM_DRIFT_ROUNDOFFS = 2048 };

// Whether two elements differ by more than that.
bool nm_elements_differ(nm_type type, double x, double y);

// Element `index` of an array of the given type.
static inline double nm_element_get(nm_type type, const void *data, int64_t index) {
  switch (type) {
  case NM_F32:
    return ((const float *)data)[index];
  case NM_F64:
    return ((const double *)data)[index];
  case NM_I8:
    return ((const int8_t *)data)[index];
  case NM_I16:
    return ((const int16_t *)data)[index];
  case NM_I32:
    return ((const int32_t *)data)[index];
  default:
    return (double)((const int64_t *)data)[index];
  }
}

#ifdef __cplusplus
}
#endif

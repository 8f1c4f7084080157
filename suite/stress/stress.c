// The CPU's loads. Work is handed out in small pieces, since some cores also feed a GPU.
#include "suite/stress/stress.h"
#include "suite/ceiling/family.h"
#include "suite/ceiling/gemm.h"
#include "suite/stress/allreduce.h"

#include <nestmark/openmp/vector.h>
#include <sched.h>

static void check(nm_tally *tally, int64_t index, uint64_t got, uint64_t expected) {
  if (got == expected)
    return;
#pragma omp critical(nm_tally)
  if (tally->wrong++ == 0)
    *tally = (nm_tally){index, got, expected, sched_getcpu(), .wrong = 1};
}

// Returns the words' checksum. Only a piece that has a fault is gone through again, from the cache, to find it.
static uint64_t read_piece(nm_tally *tally, const uint64_t *words, int64_t begin, int64_t end, uint64_t key,
                           nm_pattern pattern, nm_pattern_pass pass) {
  uint64_t checksum = 0;
  uint64_t differences = 0;
  for (int64_t i = begin; i < end; i++) {
    const uint64_t expected = nm_pattern_word(pattern, pass, i);
    checksum += nm_pattern_receipt(key, i, words[i], expected);
    differences |= words[i] ^ expected;
  }
  for (int64_t i = begin; i < end && differences; i++)
    check(tally, i, words[i], nm_pattern_word(pattern, pass, i));
  return checksum;
}

static void write_piece(uint64_t *words, int64_t begin, int64_t end, nm_pattern pattern, nm_pattern_pass pass) {
  for (int64_t i = begin; i < end; i++)
    words[i] = nm_pattern_next_word(pattern, pass, i);
}

static int run_memory(const nm_call *call, nm_error *error) {
  (void)error;
  enum { PIECE = 2048 };
  const int64_t n = call->problem->extent[0];
  const int64_t pieces = nm_ceil_div(n, PIECE);
  const uint64_t key = *(const uint64_t *)call->array[STRESS_INPUT];
  const nm_pattern pattern = nm_pattern_of_call(key, nm_pattern_count_call(call));
  nm_tally *tally = memset(call->array[STRESS_TALLY], 0, sizeof *tally);
  uint64_t checksum = 0;
  for (nm_pattern_pass pass = PATTERN_WRITE; pass <= PATTERN_READ; pass++) {
#pragma omp parallel for schedule(dynamic, 128) reduction(+ : checksum)
    for (int64_t piece = 0; piece < pieces; piece++) {
      const int64_t begin = (pass == PATTERN_DOWN ? pieces - 1 - piece : piece) * PIECE;
      const int64_t end = nm_min(n, begin + PIECE);
      if (pass != PATTERN_WRITE)
        checksum += read_piece(tally, call->scratch, begin, end, key, pattern, pass);
      if (pass != PATTERN_READ)
        write_piece(call->scratch, begin, end, pattern, pass);
    }
  }
  tally->checksum = checksum;
  return 0;
}

enum { FLOAT_VECTORS = 4, LANES = FLOAT_VECTORS * NM_VECTOR_FLOATS, DOUBLES = NM_VECTOR_FLOATS / 2 };

static uint64_t check_value(nm_tally *tally, int64_t index, double got, double expected) {
  const union {
    double value[2];
    uint64_t bits[2];
  } both = {{got, expected}};
  check(tally, index, both.bits[0], both.bits[1]);
  return both.bits[0];
}

// Returns the checksum of the lanes from `first` on.
static uint64_t fma_lanes(nm_tally *tally, const nm_fma_table *table, int64_t first, int64_t n) {
  nm_floats singles[FLOAT_VECTORS];
  nm_doubles wide[2 * FLOAT_VECTORS];
  for (int lane = 0; lane < LANES; lane++) {
    const double start = table->start[(first + lane) % FMA_PERIOD];
    singles[lane / NM_VECTOR_FLOATS][lane % NM_VECTOR_FLOATS] = (float)start;
    wide[lane / DOUBLES][lane % DOUBLES] = start;
  }
  for (int step = 0; step < FMA_STEPS; step++) {
    NM_UNROLL
    for (int v = 0; v < 2 * FLOAT_VECTORS; v++) {
      wide[v] = nm_fma_doubles(wide[v], FMA_FACTOR, FMA_TERM);
      if (v < FLOAT_VECTORS)
        singles[v] = nm_fma_floats(singles[v], (float)FMA_FACTOR, (float)FMA_TERM);
    }
  }
  uint64_t checksum = 0;
  for (int64_t lane = 0, i = first; lane < LANES && i < n; lane++, i++)
    checksum +=
        check_value(tally, i, singles[lane / NM_VECTOR_FLOATS][lane % NM_VECTOR_FLOATS], table->f32[i % FMA_PERIOD]) +
        check_value(tally, i, wide[lane / DOUBLES][lane % DOUBLES], table->f64[i % FMA_PERIOD]);
  return checksum;
}

static int run_fma(const nm_call *call, nm_error *error) {
  (void)error;
  const int64_t n = call->problem->extent[0];
  nm_tally *tally = memset(call->array[STRESS_TALLY], 0, sizeof *tally);
  uint64_t checksum = 0;
#pragma omp parallel for schedule(dynamic, 16) reduction(+ : checksum)
  for (int64_t first = 0; first < n; first += LANES)
    checksum += fma_lanes(tally, call->array[STRESS_INPUT], first, n);
  tally->checksum = checksum;
  return 0;
}

const nm_benchmark *const *NM_ISA_NAME(nm_stress_family)(void) {
  static const nm_variant variants[STRESS_COUNT][2] = {
      [STRESS_MEMORY] = {{"checked", NM_TUNED, run_memory, .scratch_bytes = nm_pattern_bytes,
                          .prepare = nm_pattern_prepare, .release = nm_pattern_release}},
      [STRESS_FMA] = {{"checked", NM_TUNED, run_fma, .unavailable = nm_lacks_fma}},
  };
  static nm_benchmark benchmarks[STRESS_COUNT];
  static const nm_benchmark *family[STRESS_COUNT + GEMM_FORMAT_COUNT + 2];
  for (int b = 0; b < STRESS_COUNT; b++) {
    benchmarks[b] = nm_stress_benchmarks[b];
    benchmarks[b].variants[NM_OPENMP] = variants[b];
    family[b] = &benchmarks[b];
  }
  for (int format = 0; format < GEMM_FORMAT_COUNT; format++)
    family[STRESS_COUNT + format] = &nm_stress_gemm[format];
  family[STRESS_COUNT + GEMM_FORMAT_COUNT] = &nm_ceiling_allreduce;
  return family;
}

#include "driver/records/peaks.h"

#include "backends/backend.h"
#include "driver/support/text.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Work that is shorter than this at the peak is mostly launch.
static const double LEAST_SECONDS = 100e-6;

// Stacked memory has a bus this wide. Other memory keeps its ECC in the data's own bandwidth.
enum { STACKED_BUS_BITS = 2048 };

// The shares leave room for the least of each kind: a card with a low power limit holds its highest clock only in
// light work. docs/fleet.md lists them.
static const double STACKED_MEMORY_SHARE = 0.8, OTHER_MEMORY_SHARE = 0.6;
// A host's memory can hold a sound link to little more; one at half its width or rate cannot reach it.
static const double LINK_SHARE = 0.5;
static const double LARGE_CHIP_SHARE = 0.75, SMALL_CHIP_SHARE = 0.45, TENSOR_SHARE = 0.4;

// Operations of one multiprocessor in one cycle, dense. 0: none, or it differs between the cards of that capability.
static const struct chip {
  const char *capability;
  double f32, f64, tensor_f64, tensor_f16, tensor_f8;
  bool is_large;
} chips[] = {
    {"7.0", 128, 64, 0, 1024, 0, true},
    {"7.5", .f32 = 128},
    {"8.0", 128, 64, 128, 2048, 0, true},
    {"8.6", .f32 = 256},
    {"8.9", .f32 = 256},
    {"9.0", 256, 128, 256, 4096, 8192, true},
    {"10.0", 256, 128, 0, 8192, 16384, true},
    {"10.3", 256, 0, 0, 8192, 16384, true},
    {"12.0", .f32 = 256},
};

static double number(const nm_record *record, const char *path, const char *name) {
  const double value = strtod(nm_record_lookup(record, "%s.%s", path, name), NULL);
  return value > 0 ? value : NAN;
}

// The memory moves data on both edges of its clock.
static nm_peak memory_peak(const nm_record *record, const char *path, const nm_record_row *row) {
  const double bits = number(record, path, "memory_bus_bits");
  if (row->flags & NM_FLAG_CACHED || *nm_record_lookup(record, "%s.shares_host_memory", path))
    return (nm_peak){.rate = NAN};
  return (nm_peak){2 * number(record, path, "max_memory_mhz") * bits / 8 / 1e3,
                   bits >= STACKED_BUS_BITS ? STACKED_MEMORY_SHARE : OTHER_MEMORY_SHARE};
}

// A lane's GB/s after the line code: 8b/10b, then 128b/130b, then flits with 242 bytes in 256.
static nm_peak link_peak(const nm_record *record, const char *path) {
  static const double lane[] = {0.25, 0.5, 0.985, 1.969, 3.938, 7.563};
  const double generation = number(record, path, "max_pcie_generation");
  if (!(generation >= 1 && generation <= NM_LENGTH(lane)))
    return (nm_peak){.rate = NAN};
  return (nm_peak){lane[(int)generation - 1] * number(record, path, "max_pcie_width"), LINK_SHARE};
}

// The H20 has the capability of an H100 with a fraction of its units, and the H800 a fraction of those for doubles.
static bool has_cut_units(const char *model, const char *benchmark) {
  const bool is_double = strstr(benchmark, ".f64");
  if (fnmatch("* H20?(-*| *)", model, FNM_EXTMATCH) == 0)
    return !nm_text_equal(benchmark, "ceiling.fma.f32");
  return is_double && strstr(model, "H800");
}

static nm_peak arithmetic_peak(const nm_record *record, const char *path, const nm_record_row *row) {
  const struct chip *chip = chips;
  while (chip < chips + NM_LENGTH(chips) &&
         !nm_text_equal(chip->capability, nm_record_lookup(record, "%s.capability", path)))
    chip++;
  if (chip == chips + NM_LENGTH(chips) || has_cut_units(row->device, row->benchmark))
    return (nm_peak){.rate = NAN};
  const double share = chip->is_large ? LARGE_CHIP_SHARE : SMALL_CHIP_SHARE;
  const struct {
    const char *benchmark;
    double operations, share;
  } units[] = {
      {"ceiling.fma.f32", chip->f32, share},
      {"ceiling.fma.f64", chip->f64, share},
      {"ceiling.mma.f64", chip->tensor_f64, TENSOR_SHARE},
      {"ceiling.gemm.bf16", chip->tensor_f16, TENSOR_SHARE},
      {"ceiling.gemm.fp16", chip->tensor_f16, TENSOR_SHARE},
      {"ceiling.gemm.fp8", chip->tensor_f8, TENSOR_SHARE},
      {"ceiling.gemm.tf32", chip->tensor_f16 / 2, TENSOR_SHARE},
  };
  const double cycles = number(record, path, "multiprocessors") * number(record, path, "max_sm_mhz") / 1e3;
  for (int u = 0; u < NM_LENGTH(units); u++)
    if (nm_text_equal(units[u].benchmark, row->benchmark) && units[u].operations > 0)
      return (nm_peak){units[u].operations * cycles, units[u].share};
  return (nm_peak){.rate = NAN};
}

static bool is_one_of(const nm_record_row *row, const char *pattern) {
  return fnmatch(pattern, row->benchmark, FNM_EXTMATCH) == 0;
}

nm_peak nm_row_peak(const nm_record *record, const char *path, const nm_record_row *row) {
  nm_peak peak = {.rate = NAN};
  if (!nm_text_equal(row->backend, "cuda") || row->window)
    return peak;
  if (row->unit == NM_UNIT_FLOPS)
    peak = arithmetic_peak(record, path, row);
  else if (is_one_of(row, "ceiling.@(read|copy|triad)"))
    peak = memory_peak(record, path, row);
  else if (is_one_of(row, "ceiling.@(h2d|d2h)"))
    peak = link_peak(record, path);
  const double seconds = row->work[row->unit] / nm_unit_sizes[row->unit] / peak.rate;
  return seconds >= LEAST_SECONDS ? peak : (nm_peak){.rate = NAN};
}

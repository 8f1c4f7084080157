#include "driver/validating/placement.h"

#include "driver/support/statistics.h"
#include "driver/validating/compare.h"
#include "suite/inputs.h"

#include <nestmark/indices.h>
#include <string.h>

enum { STAGING = NM_MAX_ARRAYS };

static const nm_array *array_of(const nm_placement *placement, int a) {
  return &placement->workload->problem.array[a];
}

static int array_count(const nm_placement *placement) {
  return placement->workload->problem.array_count;
}

static void transpose(const nm_array *array, const char *from, char *to) {
  enum { PIECE = 256 };
  const int64_t rows = array->dimension[0], columns = array->dimension[1];
  const size_t width = nm_type_bytes(array->type);
#pragma omp parallel for if (rows > PIECE)
  for (int64_t begin = 0; begin < rows; begin += PIECE)
    for (int64_t column = 0; column < columns; column++)
      for (int64_t row = begin; row < nm_min(rows, begin + PIECE); row++)
        memcpy(to + (column * rows + row) * width, from + (row * columns + column) * width, width);
}

static int load(const nm_placement *placement, int a, const nm_buffer *to, bool column_major, nm_error *error) {
  const char *input = placement->workload->input[a].data;
  if (!column_major || array_of(placement, a)->rank != 2)
    return nm_buffer_write(to, 0, input, to->bytes, error);
  char *staging = placement->staging.data;
  transpose(array_of(placement, a), input, staging ? staging : to->data);
  return staging ? nm_buffer_write(to, 0, staging, to->bytes, error) : 0;
}

static int place(const nm_placement *placement, int a, nm_buffer *buffer, bool column_major, nm_error *error) {
  const nm_array *array = array_of(placement, a);
  if (nm_buffer_create(buffer, placement->device, (size_t)nm_array_bytes(array), array->place, a, error) != 0)
    return -1;
  return array->access == NM_IN ? load(placement, a, buffer, column_major, error) : 0;
}

static const nm_buffer *pinnable(const nm_placement *placement, int a) {
  return a == STAGING ? &placement->staging : &placement->workload->input[a];
}

static int create_staging(nm_placement *placement, nm_error *error) {
  int64_t largest = 0;
  for (int a = 0; a < array_count(placement); a++)
    largest = nm_max(largest, (int64_t)nm_array_bytes(array_of(placement, a)));
  if (nm_buffer_create(&placement->staging, placement->workload->host, largest, NM_ON_DEVICE, 0, error) != 0)
    return -1;
  // Only the timed set's transfers are measured, and the others are small.
  for (int a = 0; a <= STAGING && placement->workload->problem.input_set == 0; a++) {
    const nm_buffer *host = pinnable(placement, a);
    if (host->base && nm_backend_get(placement->device->info.backend)->pin(host->base, host->total_bytes, error) != 0)
      return -1;
    placement->pinned[a] = host->base;
  }
  return 0;
}

int nm_placement_create(nm_placement *placement, nm_workload *workload, const nm_device *device, nm_error *error) {
  *placement = (nm_placement){workload, .device = device};
  const bool in_host_memory = !nm_backend_get(device->info.backend)->pin;
  if (!in_host_memory && create_staging(placement, error) != 0)
    return -1;
  for (int a = 0; a < array_count(placement); a++)
    if (!(in_host_memory && array_of(placement, a)->access == NM_IN) &&
        place(placement, a, &placement->buffer[a], false, error) != 0)
      return -1;
  return 0;
}

void nm_placement_free(nm_placement *placement) {
  for (int a = 0; a <= STAGING; a++)
    if (placement->pinned[a])
      nm_backend_get(placement->device->info.backend)->unpin(pinnable(placement, a)->base);
  for (int a = 0; a < NM_MAX_ARRAYS; a++) {
    nm_buffer_free(&placement->buffer[a]);
    nm_buffer_free(&placement->transposed[a]);
  }
  nm_buffer_free(&placement->staging);
  *placement = (nm_placement){0};
}

const nm_buffer *nm_placement_buffer(const nm_placement *placement, int a, bool column_major) {
  if (column_major && placement->transposed[a].data)
    return &placement->transposed[a];
  return placement->buffer[a].data ? &placement->buffer[a] : &placement->workload->input[a];
}

int nm_placement_bind(nm_placement *placement, nm_call *call, nm_error *error) {
  const bool column_major = call->variant->column_major;
  for (int a = 0; a < array_count(placement); a++) {
    const nm_array *array = array_of(placement, a);
    if (column_major && array->rank == 2 && array->access == NM_IN && !placement->transposed[a].data &&
        place(placement, a, &placement->transposed[a], true, error) != 0)
      return -1;
    call->array[a] = nm_placement_buffer(placement, a, column_major)->data;
  }
  return 0;
}

int nm_placement_restore(const nm_placement *placement, bool column_major, nm_error *error) {
  for (int a = 0; a < array_count(placement); a++)
    if (array_of(placement, a)->access == NM_IN_OUT &&
        load(placement, a, &placement->buffer[a], column_major, error) != 0)
      return -1;
  return 0;
}

int nm_placement_reset(const nm_placement *placement, bool column_major, nm_error *error) {
  for (int a = 0; a < array_count(placement); a++)
    if (array_of(placement, a)->access != NM_IN && nm_buffer_fill(&placement->buffer[a], NM_POISON, error) != 0)
      return -1;
  return nm_placement_restore(placement, column_major, error);
}

int nm_placement_repair(nm_placement *placement, nm_error *error) {
  if (nm_workload_regenerate(placement->workload, error) != 0)
    return -1;
  for (int a = 0; a < array_count(placement); a++)
    for (int column_major = 0; column_major < 2 && array_of(placement, a)->access == NM_IN; column_major++) {
      const nm_buffer *buffer = column_major ? &placement->transposed[a] : &placement->buffer[a];
      if (buffer->data &&
          (nm_buffer_fill(buffer, NM_POISON, error) != 0 || load(placement, a, buffer, column_major, error) != 0))
        return -1;
    }
  return 0;
}

int nm_placement_check(const nm_placement *placement, bool column_major, nm_error *error) {
  char *staging = placement->staging.data;
  int verdict = 0;
  for (int a = 0; a < array_count(placement) && verdict == 0; a++) {
    const nm_array *array = array_of(placement, a);
    const nm_buffer *buffer = nm_placement_buffer(placement, a, column_major);
    verdict = nm_buffer_check_guards(buffer, array->name, error);
    if (verdict != 0 || array->access == NM_IN)
      continue;
    if (staging && nm_buffer_read(buffer, 0, staging, buffer->bytes, error) != 0)
      return -1;
    const char *got = staging ? staging : buffer->data;
    verdict = nm_compare(array, got, column_major, placement->workload->expected[a].data, error);
    if (verdict != 0 && placement->workload->benchmark->explain)
      placement->workload->benchmark->explain(&placement->device->info, got, error);
  }
  return verdict;
}

static uint64_t checksum(const char *data, size_t bytes) {
  enum { PARALLEL_WORDS = 1 << 14 };
  const size_t words = bytes / sizeof(uint64_t);
  uint64_t sum = 0;
  memcpy(&sum, data + words * sizeof sum, bytes % sizeof sum);
#pragma omp parallel for reduction(+ : sum) if (words >= PARALLEL_WORDS)
  for (size_t w = 0; w < words; w++) {
    uint64_t word;
    memcpy(&word, data + w * sizeof word, sizeof word);
    sum += nm_random_bits(word, w);
  }
  return sum;
}

int nm_placement_sum_inputs(const nm_placement *placement, nm_input_sums *sums, nm_error *error) {
  char *staging = placement->staging.data;
  *sums = (nm_input_sums){0};
  for (int a = 0; a < array_count(placement); a++) {
    const nm_buffer *buffer = nm_placement_buffer(placement, a, false);
    if (array_of(placement, a)->access != NM_IN)
      continue;
    if (staging && nm_buffer_read(buffer, 0, staging, buffer->bytes, error) != 0)
      return -1;
    sums->of[a] = checksum(staging ? staging : buffer->data, buffer->bytes);
  }
  return 0;
}

int nm_placement_check_inputs(const nm_placement *placement, const nm_input_sums *before, nm_error *error) {
  nm_input_sums now;
  if (nm_placement_sum_inputs(placement, &now, error) != 0)
    return -1;
  for (int a = 0; a < array_count(placement); a++)
    if (now.of[a] != before->of[a]) {
      nm_fail(error, "it changes %s, which the source only reads", array_of(placement, a)->name);
      return 1;
    }
  return 0;
}

int nm_placement_time_transfers(const nm_placement *placement, double *seconds, nm_error *error) {
  double samples[3];
  for (int s = 0; s < NM_LENGTH(samples); s++) {
    const double start = nm_now();
    for (int a = 0; a < array_count(placement); a++) {
      const nm_buffer *buffer = &placement->buffer[a];
      const nm_access access = array_of(placement, a)->access;
      if ((access != NM_OUT && load(placement, a, buffer, false, error) != 0) ||
          (access != NM_IN && nm_buffer_read(buffer, 0, placement->staging.data, buffer->bytes, error) != 0))
        return -1;
    }
    samples[s] = nm_now() - start;
  }
  *seconds = nm_estimate_median(samples, NM_LENGTH(samples)).median;
  return 0;
}

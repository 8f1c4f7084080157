// A file holds a header, and then each output's expected elements and its bounds, as they lie in memory.
#include "driver/validating/saved.h"

#include "driver/support/files.h"
#include "driver/support/memory.h"
#include "driver/support/sha256.h"
#include "suite/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PARALLEL_WORDS = 1 << 14, NAME_DIGITS = 24 };

typedef struct header {
  uint64_t digest;
  uint64_t has_bounds; // an exact nest has none
} header;

typedef struct contents {
  struct piece {
    void *data;
    size_t bytes;
  } pieces[2 * NM_MAX_ARRAYS];
  int count;
} contents;

static contents contents_of(const nm_workload *workload) {
  contents all = {0};
  for (int a = 0; a < workload->problem.array_count; a++) {
    const nm_array *array = &workload->problem.array[a];
    if (workload->expected[a].data)
      all.pieces[all.count++] = (struct piece){workload->expected[a].data, workload->expected[a].bytes};
    if (array->bounds)
      all.pieces[all.count++] = (struct piece){array->bounds, nm_array_length(array) * sizeof(double)};
  }
  return all;
}

// A damaged bound could let a wrong result pass. SHA-256 would take longer than many references do.
static uint64_t digest_of(const contents *all, uint64_t digest) {
  for (int p = 0; p < all->count; p++) {
    const char *data = all->pieces[p].data;
    const size_t words = all->pieces[p].bytes / sizeof digest;
    uint64_t sum = 0;
    memcpy(&sum, data + words * sizeof digest, all->pieces[p].bytes % sizeof digest);
#pragma omp parallel for reduction(+ : sum) if (words >= PARALLEL_WORDS)
    for (size_t i = 0; i < words; i++) {
      uint64_t word;
      memcpy(&word, data + i * sizeof word, sizeof word);
      sum += nm_random_bits(word, i);
    }
    digest = nm_random_bits(digest, sum);
  }
  return digest;
}

// Any change to the program may change a nest, its inputs or its bounds.
static const nm_sha256 *hash_of_program(nm_error *error) {
  static nm_sha256 hash;
  if (hash.length)
    return &hash;
  nm_sha256 partial = nm_sha256_start();
  FILE *file = fopen("/proc/self/exe", "rb");
  char block[BUFSIZ];
  while (file && !feof(file) && !ferror(file))
    nm_sha256_add(&partial, block, fread(block, 1, sizeof block, file));
  if (file && !ferror(file))
    hash = partial;
  else
    nm_fail(error, "--references needs to read the program itself: %s", strerror(errno));
  if (file)
    fclose(file);
  return hash.length ? &hash : NULL;
}

static char *path_of(const nm_workload *workload, const char *folder, nm_sha256 hash) {
  const nm_problem *problem = &workload->problem;
  nm_sha256_add(&hash, problem->extent, sizeof problem->extent);
  nm_sha256_add(&hash, &problem->input_set, sizeof problem->input_set);
  nm_sha256_add(&hash, &workload->seed, sizeof workload->seed);
  return nm_format("%s/%s-%.*s.reference", folder, workload->benchmark->name, NAME_DIGITS, nm_sha256_finish(hash).text);
}

static bool read_whole(nm_workload *workload, FILE *file) {
  header head;
  bool whole = fread(&head, sizeof head, 1, file) == 1;
  for (int a = 0; whole && head.has_bounds && a < workload->problem.array_count; a++) {
    nm_array *array = &workload->problem.array[a];
    if (workload->expected[a].data)
      array->bounds = nm_allocate(nm_array_length(array) + 1, sizeof(double));
  }
  const contents all = contents_of(workload);
  for (int p = 0; whole && p < all.count; p++)
    whole = fread(all.pieces[p].data, 1, all.pieces[p].bytes, file) == all.pieces[p].bytes;
  return whole && digest_of(&all, head.has_bounds) == head.digest;
}

static int forget_results(nm_workload *workload, nm_error *error) {
  for (int a = 0; a < workload->problem.array_count; a++) {
    free(workload->problem.array[a].bounds);
    workload->problem.array[a].bounds = NULL;
    if (workload->expected[a].data && nm_buffer_fill(&workload->expected[a], NM_POISON, error) != 0)
      return -1;
  }
  return 0;
}

// By way of another name, since other runs may read the folder meanwhile.
static int save(const nm_workload *workload, const char *path, nm_error *error) {
  const contents all = contents_of(workload);
  header head = {0};
  for (int a = 0; a < workload->problem.array_count; a++)
    head.has_bounds |= workload->problem.array[a].bounds != NULL;
  head.digest = digest_of(&all, head.has_bounds);
  char *draft = nm_format("%s.%ld.part", path, (long)getpid());
  FILE *file = fopen(draft, "wb");
  if (file)
    fwrite(&head, sizeof head, 1, file);
  for (int p = 0; file && p < all.count; p++)
    fwrite(all.pieces[p].data, 1, all.pieces[p].bytes, file);
  int status = nm_file_close(file, path, error);
  if (status == 0 && rename(draft, path) != 0)
    status = nm_fail(error, "cannot write %s: %s", path, strerror(errno));
  if (status != 0)
    remove(draft);
  free(draft);
  return status;
}

static int recall(nm_workload *workload, const char *path, nm_error *error) {
  FILE *file = fopen(path, "rb");
  if (file) {
    workload->was_saved = read_whole(workload, file);
    fclose(file);
    if (workload->was_saved)
      return 0;
    fprintf(stderr, "nestmark: %s is damaged, so the reference runs again\n", path);
    if (forget_results(workload, error) != 0)
      return -1;
  }
  if (nm_workload_solve(workload, error) != 0)
    return -1;
  nm_error cause;
  if (nm_workload_check(workload, &cause) == NM_WORKLOAD_FIT && save(workload, path, &cause) != 0)
    fprintf(stderr, "nestmark: the reference is not saved: %s\n", cause.text);
  return 0;
}

int nm_workload_recall(nm_workload *workload, const char *folder, nm_error *error) {
  const nm_sha256 *program = hash_of_program(error);
  if (!program)
    return -1;
  char *path = path_of(workload, folder, *program);
  const int status = recall(workload, path, error);
  free(path);
  return status;
}

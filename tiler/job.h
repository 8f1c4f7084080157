// One run of the tiler: its memory, its isl context and its first error.
//
// All that the stages build lives until the job ends. An isl object in one of the tiler's structures, or returned by
// one of its functions, belongs to the job: copy it to pass it to isl. Arguments are borrowed unless __isl_take.
//
// Errors are sticky, as isl's are: a stage that fails records why and goes on with harmless values, and
// nt_job_failed is asked between stages.
#pragma once

#include "backends/error.h"

#include <assert.h>
#include <isl/aff.h>
#include <isl/id.h>
#include <isl/map.h>
#include <isl/schedule.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/union_map.h>
#include <isl/union_set.h>
#include <isl/val.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// docs/input.md states these.
enum {
  NT_MAX_FILE_BYTES = 4 << 20,
  NT_MAX_TOKENS = 2 << 20,
  NT_MAX_NESTING = 128,
  NT_MAX_EXPRESSION = 4096,
  NT_MAX_VARIABLES = 512,
  NT_MAX_STATEMENTS = 256,
  NT_MAX_DEPTH = 12,
  NT_MAX_RANK = 16,
  NT_MAX_ISL_OPERATIONS = 16000000,
  NT_MAX_SECONDS = 10,
  NT_MAX_VARIANTS_SECONDS = 30, // up to five programs
};

typedef struct nt_position {
  const char *file;
  int line, column;
} nt_position;

// How expressions spell the functions of math.h.
typedef enum { NT_LIBRARY_MATH, NT_VECTOR_MATH, NT_GPU_MATH } nt_math;

typedef struct nt_job {
  isl_ctx *isl;
  struct nt_owned *owned;
  nt_position subject; // where an error that has no place of its own is reported
  nt_math math;        // of the program that is being written
  bool failed, out_of_memory;
  nm_error error;
} nt_job;

void nt_job_begin(nt_job *job, const char *file);
void nt_job_end(nt_job *job);

// Records "file:line:column: cause", unless there is an error already.
void nt_fail(nt_job *job, nt_position position, const char *format, ...) __attribute__((format(printf, 3, 4)));

// Whether a stage, or isl, has failed; job->error then says why.
bool nt_job_failed(nt_job *job);

// Zeroed. The limits above keep a job small, so running out of memory aborts, as it does inside GMP.
void *nt_allocate(nt_job *job, size_t bytes) __attribute__((returns_nonnull));
#define NT_NEW(job, type, ...) ((type *)nt_duplicate(job, &(type){__VA_ARGS__}, sizeof(type)))
void *nt_duplicate(nt_job *job, const void *object, size_t bytes) __attribute__((returns_nonnull));
char *nt_format(nt_job *job, const char *format, ...) __attribute__((format(printf, 2, 3), returns_nonnull));
char *nt_format_list(nt_job *job, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));

// Hands the job a text from malloc. NULL, from a failed isl call, becomes "".
const char *nt_keep_text(nt_job *job, char *text) __attribute__((returns_nonnull));

// Collects what is printed to a stream.
typedef struct nt_writer {
  FILE *stream;
  char *text;
  size_t length;
} nt_writer;

FILE *nt_writer_open(nt_writer *writer);
const char *nt_writer_close(nt_job *job, nt_writer *writer);

// A growing list. Copies share their elements, so only one of them may grow.
#define NT_LIST(type)                                                                                                  \
  struct {                                                                                                             \
    type *at;                                                                                                          \
    int count;                                                                                                         \
  }
#define NT_PUSH(job, list, ...)                                                                                        \
  do {                                                                                                                 \
    (list).at = nt_grow(job, (list).at, (list).count, sizeof(__typeof__(*(list).at)));                                 \
    (list).at[(list).count] = (__VA_ARGS__);                                                                           \
    (list).count++;                                                                                                    \
  } while (0)
// Points `item` at each element in turn. An empty list is NULL, and C allows no adding to that, even of 0.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration takes none
#define NT_EACH(type, item, list) for (type *item = (list).at; (list).count && item < (list).at + (list).count; item++)
void *nt_grow(nt_job *job, void *elements, int count, size_t size) __attribute__((returns_nonnull));

static inline void nt_raise(int *value, int least) {
  *value = *value < least ? least : *value;
}

typedef NT_LIST(const char *) nt_texts;
const char *nt_join(nt_job *job, nt_texts texts, const char *separator);

// Whether `word` is one of the space-separated `words`.
bool nt_is_one_of(const char *word, const char *words);

#define NT_EACH_KEPT_TYPE(X)                                                                                           \
  X(id) X(set) X(map) X(union_set) X(union_map) X(pw_aff) X(pw_multi_aff) X(union_pw_aff) X(multi_aff) X(schedule)
#define NT_DECLARE_KEEP(type) isl_##type *nt_keep_##type(nt_job *job, __isl_take isl_##type *object);
NT_EACH_KEPT_TYPE(NT_DECLARE_KEEP)
#define NT_CHOOSE_KEEP(type) , isl_##type * : nt_keep_##type

// Hands an isl object to the job, and returns it.
#define nt_keep(job, object) _Generic((object)NT_EACH_KEPT_TYPE(NT_CHOOSE_KEEP))(job, object)

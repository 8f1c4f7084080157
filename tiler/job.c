#include "tiler/job.h"

#include <errno.h>
#include <isl/ast_build.h>
#include <isl/options.h>
#include <stdlib.h>
#include <string.h>

struct nt_owned {
  struct nt_owned *next;
  void *object;
  void (*release)(void *object);
};

static void *checked(void *memory) {
  if (!memory)
    abort();
  return memory;
}

static void *own(nt_job *job, void *object, void (*release)(void *)) {
  struct nt_owned *owned = checked(malloc(sizeof *owned));
  *owned = (struct nt_owned){job->owned, object, release};
  job->owned = owned;
  return object;
}

#define DEFINE_KEEP(type)                                                                                              \
  static void release_##type(void *object) {                                                                           \
    isl_##type##_free(object);                                                                                         \
  }                                                                                                                    \
  isl_##type *nt_keep_##type(nt_job *job, isl_##type *object) {                                                        \
    return own(job, object, release_##type);                                                                           \
  }
NT_EACH_KEPT_TYPE(DEFINE_KEEP)

void nt_job_begin(nt_job *job, const char *file) {
  *job = (nt_job){.isl = checked(isl_ctx_alloc()), .subject = {file, 1, 1}};
  isl_options_set_on_error(job->isl, ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(job->isl, NT_MAX_ISL_OPERATIONS);
  // OpenMP takes only loops of the form `i < bound`.
  isl_options_set_ast_build_atomic_upper_bound(job->isl, 1);
  isl_options_set_ast_build_detect_min_max(job->isl, 1);
}

void nt_job_end(nt_job *job) {
  while (job->owned) {
    struct nt_owned *owned = job->owned;
    job->owned = owned->next;
    owned->release(owned->object);
    free(owned);
  }
  isl_ctx_free(job->isl);
}

static void record(nt_job *job, nt_position position, const char *cause) {
  nm_fail(&job->error, "%s:%d:%d: %s", position.file, position.line, position.column, cause);
  job->failed = true;
}

bool nt_job_failed(nt_job *job) {
  const enum isl_error error = isl_ctx_last_error(job->isl);
  if (job->failed || error == isl_error_none)
    return job->failed;
  // isl goes on beyond its quota, or after a failed allocation, and later calls may report that in their own words.
  const bool starved = error == isl_error_alloc || errno == ENOMEM;
  const char *cause = nt_format(job, "isl failed on this loop nest: %s", isl_ctx_last_error_msg(job->isl));
  isl_val_free(isl_val_zero(job->isl));
  if (isl_ctx_last_error(job->isl) == isl_error_quota)
    cause = nt_format(job, "the loop nest is too intricate: it needs more than the limit of %lu isl operations",
                      isl_ctx_get_max_operations(job->isl));
  else
    job->out_of_memory = starved;
  record(job, job->subject, cause);
  return true;
}

char *nt_format_list(nt_job *job, const char *format, va_list arguments) {
  char *text;
  if (vasprintf(&text, format, arguments) < 0)
    abort();
  return own(job, text, free);
}

void nt_fail(nt_job *job, nt_position position, const char *format, ...) {
  if (nt_job_failed(job))
    return;
  va_list arguments;
  va_start(arguments, format);
  record(job, position, nt_format_list(job, format, arguments));
  va_end(arguments);
}

char *nt_format(nt_job *job, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = nt_format_list(job, format, arguments);
  va_end(arguments);
  return text;
}

void *nt_allocate(nt_job *job, size_t bytes) {
  return own(job, checked(calloc(bytes + 1, 1)), free);
}

void *nt_duplicate(nt_job *job, const void *object, size_t bytes) {
  return memcpy(nt_allocate(job, bytes), object, bytes);
}

const char *nt_keep_text(nt_job *job, char *text) {
  return text ? own(job, text, free) : "";
}

FILE *nt_writer_open(nt_writer *writer) {
  return writer->stream = checked(open_memstream(&writer->text, &writer->length));
}

const char *nt_writer_close(nt_job *job, nt_writer *writer) {
  if (fclose(writer->stream) != 0)
    abort();
  return nt_keep_text(job, writer->text);
}

void *nt_grow(nt_job *job, void *elements, int count, size_t size) {
  if (count == 0)
    return nt_allocate(job, size);
  const bool full = (count & (count - 1)) == 0;
  return full ? memcpy(nt_allocate(job, 2 * size * count), elements, size * count) : elements;
}

const char *nt_join(nt_job *job, nt_texts texts, const char *separator) {
  size_t bytes = 0;
  for (int i = 0; i < texts.count; i++)
    bytes += strlen(texts.at[i]) + strlen(separator);
  char *joined = nt_allocate(job, bytes), *end = joined;
  for (int i = 0; i < texts.count; i++)
    end = stpcpy(stpcpy(end, i ? separator : ""), texts.at[i]);
  return joined;
}

bool nt_is_one_of(const char *word, const char *words) {
  const size_t length = strlen(word);
  for (const char *at = words; length && (at = strstr(at, word)); at++)
    if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
      return true;
  return false;
}

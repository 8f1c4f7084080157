#include "tiler/tiler.h"

#include "tiler/emit/explain.h"
#include "tiler/emit/file.h"
#include "tiler/emit/header.h"
#include "tiler/emit/rewrite.h"
#include "tiler/schedule/schedules.h"

#include <ctype.h>

// Where the parts of the output go.
typedef struct streams {
  FILE *code, *kernels, *explanation, *warnings;
} streams;

// `hints` may be NULL.
static nt_scop *analyse(const nt_file *file, nt_function function, nt_hints *hints) {
  nt_job *job = file->cursor.job;
  if (nt_job_failed(job))
    return NULL;
  nt_scop *scop = nt_scop_build(job, function);
  if (hints && !nt_job_failed(job))
    *hints = nt_read_hints(job, file->text.comments, &scop->function);
  void (*const stages[])(nt_scop *) = {nt_scop_check_bounds, nt_expand_temporaries, nt_find_dependences};
  for (size_t i = 0; i < sizeof stages / sizeof *stages && !nt_job_failed(job); i++)
    stages[i](scop);
  return nt_job_failed(job) ? NULL : scop;
}

static bool starts_function(const nt_file *file, const nt_marked *scop) {
  return scop == file->scops.at || scop[-1].function != scop->function;
}

static bool ends_function(const nt_file *file, const nt_marked *scop) {
  return scop + 1 == file->scops.at + file->scops.count || scop[1].function != scop->function;
}

static bool has_one_function(const nt_file *file) {
  return file->scops.at[0].function == file->scops.at[file->scops.count - 1].function;
}

// The first scop of the one function that a benchmark, or an entry point with a prefix, is made from.
static const nt_marked *choose_function(const nt_file *file) {
  nt_job *job = file->cursor.job;
  nt_position position = job->subject;
  const char *wanted = nt_hinted_function(job, file->text.comments, &position);
  NT_EACH (const nt_marked, scop, file->scops)
    if (wanted ? strcmp(scop->function->name, wanted) == 0 : has_one_function(file))
      return scop;
  nt_fail(job, position, "%s. Choose one with a comment such as this: // nestmark: function %s",
          wanted ? "no function of this name has a scop" : "several functions have a scop",
          file->scops.at->function->name);
  return file->scops.at;
}

// The whole function. Where only the code around its scop is refused, a benchmark takes the scop alone.
static nt_scop *analyse_function(const nt_file *file, const nt_marked *marked, nt_options options, nt_hints *hints) {
  nt_job *job = file->cursor.job;
  const char *prefix = options.prefix ? options.prefix : marked->function->name;
  if (job->failed)
    return NULL;
  const nt_function whole = nt_parse_function(file, marked, prefix);
  if (!job->failed)
    return analyse(file, whole, hints);
  const nm_error cause = job->error;
  job->failed = false;
  const nt_function alone = nt_parse_scop(file, marked, prefix);
  const bool scop_is_refused = job->failed;
  if (scop_is_refused || (options.product >= NT_VARIANTS && !options.variant && ends_function(file, marked)))
    return analyse(file, alone, hints);
  job->failed = true;
  nm_fail(&job->error, "%s%s", cause.text,
          ends_function(file, marked) ? ". --emit program takes the scop alone, and leaves the rest as it is" : "");
  return NULL;
}

nt_scop *nt_analyse(nt_job *job, nt_source source, nt_hints *hints) {
  const nt_file *file = nt_read_file(job, source.text, source.length, NULL);
  return job->failed ? NULL : analyse_function(file, choose_function(file), (nt_options){0}, hints);
}

static nt_variants write_variants(const nt_scop *scop, nt_options options, const char *prefix) {
  static const struct {
    const char *name, *suffix;
    nt_schedule_choice schedule;
    bool full_grid, all_barriers;
  } kinds[] = {{"plain", "plain", NT_PLAIN, false, false},
               {"tiled", "tiled", NT_TILED, false, false},
               {"tiled-full-grid", "full_grid", NT_TILED, true, false},
               {"tiled-all-barriers", "all_barriers", NT_TILED, false, true},
               {"tuned", "tuned", NT_TUNED, false, false}};
  nt_job *job = scop->job;
  nt_variants variants = {0};
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
    if (((options.target != NT_CUDA || options.skip_ablations) && (kinds[i].full_grid || kinds[i].all_barriers)) ||
        (options.skip_tiled && kinds[i].schedule == NT_TILED))
      continue;
    options.schedule = kinds[i].schedule, options.full_grid = kinds[i].full_grid,
    options.all_barriers = kinds[i].all_barriers;
    isl_ctx_reset_operations(job->isl); // the limit is for one program
    nt_program *program = nt_program_create(scop, options, nt_format(job, "%s_%s", prefix, kinds[i].suffix),
                                            variants.count ? variants.at[variants.count - 1].program : NULL);
    nt_write_program(program);
    NT_PUSH(job, variants, (nt_variant){kinds[i].name, program});
    if (nt_job_failed(job))
      break;
  }
  return variants;
}

static nt_program *write_program(const nt_scop *scop, nt_options options, const char *prefix, streams to) {
  nt_program *program = nt_program_create(scop, options, prefix, NULL);
  nt_write_program(program);
  nt_warn_of_serial(to.warnings, program);
  nt_explain_program(to.explanation, program);
  return program;
}

static void compile_function(const nt_file *file, const nt_marked *marked, nt_source source, nt_options options,
                             streams to) {
  nt_hints hints;
  const bool stands_alone = options.prefix || options.product >= NT_VARIANTS || has_one_function(file);
  const nt_scop *scop = analyse_function(file, marked, options, stands_alone ? &hints : NULL);
  if (!scop)
    return;
  const char *prefix = options.prefix ? options.prefix : scop->function.name;
  nt_explain_scop(to.explanation, scop);
  if (options.product == NT_DESCRIPTOR) {
    nt_emit_descriptor(to.code, scop, &hints, prefix);
  } else if (options.product == NT_HEADER) {
    nt_emit_header(to.code, nt_program_create(scop, options, prefix, NULL), stands_alone || marked == file->scops.at);
  } else if (options.product == NT_REFERENCE) {
    nt_emit_definitions(to.code, options.preprocessor);
    nt_emit_reference(to.code, scop, &hints, prefix, options.variant ? options.variant : source.path, options.variant);
  } else if (options.product == NT_VARIANTS) {
    options.prefix = prefix;
    const nt_variants variants = write_variants(scop, options, prefix);
    nt_warn_of_serial(to.warnings, variants.at[variants.count - 1].program);
    nt_emit_variants(to.code, variants, prefix, &hints);
    for (int i = 0; i < variants.count; i++)
      nt_explain_program(to.explanation, variants.at[i].program);
  } else {
    nt_emit_single(to.code, write_program(scop, options, prefix, to));
  }
}

// Kernels for CUDA are in a file of their own, so their names must differ from those of any other source's.
static const char *stem_for_program(nt_job *job, const char *path) {
  char *stem = nt_format(job, "%s", basename(path));
  stem[strcspn(stem, ".")] = '\0';
  for (char *c = stem; *c; c++)
    *c = isalnum((unsigned char)*c) ? *c : '_';
  return nt_format(job, "nm_%s", stem);
}

static void compile_program(const nt_file *file, nt_source source, nt_options options, streams to) {
  nt_job *job = file->cursor.job;
  const char *stem = options.prefix ? options.prefix : stem_for_program(job, job->subject.file);
  NT_LIST(nt_program *) programs = {0};
  NT_EACH (const nt_marked, marked, file->scops) {
    const char *prefix = nt_format(job, "%s_scop%d", stem, programs.count + 1);
    isl_ctx_reset_operations(job->isl); // the limit is for one scop
    const nt_scop *scop = analyse(file, nt_parse_scop(file, marked, prefix), NULL);
    if (!scop)
      return;
    nt_explain_scop(to.explanation, scop);
    nt_program *program = write_program(scop, options, prefix, to);
    NT_PUSH(job, programs, program);
    if (nt_job_failed(job))
      return;
  }
  nt_emit_rewritten(to.code, to.kernels, file, nt_duplicate(job, source.text, source.length), programs.at);
}

int nt_compile(nt_job *job, nt_source source, nt_options options, nt_output *output) {
  const nt_file *file = nt_read_file(job, source.text, source.length, options.preprocessor);
  if (job->failed)
    return -1;
  nt_writer code, kernels, explanation, warnings;
  const streams to = {nt_writer_open(&code), nt_writer_open(&kernels), nt_writer_open(&explanation),
                      nt_writer_open(&warnings)};
  if (options.product == NT_PROGRAM)
    compile_program(file, source, options, to);
  else if (options.prefix || options.product >= NT_VARIANTS)
    compile_function(file, choose_function(file), source, options, to);
  else
    NT_EACH (const nt_marked, marked, file->scops)
      if (starts_function(file, marked) && !nt_job_failed(job)) {
        isl_ctx_reset_operations(job->isl);
        compile_function(file, marked, source, options, to);
      }
  *output = (nt_output){nt_writer_close(job, &code), nt_writer_close(job, &explanation),
                        nt_writer_close(job, &warnings), nt_writer_close(job, &kernels), file->text.headers};
  return nt_job_failed(job) ? -1 : 0;
}

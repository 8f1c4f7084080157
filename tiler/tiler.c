#include "tiler/tiler.h"

#include "tiler/emit/explain.h"
#include "tiler/emit/file.h"
#include "tiler/emit/header.h"
#include "tiler/schedule/schedules.h"

static nt_scop *analyse(nt_job *job, nt_source source, const char *prefix, nt_hints *hints) {
  nt_tokens comments = {0};
  const nt_function function =
      nt_parse(job, nt_preprocess(job, nt_lex(job, source.text, source.length, &comments)), prefix);
  if (nt_job_failed(job))
    return NULL;
  nt_scop *scop = nt_scop_build(job, function);
  *hints = nt_read_hints(job, comments, &scop->function);
  void (*const stages[])(nt_scop *) = {nt_scop_check_bounds, nt_expand_temporaries, nt_find_dependences};
  for (size_t i = 0; i < sizeof stages / sizeof *stages && !nt_job_failed(job); i++)
    stages[i](scop);
  return nt_job_failed(job) ? NULL : scop;
}

nt_scop *nt_analyse(nt_job *job, nt_source source, nt_hints *hints) {
  return analyse(job, source, NULL, hints);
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

int nt_compile(nt_job *job, nt_source source, nt_options options, nt_output *output) {
  nt_hints hints;
  const nt_scop *scop = analyse(job, source, options.prefix, &hints);
  if (!scop)
    return -1;
  const char *prefix = options.prefix ? options.prefix : scop->function.name;
  nt_writer code, explanation, warnings;
  nt_writer_open(&warnings);
  nt_writer_open(&code);
  nt_explain_scop(nt_writer_open(&explanation), scop);
  if (options.product == NT_DESCRIPTOR) {
    nt_emit_descriptor(code.stream, scop, &hints, prefix);
  } else if (options.product == NT_HEADER) {
    nt_emit_header(code.stream, nt_program_create(scop, options, prefix, NULL));
  } else if (options.product == NT_REFERENCE) {
    nt_emit_reference(code.stream, scop, &hints, prefix, options.variant ? options.variant : source.path);
  } else if (options.product == NT_VARIANTS) {
    options.prefix = prefix;
    const nt_variants variants = write_variants(scop, options, prefix);
    nt_warn_of_serial(warnings.stream, variants.at[variants.count - 1].program);
    nt_emit_variants(code.stream, variants, prefix, &hints);
    for (int i = 0; i < variants.count; i++)
      nt_explain_program(explanation.stream, variants.at[i].program);
  } else {
    nt_program *program = nt_program_create(scop, options, prefix, NULL);
    nt_write_program(program);
    nt_warn_of_serial(warnings.stream, program);
    nt_emit_single(code.stream, program);
    nt_explain_program(explanation.stream, program);
  }
  *output =
      (nt_output){nt_writer_close(job, &code), nt_writer_close(job, &explanation), nt_writer_close(job, &warnings)};
  return nt_job_failed(job) ? -1 : 0;
}

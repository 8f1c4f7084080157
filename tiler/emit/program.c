#include "tiler/emit/program.h"

nt_program *nt_program_create(const nt_scop *scop, nt_options options, const char *prefix, const nt_program *previous) {
  nt_job *job = scop->job;
  nt_program *program = NT_NEW(job, nt_program, .job = job, .scop = scop, .options = options, .prefix = prefix,
                               .previous = previous, .body = nt_code_block(job, false));
  for (int i = 0; i < scop->temporaries.count; i++) {
    const nt_variable *temporary = scop->temporaries.at[i];
    if (!nt_program_holds_by_value(program, temporary))
      NT_PUSH(job, program->scratch,
              (nt_scratch){temporary->name, temporary->type->name, nt_text_of_length(job, temporary)});
  }
  return program;
}

const char *nt_program_define(nt_program *program, const char *before, const char *stem, const char *signature,
                              nt_code *body) {
  nt_job *job = program->job;
  const nt_definition definition = {nt_format(job, "%s_%s%d", program->prefix, stem, program->definitions.count),
                                    before, nt_format(job, "%s {\n%s}", signature, nt_code_text(job, body))};
  for (const nt_program *other = program; other; other = other->previous)
    NT_EACH (const nt_definition, d, other->definitions)
      if (strcmp(d->before, before) == 0 && strcmp(d->after, definition.after) == 0)
        return d->name;
  NT_PUSH(job, program->definitions, definition);
  return definition.name;
}

const char *nt_program_add_scratch(nt_program *program, const char *stem, const char *type, const char *length) {
  const char *name = nt_format(program->job, "nm_%s%d", stem, program->scratch.count);
  NT_PUSH(program->job, program->scratch, (nt_scratch){name, type, length});
  return name;
}

const char *nt_program_define_query(nt_program *program, const char *type, const char *stem, nt_code *body) {
  nt_job *job = program->job;
  nt_texts parameters = {0}, arguments = {0};
  if (nt_code_mentions(body, "nm_env")) {
    NT_PUSH(job, parameters, "const nm_tile_env *nm_env");
    NT_PUSH(job, arguments, "nm_env");
  }
  nt_program_pass(program, body, (nt_statements){0}, NT_READ, &parameters, &arguments);
  const char *name =
      nt_program_define(program, nt_format(job, "static %s", type), stem,
                        nt_format(job, "(%s)", parameters.count ? nt_join(job, parameters, ", ") : "void"), body);
  return nt_format(job, "%s(%s)", name, nt_join(job, arguments, ", "));
}

void nt_program_include(nt_program *program, const char *header) {
  if (!nt_is_one_of(header, nt_join(program->job, program->headers, " ")))
    NT_PUSH(program->job, program->headers, header);
}

void nt_program_settle(nt_program *program) {
  int kept = 0;
  NT_EACH (const nt_scratch, piece, program->scratch) {
    nt_scratch *same = program->scratch.at;
    while (same < program->scratch.at + kept && strcmp(same->name, piece->name) != 0)
      same++;
    if (same < program->scratch.at + kept && strcmp(same->length, piece->length) != 0)
      same->length = nt_format(program->job, "nm_max(%s, %s)", same->length, piece->length);
    else if (same == program->scratch.at + kept && nt_code_mentions(program->body, piece->name))
      program->scratch.at[kept++] = *piece;
  }
  program->scratch.count = kept;
}

void nt_program_note(nt_program *program, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  NT_PUSH(program->job, program->notes,
          nt_format(program->job, "%*s%s", 2 * program->indent, "", nt_format_list(program->job, format, arguments)));
  va_end(arguments);
}

bool nt_program_holds_by_value(const nt_program *program, const nt_variable *variable) {
  return !variable->extents.count && (variable->role != NT_TEMPORARY || program->options.target == NT_OPENMP);
}

const char *nt_program_declare(const nt_program *program, const nt_variable *variable, nt_use use) {
  const char *type = variable->role == NT_SIZE ? "int64_t" : variable->type->name;
  if (nt_program_holds_by_value(program, variable))
    return nt_format(program->job, "%s %s", type, variable->name);
  return nt_format(program->job, "%s%s *%s%s", use == NT_READ ? "const " : "", type,
                   use == NT_EXCHANGED ? "" : "__restrict__ ", variable->name);
}

void nt_program_pass(const nt_program *program, const nt_code *code, nt_statements writers, nt_use use,
                     nt_texts *parameters, nt_texts *arguments) {
  const nt_scop *scop = program->scop;
  const nt_variables groups[] = {
      {scop->function.variables.at, scop->function.parameter_count}, scop->invariants, scop->temporaries};
  for (size_t g = 0; g < sizeof groups / sizeof *groups; g++)
    for (int i = 0; i < groups[g].count; i++) {
      const nt_variable *variable = groups[g].at[i];
      if (!nt_code_mentions(code, variable->name))
        continue;
      NT_PUSH(program->job, *parameters,
              nt_program_declare(program, variable, nt_statements_write(writers, variable) ? use : NT_READ));
      NT_PUSH(program->job, *arguments, variable->name);
    }
}

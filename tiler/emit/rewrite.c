#include "tiler/emit/rewrite.h"

#include "tiler/emit/file.h"
#include "tiler/emit/replacement.h"

// The bytes of the file that some text replaces.
typedef struct gap {
  int begin, end;
} gap;

static gap refuse_place(nt_job *job, const nt_token *token) {
  nt_fail(job, token->position,
          "--emit program can replace only a scop that the file itself spells out: not one in a header, a macro or a "
          "preprocessed file");
  return (gap){0};
}

static gap gap_of_pragma(const nt_file *file, int number) {
  nt_job *job = file->cursor.job;
  const nt_token *pragma = &file->text.tokens.at[number],
                 *written = nt_written_from(&file->text, pragma->position.line);
  const char *const words[] = {"#", "pragma", pragma->kind == NT_SCOP ? "scop" : "endscop"};
  for (int i = 0; i < 3; i++)
    if (pragma->position.file != job->subject.file || !nt_token_is(&written[i], words[i]) ||
        written[i].position.line != pragma->position.line)
      return refuse_place(job, pragma);
  return (gap){written->offset, written[2].offset + (int)strlen(words[2])};
}

// After the declarations that the scop starts with, if the code after it needs them.
static gap gap_of_call(const nt_file *file, const nt_marked *scop) {
  if (scop->begin == scop->pragma + 1)
    return gap_of_pragma(file, scop->pragma);
  const nt_token *end = &file->text.tokens.at[scop->begin - 1];
  const nt_token *written = nt_written_from(&file->text, end->position.line + 1) - 1;
  if (end->position.file != file->cursor.job->subject.file || end[1].position.line == end->position.line ||
      !nt_token_is(written, ";"))
    nt_fail(file->cursor.job, end->position, "this variable is used after the scop: declare it before '#pragma scop'");
  return (gap){written->offset + 1, written->offset + 1};
}

static void emit_text(FILE *out, const nt_file *file, const char *text, nt_program *const *programs) {
  nt_job *job = file->cursor.job;
  const int length = file->text.written.at[file->text.written.count - 1].offset;
  int done = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
  for (int i = 0; i < file->scops.count; i++) {
    const nt_marked *scop = &file->scops.at[i];
    const gap gaps[] = {gap_of_pragma(file, scop->pragma), gap_of_call(file, scop), gap_of_pragma(file, scop->end)};
    const char *const fillings[] = {"", nt_format(job, "if (!(%s)) {", nt_replacement_call(programs[i])), "}"};
    for (int k = scop->begin == scop->pragma + 1; k < 3; k++) {
      if (gaps[k].begin < done)
        refuse_place(job, &file->text.tokens.at[scop->pragma]);
      if (job->failed)
        return;
      fprintf(out, "%.*s%s", gaps[k].begin - done, text + done, fillings[k]);
      done = gaps[k].end;
    }
  }
  fprintf(out, "%.*s\n\n", length - done, text + done);
}

// Whether it is the macro's last definition, and names no other.
static bool is_plain_macro(const nt_file *file, const nt_macro *macro) {
  bool is_plain = macro->is_defined && !macro->takes_arguments && macro->body.count;
  NT_EACH (const nt_token, token, macro->body)
    is_plain &= token->kind == NT_NUMERAL || token->kind == NT_SYMBOL ||
                nt_is_one_of(token->text, "float double int long short char unsigned");
  for (const nt_macro *later = macro + 1; is_plain && later < file->text.macros.at + file->text.macros.count; later++)
    is_plain = strcmp(later->name, macro->name) != 0;
  return is_plain;
}

// The tiled loops have the macros' values built in, and the rest of the file must not get others.
static void emit_macro_checks(FILE *out, const nt_file *file) {
  nt_job *job = file->cursor.job;
  bool is_first = true;
  NT_EACH (const nt_macro, macro, file->text.macros) {
    if (!is_plain_macro(file, macro))
      continue;
    if (is_first)
      fputs(
          "#define NM_SPELL(...) #__VA_ARGS__\n#define NM_TILED_WITH(macro, value) __extension__ _Static_assert( \\\n  "
          "__builtin_strcmp(NM_SPELL(macro), value) == 0, \"tile again, with the -D that gives \" #macro \" its new "
          "value\");\n",
          out);
    is_first = false;
    const char *value = "";
    NT_EACH (const nt_token, token, macro->body)
      value = nt_format(job, "%s%s%s", value, *value && token->follows_space ? " " : "", token->text);
    fprintf(out, "#ifdef %s\nNM_TILED_WITH(%s, \"%s\")\n#endif\n", macro->name, macro->name, value);
  }
}

// The output's headers may declare what the file does, such as y1 or index. They get other names for those.
static bool may_clash(const nt_file *file, const nt_symbol *global) {
  static const char keywords[] = "aligned always_inline barrier collapse const cold dynamic for guided main max min "
                                 "noinline omp parallel reduction schedule simd single static target unroll unused";
  int arity;
  const bool is_library_function =
      global->type->kind == NT_C_FUNCTION && (!global->initialiser || nt_math_function(global->name, &arity));
  const char *name = global->name, *last_word = strrchr(name, '_');
  return !file->text.tokens.at[global->token].in_system_header && !is_library_function && !strchr(name, ' ') &&
         name[0] != '_' && !nt_is_one_of(name, keywords) && !(last_word && strcmp(last_word, "_t") == 0) &&
         (strlen(name) > 1 && !strpbrk(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
}

static void hide_the_users_names(FILE *out, const nt_file *file) {
  NT_EACH (const nt_macro, macro, file->text.macros)
    if (macro->is_defined && macro->name[0] != '_')
      fprintf(out, "#undef %s\n", macro->name);
  for (int chain = 0; chain < NT_GLOBAL_CHAINS; chain++)
    for (const nt_symbol *global = file->cursor.globals[chain]; global; global = global->outer)
      if (may_clash(file, global))
        fprintf(out, "#define %s nm_other_%s\n", global->name, global->name);
}

void nt_emit_rewritten(FILE *out, FILE *kernels, const nt_file *file, const char *text, nt_program *const *programs) {
  nt_job *job = file->cursor.job;
  const nt_options *options = &programs[0]->options;
  fputs("// Written by nestmark-tile. The loops of each scop run only where the function before them returns 0.\n",
        out);
  nt_emit_definitions(out, options->preprocessor);
  for (int i = 0; i < file->scops.count; i++)
    fprintf(out, "%s\n", nt_replacement_prototype(programs[i]));
  fprintf(out, "#line 1 %s\n", nt_text_quoted(job, job->subject.file));
  emit_text(out, file, text, programs);
  fputs("#line 1 \"<nestmark-tile>\"\n", out);
  emit_macro_checks(out, file);
  if (options->target == NT_OPENMP)
    hide_the_users_names(out, file);
  else
    fputs("// Written by nestmark-tile: the kernels of a program.\n", kernels);
  FILE *code = options->target == NT_CUDA ? kernels : out;
  nt_emit_runtime_header(code, options->target);
  nt_emit_call_headers(code, options->target);
  for (int i = 0; i < file->scops.count; i++)
    nt_emit_replacement(code, programs[i]);
}

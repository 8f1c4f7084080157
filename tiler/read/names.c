#include "tiler/read/names.h"

#include "tiler/read/syntax.h"

// The descriptor calls the long double forms too.
static bool is_math_function(const char *name) {
  int arity;
  char stem[16];
  const int length = snprintf(stem, sizeof stem, "%s", name);
  if (length > 1 && length < (int)sizeof stem && stem[length - 1] == 'l')
    stem[length - 1] = '\0';
  return nt_math_function(name, &arity) || nt_math_function(stem, &arity);
}

bool nt_is_reserved(const char *name) {
  if (strncmp(name, "my_", 3) == 0)
    return false;
  static const char keywords[] =
      "alignas alignof and and_eq asm bitand bitor bool catch class co_await co_return co_yield compl concept "
      "const_cast consteval constexpr constinit decltype delete dynamic_cast explicit export false friend mutable "
      "namespace new noexcept not not_eq nullptr operator or or_eq private protected public reinterpret_cast requires "
      "static_assert static_cast template this thread_local throw true try typeid typename typeof typeof_unqual using "
      "virtual xor xor_eq";
  // The macros of C and POSIX that are not in capitals, and those that compilers define.
  static const char macros[] = "I L_ctermid L_cuserid L_tmpnam P_tmpdir complex errno imaginary linux math_errhandling "
                               "noreturn rsqrt rsqrtf sched_priority stderr stdin stdout unix";
  const size_t length = strlen(name);
  const bool is_type = strcmp(name, "dim3") == 0 || (length > 4 && strcmp(name + length - 2, "_t") == 0);
  return is_type || nt_is_one_of(name, keywords) || nt_is_one_of(name, macros) || is_math_function(name);
}

// Other macros, and CUDA's own names, have a capital after their first letter: EOF, M_PI, threadIdx. None is as short
// as NX.
static bool has_foreign_form(const char *name) {
  const bool has_capitals = strlen(name) > 2 && strpbrk(name + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  const size_t first_word = strcspn(name, "_");
  const bool is_ours = first_word == 2 && (strncmp(name, "nm", 2) == 0 || strncmp(name, "NM", 2) == 0);
  return has_capitals || is_ours || first_word == 0;
}

static bool is_made_from(const char *name, const char *prefix) {
  return strncmp(name, prefix, strlen(prefix)) == 0 && name[strlen(prefix)] == '_';
}

const char *nt_legal_name(nt_job *job, const char *name, const char *prefix) {
  const bool is_taken =
      has_foreign_form(name) || nt_is_reserved(name) || is_made_from(name, prefix) || is_made_from(name, "omp");
  return is_taken ? nt_format(job, "my_%s", name) : name;
}

#include "driver/planning/plan.h"

#include "driver/support/memory.h"
#include "driver/support/names.h"

#include <stdlib.h>
#include <string.h>

const char *const nm_profile_names[NM_PROFILE_COUNT] = {"quick", "standard", "full"};
const char *const nm_fault_names[NM_NO_FAULT] = {"skip", "last", "swap", "nan"};

static bool matches(const char *pattern, const nm_benchmark *benchmark, const nm_variant *variant) {
  if (variant || !strchr(pattern, '/'))
    return nm_pattern_matches(pattern, benchmark->name, variant ? variant->name : NULL);
  for (int backend = 0; backend < NM_BACKEND_COUNT; backend++)
    for (variant = benchmark->variants[backend]; variant && variant->name; variant++)
      if (nm_pattern_matches(pattern, benchmark->name, variant->name))
        return true;
  return false;
}

bool nm_request_selects(const nm_request *request, const nm_benchmark *benchmark, const nm_variant *variant) {
  for (int p = 0; p < request->pattern_count; p++)
    if (matches(request->patterns[p], benchmark, variant))
      return true;
  return request->pattern_count == 0;
}

static void consider_names(nm_guess *guess, const nm_benchmark *benchmark) {
  const bool has_variant = strchr(guess->typed, '/');
  char *family = nm_format("%s", benchmark->name);
  for (char *dot = strchr(family, '\0'); dot && !has_variant; dot = strrchr(family, '.')) {
    *dot = '\0';
    nm_guess_consider(guess, family);
  }
  free(family);
  for (int backend = 0; backend < NM_BACKEND_COUNT && has_variant; backend++)
    for (const nm_variant *variant = benchmark->variants[backend]; variant && variant->name; variant++) {
      char *name = nm_format("%s/%s", benchmark->name, variant->name);
      nm_guess_consider(guess, name);
      free(name);
    }
}

static int check_pattern(const char *pattern, const nm_registry *registry, nm_error *error) {
  nm_guess guess = {.typed = pattern};
  for (int b = 0; b < registry->count; b++) {
    if (matches(pattern, registry->benchmark[b], NULL))
      return 0;
    consider_names(&guess, registry->benchmark[b]);
  }
  return nm_guess_fail(&guess, strchr(pattern, '/') ? "no variant matches" : "no benchmark matches", error);
}

static int check_extent(const nm_request *request, const nm_registry *registry, const char *name, nm_error *error) {
  nm_guess guess = {.typed = name};
  for (int b = 0; b < registry->count; b++) {
    const nm_benchmark *benchmark = registry->benchmark[b];
    if (!nm_request_selects(request, benchmark, NULL))
      continue;
    if (nm_extent_find(benchmark, name) >= 0)
      return 0;
    for (int e = 0; e < NM_MAX_EXTENTS && benchmark->extents[e]; e++)
      nm_guess_consider(&guess, benchmark->extents[e]);
  }
  return nm_guess_fail(&guess, "no chosen benchmark has the extent", error);
}

int nm_request_check(const nm_request *request, const nm_registry *registry, nm_error *error) {
  for (int p = 0; p < request->pattern_count; p++)
    if (check_pattern(request->patterns[p], registry, error) != 0)
      return -1;
  NM_EACH (const nm_size, size, request->sizes, request->size_count)
    for (int i = 0; i < size->count; i++)
      if (size->name[i][0] && check_extent(request, registry, size->name[i], error) != 0)
        return -1;
  return 0;
}

// Which rows, and which of their results, a table or a plot is about.
#include "driver/reports/results.h"

#include "driver/support/names.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>

static bool is_on_device(const nm_record *record, const nm_record_row *row, const char *device) {
  if (device[strspn(device, "0123456789")])
    return strcasecmp(row->device_id, device) == 0 || strcasestr(row->device, device) ||
           (strcasecmp(device, "gpu") == 0 && !nm_device_is_cpu(row->device_id)) || strcasecmp(device, "all") == 0;
  nm_pool pool = {0};
  const char *facts = nm_record_device_path(record, row->device_id, &pool);
  const bool has_number = *device && nm_text_equal(nm_record_lookup(record, "%s.index", facts), device);
  nm_pool_free(&pool);
  return has_number;
}

bool nm_selection_includes_device(const nm_selection *selection, const nm_record *record, const nm_record_row *row) {
  bool has_backend = selection->backend_count == 0;
  for (int i = 0; i < selection->backend_count; i++)
    has_backend |= nm_text_equal(row->backend, selection->backends[i]);
  return has_backend && (!selection->device || is_on_device(record, row, selection->device));
}

static const char *next_extent(const char *size) {
  const char *comma = strchr(size, ',');
  return comma ? comma + 1 : NULL;
}

static bool has_extent(const char *size, const char *wanted) {
  const size_t length = strcspn(wanted, ",");
  for (; size; size = next_extent(size))
    if (strcspn(size, ",") == length && strncasecmp(size, wanted, length) == 0)
      return true;
  return false;
}

static bool has_size(const char *size, const char *wanted) {
  if (strchr(wanted, '=')) {
    while (wanted && has_extent(size, wanted))
      wanted = next_extent(wanted);
    return !wanted;
  }
  long long largest = -1;
  for (const char *equals = strchr(size, '='); equals; equals = strchr(equals + 1, '=')) {
    const long long extent = strtoll(equals + 1, NULL, 10);
    largest = extent > largest ? extent : largest;
  }
  return largest == strtoll(wanted, NULL, 10);
}

bool nm_selection_includes(const nm_selection *selection, const nm_record *record, const nm_record_row *row) {
  bool has_name = selection->pattern_count == 0, is_of_size = selection->size_count == 0;
  for (int i = 0; i < selection->pattern_count && !has_name; i++)
    has_name = nm_pattern_matches(selection->patterns[i], row->benchmark, row->variant);
  for (int i = 0; i < selection->size_count && !is_of_size; i++)
    is_of_size = has_size(row->size, selection->sizes[i]);
  return has_name && is_of_size && nm_selection_includes_device(selection, record, row);
}

bool nm_row_is_named(const nm_record_row *row, const char *name) {
  const size_t length = strlen(row->backend);
  const bool has_backend = strncmp(name, row->backend, length) == 0 && name[length] == '/';
  return nm_text_equal(row->variant, has_backend ? name + length + 1 : name);
}

static bool row_matches(const nm_record_row *row, const char *pattern) {
  return nm_pattern_matches(pattern, row->benchmark, row->variant);
}

static int require_row(const nm_record_set *set, bool (*fits)(const nm_record_row *, const char *), const char *typed,
                       const char *problem, nm_error *error) {
  for (int i = 0; i < set->count; i++)
    for (int j = 0; j < set->records[i].row_count; j++)
      if (fits(&set->records[i].rows[j], typed))
        return 0;
  nm_pool pool = {0};
  nm_guess guess = {.typed = nm_text_printable(&pool, typed)};
  for (int i = 0; i < set->records->row_count; i++) {
    const nm_record_row *row = &set->records->rows[i];
    const char *owner = fits == row_matches ? row->benchmark : row->backend;
    nm_guess_consider(&guess, fits == row_matches ? row->benchmark : row->variant);
    nm_guess_consider(&guess, nm_pool_format(&pool, "%s/%s", owner, row->variant));
    if (fits == row_matches)
      nm_guess_consider(&guess, nm_family_of(&pool, row->benchmark));
  }
  nm_guess_fail(&guess, problem, error);
  nm_pool_free(&pool);
  return -1;
}

static bool selects_any(const nm_selection *selection, const nm_record_set *set) {
  NM_EACH (const nm_record, record, set->records, set->count)
    NM_EACH (const nm_record_row, row, record->rows, record->row_count)
      if (nm_selection_includes(selection, record, row))
        return true;
  return false;
}

// Narrows the patterns' rows step by step, to name the option that leaves none.
static int require_options(const nm_selection *selection, const nm_record_set *set, nm_error *error) {
  nm_selection so_far = *selection;
  so_far.size_count = 0;
  so_far.device = NULL;
  if (so_far.backend_count && !selects_any(&so_far, set))
    return nm_fail(error, "no selected row is of the backend '%s'", selection->backends[0]);
  so_far.device = selection->device;
  if (so_far.device && !selects_any(&so_far, set))
    return nm_fail(error, "no selected row is of the device '%s': give cpu, a GPU's number, or a part of its name",
                   selection->device);
  so_far.size_count = 1;
  for (int i = 0; i < selection->size_count; i++) {
    so_far.sizes = &selection->sizes[i];
    if (!selects_any(&so_far, set))
      return nm_fail(error, "no selected row has the size %s", *so_far.sizes);
  }
  return 0;
}

int nm_selection_check(const nm_selection *selection, const nm_record_set *set, nm_error *error) {
  for (int i = 0; i < selection->pattern_count; i++)
    if (require_row(set, row_matches, selection->patterns[i], "neither a file nor a row matches", error) != 0)
      return -1;
  if (require_options(selection, set, error) != 0)
    return -1;
  if (selection->baseline)
    return require_row(set, nm_row_is_named, selection->baseline, "the records have no variant", error);
  return 0;
}

const char *nm_family_of(nm_pool *pool, const char *benchmark) {
  return nm_pool_format(pool, "%.*s", (int)strcspn(benchmark, "."), benchmark);
}

bool nm_row_is_ceiling(const nm_record_row *row) {
  return strncmp(row->benchmark, "ceiling.", strlen("ceiling.")) == 0;
}

bool nm_row_is_reference(const nm_record_row *row) {
  return nm_text_equal(row->backend, "reference");
}

bool nm_row_is_default(const nm_record_row *row) {
  return !*row->params && !nm_row_is_reference(row);
}

bool nm_result_beats(const nm_result *result, const nm_result *best) {
  return nm_estimate_known(result->time) && (!best || result->time.median < best->time.median);
}

const nm_result *nm_lineup_fastest(const nm_lineup *at, const nm_platform *platform) {
  const nm_result *best = NULL;
  for (int i = 0; i < at->count; i++) {
    const nm_result *result = at->results[i];
    const bool competes = nm_row_is_ceiling(result->row) || !nm_text_equal(result->row->role, "peer");
    if (result->platform == platform && nm_row_is_default(result->row) && competes && nm_result_beats(result, best))
      best = result;
  }
  return best;
}

const nm_result *nm_topic_fastest(const nm_topic *topic, const nm_platform *platform) {
  const nm_result *best = NULL;
  for (int i = topic->count - 1; i >= 0 && !best; i--)
    best = nm_lineup_fastest(&topic->cases[i], platform);
  return best;
}

int nm_family_length(const nm_machine *machine, int first) {
  int end = first;
  while (end < machine->topic_count && nm_text_equal(machine->topics[end].family, machine->topics[first].family))
    end++;
  return end - first;
}

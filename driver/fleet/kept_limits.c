#include "driver/fleet/kept_limits.h"

#include "driver/fleet/judging.h"

#include <jansson.h>
#include <string.h>

// A node has some twenty figures, and a run line has room for a few thousand values.
enum { MOST_KEPT = 256 };

static bool names_hardware(const nm_limit *limit, const nm_hardware *hardware) {
  bool found = nm_limit_names_model(limit, hardware->cpu.model);
  NM_EACH (const nm_device_info, gpu, hardware->gpu, hardware->gpu_count)
    found |= nm_limit_names_model(limit, gpu->model);
  return found;
}

static json_t *rows_to_keep(const nm_limit *limits, int count, const nm_hardware *hardware) {
  json_t *rows = json_array();
  NM_EACH (const nm_limit, limit, limits, count)
    if (names_hardware(limit, hardware))
      json_array_append_new(rows, json_pack("{ss ss ss ss ss sf so*}", "where", limit->where, "device", limit->device,
                                            "benchmark", limit->benchmark, "variant", limit->variant, "size",
                                            limit->size, "min", limit->min, "max", json_real(limit->max)));
  return rows;
}

json_t *nm_limits_to_keep(const nm_limits *limits, const nm_hardware *hardware, nm_error *error) {
  json_t *rows = rows_to_keep(limits->limit, limits->count, hardware);
  json_t *network_rows = rows_to_keep(limits->network, limits->network_count, hardware);
  const bool fits = json_array_size(rows) + json_array_size(network_rows) <= MOST_KEPT;
  json_t *all = json_pack("{ss ss so so}", "path", limits->path, "sha256", limits->sha256.text, "rows", rows,
                          "network_rows", network_rows);
  if (fits)
    return all;
  json_decref(all);
  nm_fail(error, "over %d limits in %s name this node's hardware, which has far fewer tests", MOST_KEPT, limits->path);
  return NULL;
}

static const char *kept(const nm_record *record, const char *list, int row, const char *name) {
  return nm_record_lookup(record, "acceptance.limits.%s.%d.%s", list, row, name);
}

// The tasks of a node keep mostly the same limits.
static void add_kept(nm_limit **limits, int *count, const nm_record *record, const char *list) {
  for (int row = 0; *kept(record, list, row, "where"); row++) {
    const char *where = kept(record, list, row, "where");
    bool is_known = false;
    NM_EACH (const nm_limit, known, *limits, *count)
      is_known |= nm_text_equal(known->where, where);
    if (is_known)
      continue;
    *limits = nm_grow(*limits, *count, sizeof **limits);
    (*limits)[(*count)++] = (nm_limit){where,
                                       kept(record, list, row, "device"),
                                       kept(record, list, row, "benchmark"),
                                       kept(record, list, row, "variant"),
                                       kept(record, list, row, "size"),
                                       fmax(0, nm_fact_number(kept(record, list, row, "min"))),
                                       fmin(INFINITY, nm_fact_number(kept(record, list, row, "max")))};
  }
}

static const nm_limits *recall_limits(nm_fleet *fleet, const nm_attempt *attempt) {
  const nm_limits *present = fleet->criteria->limits;
  const char *sha256 = nm_record_lookup(attempt->records[0], "acceptance.limits.sha256");
  if (!*sha256 || fleet->criteria->is_pilot)
    return NULL;
  if (present && nm_text_equal(sha256, present->sha256.text))
    return present;
  nm_limits *limits = nm_pool_allocate(&fleet->pool, 1, sizeof *limits);
  limits->path = nm_record_lookup(attempt->records[0], "acceptance.limits.path");
  snprintf(limits->sha256.text, sizeof limits->sha256.text, "%s", sha256);
  for (int r = 0; r < attempt->record_count; r++) {
    add_kept(&limits->limit, &limits->count, attempt->records[r], "rows");
    add_kept(&limits->network, &limits->network_count, attempt->records[r], "network_rows");
  }
  nm_pool_keep(&fleet->pool, limits->limit);
  nm_pool_keep(&fleet->pool, limits->network);
  return limits;
}

void nm_choose_limits(nm_fleet *fleet) {
  const nm_limits *present = fleet->criteria->limits;
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count)
    for (nm_attempt *attempt = node->attempts; attempt <= nm_latest(node) && attempt->record_count; attempt++) {
      attempt->kept_limits = recall_limits(fleet, attempt);
      const bool takes_present = !attempt->kept_limits || (present && attempt == nm_latest(node));
      attempt->limits = takes_present ? present : attempt->kept_limits;
    }
}

// The nodes' limits come first, and then the network's. NULL past the last.
static const nm_limit *limit_at(const nm_limits *limits, int place) {
  if (place < limits->count)
    return &limits->limit[place];
  return place - limits->count < limits->network_count ? &limits->network[place - limits->count] : NULL;
}

static const nm_limit *find_successor(const nm_limit *old, const nm_limits *limits) {
  const nm_limit *limit;
  for (int l = 0; (limit = limit_at(limits, l)); l++)
    if (nm_text_equal(limit->benchmark, old->benchmark) && strcasecmp(limit->device, old->device) == 0 &&
        strcasecmp(limit->variant, old->variant) == 0 && nm_text_equal(limit->size, old->size))
      return limit;
  return NULL;
}

static const char *show_bounds(nm_pool *pool, const nm_limit *limit) {
  const char *min = limit->min > 0 ? nm_pool_format(pool, "min %g", limit->min) : "";
  return nm_text_join(pool, min, ", ", isinf(limit->max) ? "" : nm_pool_format(pool, "max %g", limit->max));
}

// Returns whether there is one.
static bool show_change(nm_fleet *fleet, const nm_limit *old, const nm_limits *limits) {
  nm_pool *pool = &fleet->pool;
  const nm_limit *new = limits ? find_successor(old, limits) : NULL;
  const bool is_looser = !new || nm_is_below(new->min, old->min) || nm_is_below(old->max, new->max);
  if (!is_looser && !nm_is_below(old->min, new->min) && !nm_is_below(new->max, old->max))
    return false;
  nm_find(fleet, &fleet->findings, is_looser ? NM_GRADE_WARN : NM_GRADE_PASS, NULL,
          "the limit on %s of '%s' was %s: from %s to %s", old->benchmark, old->device,
          is_looser ? "loosened" : "tightened", show_bounds(pool, old), new ? show_bounds(pool, new) : "none");
  return true;
}

// Each change is shown once, however many attempts ran before it. A file that was only saved again has none.
static void show_changes(nm_fleet *fleet, const nm_limits *old, const nm_limits *new, nm_groups *shown) {
  const char *now = new ? new->sha256.text : "";
  if (!old || nm_text_equal(old->sha256.text, now))
    return;
  const nm_limit *limit;
  bool has_changed = false;
  for (int l = 0; (limit = limit_at(old, l)); l++) {
    const int row = nm_groups_add(shown, limit, "%s\t%s\t%s\t%s\t%s\t%s", old->sha256.text, now, limit->device,
                                  limit->benchmark, limit->variant, limit->size);
    if (shown->group[row].count == 1)
      has_changed |= show_change(fleet, limit, new);
  }
  if (!has_changed || nm_groups_find(shown, "%s", old->sha256.text))
    return;
  nm_groups_add(shown, old, "%s", old->sha256.text);
  nm_find(fleet, &fleet->findings, NM_GRADE_PASS, NULL,
          "the limits have changed since attempts ran under %s, of SHA-256 %s", old->path, old->sha256.text);
}

static void recall_figure(nm_fleet *fleet, nm_attempt *attempt, const nm_component *part, const nm_figure *figure) {
  NM_EACH (const nm_limit, limit, attempt->kept_limits->limit, attempt->kept_limits->count)
    if (nm_limit_names_model(limit, part->model) && nm_limit_names_test(limit, figure->row) &&
        (figure->rate < limit->min || figure->rate > limit->max))
      nm_find(fleet, &attempt->findings, NM_GRADE_WARN, part,
              "%s is %s %s, which failed the limit that it ran under: %s", limit->benchmark,
              nm_show_figure(&fleet->pool, figure->rate), nm_unit_names[figure->row->unit],
              show_bounds(&fleet->pool, limit));
}

void nm_review_limit_changes(nm_fleet *fleet) {
  nm_groups shown = {0};
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count) {
    nm_attempt *latest = nm_latest(node);
    NM_EACH (const nm_attempt, attempt, node->attempts, node->attempt_count)
      show_changes(fleet, attempt->kept_limits, latest->limits, &shown);
    if (latest->kept_limits && latest->kept_limits != latest->limits)
      NM_EACH (const nm_component, part, latest->components, latest->component_count)
        NM_EACH (const nm_figure, figure, part->figures, part->figure_count)
          recall_figure(fleet, latest, part, figure);
  }
  nm_groups_free(&shown);
}

// From records to nodes.
#include "driver/fleet/hostlist.h"
#include "driver/fleet/judging.h"
#include "driver/records/launches.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

// The tasks of one launch start within this time of each other.
enum { LAUNCH_SECONDS = 120, MOST_COMPONENTS = 1024 };

nm_estimate nm_row_rate(const nm_record_row *row) {
  const double work = row->work[row->unit] / nm_unit_sizes[row->unit];
  if (!isfinite(work / row->time.median) || nm_row_is_disturbed(row))
    return (nm_estimate){NAN, NAN, NAN};
  return (nm_estimate){work / row->time.median, work / row->time.high, work / row->time.low};
}

double nm_parse_time(const char *time) {
  struct tm parts = {0};
  return strptime(time, "%Y-%m-%dT%H:%M:%SZ", &parts) ? (double)timegm(&parts) : NAN;
}

static const char *name_component(nm_pool *pool, const nm_component *component) {
  if (!component->is_gpu)
    return nm_text_equal(component->id, "cpu") ? "CPU" : component->id;
  const char *serial = nm_component_fact(component, "serial");
  return nm_pool_format(pool, "GPU %s (%s%s%s)", nm_component_fact(component, "index"), component->id,
                        *serial ? ", serial " : "", serial);
}

// `first` is the first component of the row's record. NULL if there are absurdly many.
static nm_component *component_of(nm_fleet *fleet, nm_attempt *attempt, int first, const nm_record *record,
                                  const nm_record_row *row) {
  for (int c = first; c < attempt->component_count; c++)
    if (nm_text_equal(attempt->components[c].id, row->device_id))
      return &attempt->components[c];
  if (attempt->component_count == MOST_COMPONENTS)
    return NULL;
  attempt->components = nm_grow(attempt->components, attempt->component_count, sizeof *attempt->components);
  nm_component *added = &attempt->components[attempt->component_count++];
  *added =
      (nm_component){record, row->device_id, row->device, nm_record_device_path(record, row->device_id, &fleet->pool),
                     .is_gpu = nm_text_equal(row->backend, "cuda")};
  added->overall = added->under_load = nm_telemetry_unavailable();
  added->pcie_width = added->pcie_generation = NAN;
  added->name = name_component(&fleet->pool, added);
  return added;
}

static void add_telemetry(nm_component *component, const nm_record_row *row) {
  const double *value = row->telemetry->value;
  nm_telemetry_extend(&component->overall, row->telemetry);
  if (row->window)
    nm_telemetry_extend(&component->under_load, row->telemetry);
  component->pcie_width = fmin(component->pcie_width, value[NM_LEAST_PCIE_WIDTH]);
  if (row->status == NM_STATUS_ERROR && value[NM_XID_EVENTS] > 0 && !nm_crosses_iommu(component, row))
    component->faulted_with_xid = true;
  if (row->status != NM_STATUS_PASS)
    return;
  for (int s = 0; s < NM_SENSOR_COUNT; s++)
    component->was_unread[s] |= isnan(value[s]) != 0;
  // An idle link slows down, so a peak tells only of a window that had its load.
  if (row->window) {
    component->pcie_width = fmin(component->pcie_width, value[NM_PCIE_WIDTH]);
    component->pcie_generation = fmin(component->pcie_generation, value[NM_PCIE_GENERATION]);
  }
}

static void add_row(nm_component *component, const nm_record_row *row) {
  if (row->telemetry)
    add_telemetry(component, row);
  if (nm_text_equal(row->role, "reference") || (row->status == NM_STATUS_SKIPPED && !(row->flags & NM_FLAG_UNREACHED)))
    return;
  NM_EACH (nm_figure, known, component->figures, row->window ? component->figure_count : 0)
    if (known->first_window && nm_text_equal(known->row->benchmark, row->benchmark)) {
      if (row->status == NM_STATUS_PASS)
        *known = (nm_figure){row, known->first_window, .rate = nm_row_rate(row).median, .peak = NAN};
      return;
    }
  component->figures = nm_grow(component->figures, component->figure_count, sizeof *component->figures);
  component->figures[component->figure_count++] =
      (nm_figure){row, row->window ? row : NULL, .rate = nm_row_rate(row).median, .peak = NAN};
}

static int by_name(const void *left, const void *right) {
  return strverscmp(((const nm_component *)left)->name, ((const nm_component *)right)->name);
}

static void add_record(nm_fleet *fleet, nm_attempt *attempt, const nm_record *record) {
  attempt->records = nm_grow(attempt->records, attempt->record_count, sizeof(nm_record *));
  attempt->records[attempt->record_count++] = record;
  const int first = attempt->component_count;
  NM_EACH (const nm_record_row, row, record->rows, record->row_count) {
    nm_component *component = component_of(fleet, attempt, first, record, row);
    if (!component) {
      nm_find(fleet, &attempt->findings, NM_GRADE_INCOMPLETE, NULL, "it has over %d devices", MOST_COMPONENTS);
      break;
    }
    add_row(component, row);
  }
  if (attempt->component_count)
    qsort(attempt->components, attempt->component_count, sizeof *attempt->components, by_name);
}

static bool share_fact(const nm_record *left, const nm_record *right, const char *name) {
  return nm_text_equal(nm_record_lookup(left, "%s", name), nm_record_lookup(right, "%s", name));
}

static bool joins_launch(const nm_attempt *attempt, const nm_record *record) {
  const nm_record *first = attempt->records[0];
  if (!(nm_fact_number(nm_record_lookup(record, "task.count")) > attempt->record_count) ||
      !share_fact(first, record, "task.count") || !share_fact(first, record, "job_id") ||
      !(nm_record_start(record) - nm_record_start(first) <= LAUNCH_SECONDS))
    return false;
  for (int r = 0; r < attempt->record_count; r++)
    if (share_fact(attempt->records[r], record, "task.rank"))
      return false;
  return true;
}

// A machine that has had its network card changed still has its GPUs.
static bool is_same_machine(const nm_attempt *attempt, const nm_record *record) {
  const char *known = nm_record_lookup(attempt->records[0], "acceptance.machine");
  const char *address = nm_record_lookup(record, "acceptance.machine");
  bool same = !*known || !*address || nm_text_equal(known, address);
  for (int c = 0; c < attempt->component_count && !same; c++)
    for (int r = 0; r < record->row_count && attempt->components[c].is_gpu; r++)
      same |= nm_text_equal(record->rows[r].device_id, attempt->components[c].id);
  return same;
}

static nm_attempt *add_attempt(nm_node *node) {
  node->attempts = nm_grow(node->attempts, node->attempt_count, sizeof *node->attempts);
  node->attempts[node->attempt_count++] = (nm_attempt){0};
  return nm_latest(node);
}

static nm_node *add_node(nm_fleet *fleet, const char *host) {
  fleet->nodes = nm_grow(fleet->nodes, fleet->node_count, sizeof *fleet->nodes);
  fleet->nodes[fleet->node_count] = (nm_node){.host = host};
  return &fleet->nodes[fleet->node_count++];
}

// Times are cut to whole seconds, so one more is allowed.
static bool overlaps(const nm_attempt *attempt, const nm_record *record) {
  return nm_record_start(record) + 1 < nm_record_start(attempt->records[0]) + attempt->records[0]->seconds;
}

static void place_record(nm_fleet *fleet, int first_node, const nm_record *record) {
  enum { MOST_NAMESAKES = 64 }; // beyond these, a record counts as another machine's without a search
  int n = fleet->node_count - first_node > MOST_NAMESAKES ? fleet->node_count : first_node;
  for (; n < fleet->node_count; n++) {
    nm_attempt *latest = nm_latest(&fleet->nodes[n]);
    if (!is_same_machine(latest, record))
      continue;
    if (joins_launch(latest, record)) {
      add_record(fleet, latest, record);
      return;
    }
    if (!overlaps(latest, record))
      break;
  }
  add_record(fleet, add_attempt(n < fleet->node_count ? &fleet->nodes[n] : add_node(fleet, record->host)), record);
}

static int by_start(const void *left, const void *right) {
  const nm_record *a = *(const nm_record *const *)left, *b = *(const nm_record *const *)right;
  const int order = strcmp(a->started, b->started);
  return order ? order : strcmp(a->id, b->id);
}

static void add_host(nm_fleet *fleet, const nm_group *records) {
  const int first = fleet->node_count;
  qsort(records->item, records->count, sizeof *records->item, by_start);
  for (int r = 0; r < records->count; r++)
    place_record(fleet, first, records->item[r]);
  for (int n = first; n < fleet->node_count && fleet->node_count > first + 1; n++)
    nm_find(fleet, &nm_latest(&fleet->nodes[n])->findings, NM_GRADE_WARN, NULL,
            "%d machines, or runs at the same time, have this host name; this one wrote record %s",
            fleet->node_count - first, nm_latest(&fleet->nodes[n])->records[0]->id);
}

const char *nm_short_host(nm_pool *pool, const char *host) {
  char *name = nm_pool_format(pool, "%.*s", isdigit((unsigned char)*host) ? INT16_MAX : (int)strcspn(host, "."), host);
  for (char *c = name; *c; c++)
    *c = (char)tolower((unsigned char)*c);
  return name;
}

static void meet_expectations(nm_fleet *fleet, const nm_groups *hosts) {
  const nm_pool *names = &fleet->criteria->expected;
  const int found = fleet->node_count;
  nm_groups expected = {0};
  for (size_t i = 0; i < names->count; i++) {
    const char *name = nm_short_host(&fleet->pool, names->item[i]);
    const int place = nm_groups_add(&expected, name, "%s", name);
    if (expected.group[place].count == 1 && !nm_groups_find(hosts, "%s", name))
      nm_find(fleet, &add_attempt(add_node(fleet, names->item[i]))->findings, NM_GRADE_MISSING, NULL,
              "it sent no record");
  }
  NM_EACH (const nm_node, node, fleet->nodes, names->count ? found : 0)
    if (!nm_groups_find(&expected, "%s", nm_short_host(&fleet->pool, node->host)))
      nm_find(fleet, &nm_latest(node)->findings, NM_GRADE_WARN, NULL, "it is not among the expected hosts");
  nm_groups_free(&expected);
}

static int by_host(const void *left, const void *right) {
  const nm_node *a = left, *b = right;
  const int order = nm_host_order(a->host, b->host);
  return order || !a->attempts->records || !b->attempts->records ? order
                                                                 : by_start(a->attempts->records, b->attempts->records);
}

// Hosts that only the network test knows. That is enough for its verdict alone, but not where nodes are judged too.
static void add_unscreened(nm_fleet *fleet, nm_groups *hosts) {
  const nm_criteria *criteria = fleet->criteria;
  const bool judges_nodes = fleet->node_count || criteria->gpus_per_node >= 0 || criteria->soak_seconds > 0 ||
                            criteria->cores || criteria->ports || criteria->memory_bytes > 0;
  NM_EACH (const nm_record, record, fleet->records->records, fleet->records->count) {
    const char *name = nm_short_host(&fleet->pool, record->host);
    if (nm_groups_find(hosts, "%s", name))
      continue;
    nm_groups_add(hosts, record, "%s", name);
    nm_attempt *attempt = add_attempt(add_node(fleet, record->host));
    if (judges_nodes)
      nm_find(fleet, &attempt->findings, NM_GRADE_INCOMPLETE, NULL, "it has no record of `nestmark accept`");
  }
}

void nm_gather(nm_fleet *fleet) {
  nm_groups hosts = {0};
  NM_EACH (const nm_record, record, fleet->records->records, fleet->records->count)
    if (!nm_is_fabric(record))
      nm_groups_add(&hosts, record, "%s", nm_short_host(&fleet->pool, record->host));
  for (int h = 0; h < hosts.count; h++)
    add_host(fleet, &hosts.group[h]);
  add_unscreened(fleet, &hosts);
  meet_expectations(fleet, &hosts);
  nm_groups_free(&hosts);
  if (fleet->node_count)
    qsort(fleet->nodes, fleet->node_count, sizeof *fleet->nodes, by_host);
}

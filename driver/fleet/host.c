// What Linux says of a node: its network ports, its memory's errors, and whether it has all that was ordered.
#include "backends/host.h"
#include "driver/fleet/judging.h"
#include "driver/fleet/waivers.h"
#include "driver/reports/numbers.h"

// Firmware and the kernel keep some memory back. One module in 16 is more than that.
static const double MEMORY_KEPT_BACK = 0.04;

static const char *port_fact(const nm_record *record, const char *when, int port, const char *name) {
  return nm_record_lookup(record, "%shealth.ports.%d.%s", when, port, name);
}

static bool is_active(const nm_record *record, const char *when, int port) {
  return nm_text_equal(port_fact(record, when, port, "state"), "ACTIVE");
}

nm_ports nm_active_ports(const nm_record *record) {
  nm_ports ports = {.least_gbit_s = NAN};
  for (int p = 0; *port_fact(record, "", p, "name"); p++) {
    if (!is_active(record, "", p))
      continue;
    const double rate = nm_fact_number(port_fact(record, "", p, "gbit_s"));
    ports = (nm_ports){ports.count + 1, ports.gbit_s + fmax(0, rate), fmin(ports.least_gbit_s, rate)};
  }
  return ports;
}

// "mlx5_0:1 at 400 Gb/s, mlx5_1:1 DOWN".
const char *nm_list_ports(nm_pool *pool, const nm_record *record) {
  const char *list = "";
  for (int p = 0; *port_fact(record, "", p, "name"); p++) {
    const char *name = port_fact(record, "", p, "name");
    list = nm_text_join(pool, list, ", ",
                        is_active(record, "", p)
                            ? nm_pool_format(pool, "%s at %s Gb/s", name, port_fact(record, "", p, "gbit_s"))
                            : nm_text_join(pool, name, " ", port_fact(record, "", p, "state")));
  }
  return list;
}

static int find_port_at_end(const nm_record *record, const char *name) {
  for (int p = 0; *port_fact(record, "end.", p, "name"); p++)
    if (nm_text_equal(port_fact(record, "end.", p, "name"), name))
      return p;
  return -1;
}

static double growth(const nm_record *record, int before, int after, const char *counter) {
  return nm_fact_number(port_fact(record, "end.", after, counter)) -
         nm_fact_number(port_fact(record, "", before, counter));
}

void nm_judge_port_counters(nm_fleet *fleet, nm_findings *findings, const nm_record *record) {
  for (int p = 0; !record->defect && *port_fact(record, "", p, "name"); p++) {
    const char *name = port_fact(record, "", p, "name");
    const int later = find_port_at_end(record, name);
    if (!is_active(record, "", p))
      continue;
    if (!is_active(record, "end.", later) || growth(record, p, later, "link_downs") > 0)
      nm_find(fleet, findings, NM_GRADE_HARDWARE, NULL, "the link of port %s went down during the test", name);
    else if (growth(record, p, later, "errors") > 0)
      nm_find(fleet, findings, NM_GRADE_WARN, NULL, "errors on port %s during the test: %.0f", name,
              growth(record, p, later, "errors"));
    const char *full = port_fact(record, "", p, "full_counter");
    if (*full)
      nm_find(fleet, findings, nm_text_equal(full, NM_LINK_DOWNS_COUNTER) ? NM_GRADE_INCOMPLETE : NM_GRADE_WARN, NULL,
              "the %s counter of port %s is full, and hides new faults: clear it with `perfquery -R`, and retest", full,
              name);
  }
}

// A port that is down may never have had a cable. One in INIT or ARMED has a link, and waits for the subnet manager.
static void judge_port_states(nm_fleet *fleet, nm_findings *findings, const nm_record *record) {
  const int active = nm_active_ports(record).count;
  bool is_waiting = false;
  int ports = 0;
  for (; *port_fact(record, "", ports, "name"); ports++)
    is_waiting |= !is_active(record, "", ports) && !nm_text_equal(port_fact(record, "", ports, "state"), "DOWN");
  const char *list = ports ? nm_list_ports(&fleet->pool, record) : "Linux shows none";
  if (fleet->criteria->ports && !nm_has_link_readings(record))
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL, "its record says nothing of ports, where %d are expected",
            fleet->criteria->ports);
  else if (active < fleet->criteria->ports)
    nm_find(fleet, findings, NM_GRADE_HARDWARE, NULL, "%d of the %d expected ports are active: %s", active,
            fleet->criteria->ports, list);
  else if (is_waiting || (ports && !active))
    nm_find(fleet, findings, NM_GRADE_WARN, NULL, "%s: %s",
            is_waiting ? "a port has a link and is not active" : "no InfiniBand or RoCE port is active", list);
}

static void judge_memory_errors(nm_fleet *fleet, nm_findings *findings, const nm_record *record) {
  const double earlier = nm_fact_number(nm_record_lookup(record, "health.ecc_uncorrected"));
  const double uncorrected = nm_fact_number(nm_record_lookup(record, "end.health.ecc_uncorrected")) - earlier;
  const double corrected = nm_fact_number(nm_record_lookup(record, "end.health.ecc_corrected")) -
                           nm_fact_number(nm_record_lookup(record, "health.ecc_corrected"));
  if (uncorrected > 0)
    nm_find(fleet, findings, NM_GRADE_HARDWARE, NULL, "uncorrected errors in the host's memory during the test: %.0f",
            uncorrected);
  if (earlier > 0)
    nm_find_host_waivable(
        fleet, findings, NM_GRADE_HARDWARE, record->host, NM_WAIVE_EARLIER_ECC,
        nm_pool_format(&fleet->pool,
                       "uncorrected errors in the host's memory from before the test, since the boot: %.0f", earlier));
  if (corrected > 0)
    nm_find(fleet, findings, NM_GRADE_WARN, NULL, "corrected errors in the host's memory during the test: %.0f",
            corrected);
}

static void judge_order(nm_fleet *fleet, nm_findings *findings, const nm_record *record) {
  const nm_criteria *criteria = fleet->criteria;
  const double cores = fmax(0, nm_fact_number(nm_record_lookup(record, "cpu.cores_installed")));
  const double bytes = fmax(0, nm_fact_number(nm_record_lookup(record, "cpu.memory_bytes")));
  if (criteria->cores && cores != criteria->cores)
    nm_find(fleet, findings, cores < criteria->cores ? NM_GRADE_HARDWARE : NM_GRADE_WARN, NULL,
            "it has %.0f cores, where %d are expected", cores, criteria->cores);
  const bool is_short = bytes < (1 - MEMORY_KEPT_BACK) * criteria->memory_bytes;
  if (is_short || (criteria->memory_bytes > 0 && bytes > (1 + MEMORY_KEPT_BACK) * criteria->memory_bytes))
    nm_find(fleet, findings, is_short ? NM_GRADE_HARDWARE : NM_GRADE_WARN, NULL,
            "it has %s of memory, where %s is expected", nm_show_bytes(&fleet->pool, bytes),
            nm_show_bytes(&fleet->pool, criteria->memory_bytes));
}

void nm_judge_host(nm_fleet *fleet, nm_attempt *attempt) {
  const nm_record *record = attempt->records[0];
  judge_order(fleet, &attempt->findings, record);
  judge_port_states(fleet, &attempt->findings, record);
  nm_judge_port_counters(fleet, &attempt->findings, record);
  judge_memory_errors(fleet, &attempt->findings, record);
}

static void compare_ports(nm_fleet *fleet, const nm_group *attempts) {
  double *rates = nm_allocate(attempts->count, sizeof *rates);
  for (int a = 0; a < attempts->count; a++)
    rates[a] = nm_active_ports(((const nm_attempt *)attempts->item[a])->records[0]).gbit_s;
  const double usual = nm_estimate_median(rates, attempts->count).median;
  for (int a = 0; a < attempts->count; a++) {
    nm_attempt *attempt = attempts->item[a];
    const nm_record *record = attempt->records[0];
    if (rates[a] < usual)
      nm_find_host_waivable(
          fleet, &attempt->findings, NM_GRADE_HARDWARE, record->host, NM_WAIVE_PORTS,
          nm_pool_format(&fleet->pool,
                         "its active ports have %g Gb/s together, where the median of %d like it is %g: %s", rates[a],
                         attempts->count, usual, nm_list_ports(&fleet->pool, record)));
  }
  free(rates);
}

void nm_judge_port_differences(nm_fleet *fleet) {
  nm_groups kinds = {0};
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count) {
    const nm_attempt *attempt = nm_latest(node);
    if (attempt->record_count && nm_has_link_readings(attempt->records[0]))
      nm_groups_add(&kinds, attempt, "%s\t%s", nm_record_lookup(attempt->records[0], "cpu.model"),
                    nm_record_lookup(attempt->records[0], "gpus.0.model"));
  }
  for (int k = 0; k < kinds.count; k++)
    compare_ports(fleet, &kinds.group[k]);
  nm_groups_free(&kinds);
}

#include "driver/fleet/requests.h"

#include "driver/fleet/judging.h"

#include <string.h>

int nm_request_add(nm_pool *pool, const char *line, nm_groups *requests, nm_error *error) {
  char *rest = NULL;
  const char *time = strtok_r(nm_text_printable(pool, line), " ", &rest);
  const char *host = strtok_r(NULL, " ", &rest);
  const char *job = strtok_r(NULL, " ", &rest);
  if (!host || isnan(nm_parse_time(time)) || strtok_r(NULL, " ", &rest))
    return nm_fail(error, "the line must have a time, a host and a job, as in '2027-01-02T08:00:00Z gpu001 4711'");
  nm_node_request *request = nm_pool_allocate(pool, 1, sizeof *request);
  *request = (nm_node_request){time, host, job};
  nm_groups_add(requests, request, "%s", nm_short_host(pool, host));
  return 0;
}

// The node's clock may differ from the login node's, so the time decides only for an attempt that was started by hand.
static bool answers(const nm_record *record, const nm_group *requests) {
  const nm_node_request *last = requests->item[requests->count - 1];
  for (int r = requests->count - 1; r >= 0; r--) {
    const nm_node_request *request = requests->item[r];
    if (request->job && nm_text_equal(request->job, nm_record_lookup(record, "job_id")))
      return request == last;
  }
  return nm_record_start(record) > nm_parse_time(last->time);
}

void nm_judge_requests(nm_fleet *fleet) {
  const nm_groups *all = &fleet->criteria->requests;
  NM_EACH (const nm_node, node, fleet->nodes, all->count ? fleet->node_count : 0) {
    nm_attempt *latest = nm_latest(node);
    const nm_group *requests = nm_groups_find(all, "%s", nm_short_host(&fleet->pool, node->host));
    if (requests && latest->record_count && !answers(latest->records[0], requests))
      nm_find(fleet, &latest->findings, NM_GRADE_MISSING, NULL,
              "it was to be tested again, and has sent no record since that of %s", latest->records[0]->started);
  }
}

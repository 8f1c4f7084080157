#include "driver/records/launches.h"

#include "driver/support/groups.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>

// -1 for what is absent or absurd.
static int whole_number(const char *text) {
  char *end;
  const long number = strtol(text, &end, 10);
  return end == text || number < 0 || number > INT32_MAX ? -1 : (int)number;
}

static int launch_fact(const nm_record *record, const char *name) {
  return whole_number(nm_record_lookup(record, "launch.%s", name));
}

static int by_number(const void *left, const void *right) {
  const nm_rank *a = left;
  const nm_rank *b = right;
  return a->number != b->number ? (a->number < b->number ? -1 : 1) : strcmp(a->record->id, b->record->id);
}

static bool is_whole(const nm_launch *launch) {
  bool whole = launch->count == launch->size && launch->rails > 0 && launch->size % launch->rails == 0;
  for (int r = 0; r < launch->count && whole; r++) {
    const nm_rank *rank = &launch->ranks[r];
    whole = rank->number == r && rank->place >= 0 && rank->place < launch->size / launch->rails && rank->rail >= 0 &&
            rank->rail < launch->rails && !rank->record->defect && !*nm_record_lookup(rank->record, "end.stop.cause");
  }
  return whole;
}

static nm_launch describe_launch(nm_pool *pool, const nm_group *records) {
  nm_launch launch = {nm_pool_allocate(pool, records->count, sizeof *launch.ranks), records->count, .started = ""};
  for (int r = 0; r < records->count; r++) {
    const nm_record *record = records->item[r];
    launch.ranks[r] =
        (nm_rank){record, launch_fact(record, "rank"), launch_fact(record, "place"), launch_fact(record, "rail")};
    if (strcmp(record->started, launch.started) > 0)
      launch.started = record->started;
  }
  qsort(launch.ranks, launch.count, sizeof *launch.ranks, by_number);
  const nm_record *first = launch.ranks->record;
  launch.size = launch_fact(first, "ranks") > 0 ? launch_fact(first, "ranks") : 0;
  launch.rails = launch_fact(first, "rails") > 0 ? launch_fact(first, "rails") : 0;
  launch.is_whole = is_whole(&launch);
  return launch;
}

static int by_start(const void *left, const void *right) {
  const nm_record *a = ((const nm_launch *)left)->ranks->record;
  const nm_record *b = ((const nm_launch *)right)->ranks->record;
  int order = strcmp(((const nm_launch *)left)->started, ((const nm_launch *)right)->started);
  order = order ? order : strcmp(nm_record_lookup(a, "launch.id"), nm_record_lookup(b, "launch.id"));
  return order ? order : strcmp(a->id, b->id);
}

// Ranks that never met have no launch's id. In a job, the nth such record of each task is taken to be of one launch.
nm_launches nm_find_launches(nm_pool *pool, const nm_record_set *set) {
  nm_groups groups = {0};
  nm_groups tasks = {0};
  NM_EACH (const nm_record, record, set->records, set->count) {
    if (!nm_is_fabric(record))
      continue;
    const char *id = nm_record_lookup(record, "launch.id");
    const char *job = nm_record_lookup(record, "job_id");
    if (*id) {
      nm_groups_add(&groups, record, "%s", id);
      continue;
    }
    const int task =
        nm_groups_add(&tasks, record, "%s\t%s\t%s", job, record->host, nm_record_lookup(record, "fabric.task"));
    nm_groups_add(&groups, record, "\t%s\t%d", job, tasks.group[task].count);
  }
  const nm_launches launches = {nm_pool_allocate(pool, groups.count, sizeof(nm_launch)), groups.count};
  for (int g = 0; g < groups.count; g++)
    launches.launch[g] = describe_launch(pool, &groups.group[g]);
  qsort(launches.launch, launches.count, sizeof *launches.launch, by_start);
  nm_groups_free(&groups);
  nm_groups_free(&tasks);
  return launches;
}

static int by_number_alone(const void *wanted, const void *rank) {
  const int a = *(const int *)wanted;
  const int b = ((const nm_rank *)rank)->number;
  return (a > b) - (a < b);
}

const nm_rank *nm_launch_peer(const nm_launch *launch, const nm_record_row *row) {
  const int number = whole_number(row->peer);
  return number < 0 ? NULL : bsearch(&number, launch->ranks, launch->count, sizeof *launch->ranks, by_number_alone);
}

// Its ranks then count as hosts with one rail each.
bool nm_launch_is_on_one_host(const nm_launch *launch) {
  return launch->rails == 1 && launch->count > 1 &&
         nm_text_equal(launch->ranks[0].record->host, launch->ranks[1].record->host);
}

int nm_launch_hosts(const nm_launch *launch) {
  if (nm_launch_is_on_one_host(launch))
    return 1;
  return launch->rails ? launch->size / launch->rails : 0;
}

const char *nm_rank_name(nm_pool *pool, const nm_launch *launch, const nm_rank *rank) {
  const char *host = rank->record->host;
  return launch->rails > 1 || nm_launch_is_on_one_host(launch)
             ? nm_pool_format(pool, "%s (rank %d)", host, rank->number)
             : host;
}

double nm_message_bytes(const nm_record_row *row) {
  const char *equals = strchr(row->size, '=');
  return equals ? strtod(equals + 1, NULL) : 0;
}

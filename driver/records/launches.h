// The records of `nestmark fabric`, one for each rank, put together again.
#pragma once

#include "driver/records/read.h"

typedef struct nm_rank {
  const nm_record *record;
  int number, place, rail; // the second is its host's, in the launcher's order. All -1 if the ranks never met
} nm_rank;

typedef struct nm_launch {
  nm_rank *ranks; // those that left a record, by number
  int count;
  int size, rails;     // 0 if the ranks never met
  const char *started; // by its last rank
  bool is_whole;       // every rank left a record, and came to the end
} nm_launch;

typedef struct nm_launches {
  nm_launch *launch; // oldest first
  int count;
} nm_launches;

static inline bool nm_is_fabric(const nm_record *record) {
  return *nm_record_lookup(record, "fabric.task");
}

// The pool owns the result.
nm_launches nm_find_launches(nm_pool *pool, const nm_record_set *set);

// The other end of a row; NULL if it has none, or that rank left no record.
const nm_rank *nm_launch_peer(const nm_launch *launch, const nm_record_row *row);

bool nm_launch_is_on_one_host(const nm_launch *launch);

// 0 if the ranks never met.
int nm_launch_hosts(const nm_launch *launch);

// Its host, and its rank too where that host has several.
const char *nm_rank_name(nm_pool *pool, const nm_launch *launch, const nm_rank *rank);

// Of a row's messages.
double nm_message_bytes(const nm_record_row *row);

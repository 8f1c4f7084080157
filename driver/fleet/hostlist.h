// Lists of hosts as Slurm writes them: gpu[001-200,205],login1.
#pragma once

#include "backends/error.h"
#include "driver/support/pool.h"

enum { NM_MOST_HOSTS = 200000 };

// Appends each name to the pool. Commas and white space separate.
int nm_hostlist_expand(const char *list, nm_pool *hosts, nm_error *error);

// The order in which people count: n2 comes before n10.
int nm_host_order(const char *left, const char *right);

// Sorts the hosts first.
const char *nm_hostlist_of_any(nm_pool *pool, const char **hosts, int count);

// Joins neighbours into ranges.
const char *nm_hostlist_compress(nm_pool *pool, const char *const *hosts, int count);

// The OpenMP threads that share one piece of work.
#pragma once

#include "../indices.h"

#include <omp.h>

// A team is all the threads of the innermost parallel region, or one thread alone.
typedef struct nm_team {
  int member, size;
} nm_team;

static inline nm_team nm_team_of_region(void) {
  const nm_team team = {omp_get_thread_num(), omp_get_num_threads()};
  return team;
}

static inline nm_team nm_team_of_one(void) {
  const nm_team team = {0, 1};
  return team;
}

static inline void nm_team_wait(nm_team team) {
  if (team.size > 1) {
#pragma omp barrier
  }
}

// A member's share of [0, count).
static inline nm_span nm_team_share(nm_team team, int64_t count) {
  const nm_span share = {count * team.member / team.size, count * (team.member + 1) / team.size};
  return share;
}

// The same, cut at multiples of `grain`.
static inline nm_span nm_team_share_by(nm_team team, int64_t count, int64_t grain) {
  const nm_span grains = nm_team_share(team, nm_ceil_div(count, grain));
  const nm_span share = {nm_min(count, grains.begin * grain), nm_min(count, grains.end * grain)};
  return share;
}

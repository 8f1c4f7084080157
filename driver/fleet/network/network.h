// The network, judged from the records of `nestmark fabric`. docs/network.md has the rules.
#pragma once

#include "driver/fleet/judging.h"
#include "driver/reports/network/planes.h"

// One launch, and what was found in it.
typedef struct nm_network_test {
  const nm_launch *launch;
  nm_plane planes[NM_MOST_PLANES];
  int plane_count;
  nm_findings *of_rank; // by place among the launch's ranks
  nm_findings findings; // those that belong to no rank
  bool stands;          // no later launch has replaced it
  struct nm_port_like {
    const nm_plane *plane;
    const char *model;
    nm_port_figure figure;
    nm_like like; // of latencies, it has their reciprocals
  } * likes;
  int like_count;
} nm_network_test;

// Adds its findings to the fleet's and to those of the nodes, which must all be there.
void nm_judge_network(nm_fleet *fleet);

// The latest of the whole launches with the most hosts; NULL if none is whole.
const nm_network_test *nm_widest_network_test(const nm_fleet *fleet);

// The steps of that, each on one launch.

// Who is to blame for a launch that did not come to its end.
void nm_judge_breakdown(nm_fleet *fleet, nm_network_test *test);

// Rows that are wrong, or that say why a transport was not used.
void nm_judge_messages(nm_fleet *fleet, nm_network_test *test);

// Each rank's best figures against those of the others, and against its own port's rate.
void nm_judge_ports(nm_fleet *fleet, nm_network_test *test, const nm_plane *plane);

// Whether the rank at this place of a retest would not have been slow among the ports of an earlier launch.
bool nm_port_reaches_likes(const nm_network_test *retest, int place, const nm_network_test *earlier);

// Groups of hosts that cannot reach the rest as fast as their ports allow.
void nm_judge_cuts(nm_fleet *fleet, nm_network_test *test, const nm_plane *plane);

// Sets `is_used` for each of the criteria's network limits that matches a figure.
void nm_judge_network_limits(nm_fleet *fleet, nm_network_test *test, const nm_plane *plane, bool *is_used);

// "over MPI it", or "over MPI its rank 7" where its host has several.
const char *nm_name_port(nm_pool *pool, const nm_plane *plane, int place);

// Adds a finding about a slow figure, unless its host was busy in most rounds: that is then the finding, and the port
// is not blamed.
void nm_find_slow_port(nm_fleet *fleet, nm_findings *findings, nm_grade grade, const nm_port_figures *port,
                       nm_port_figure figure, const char *text, const char *cause);

// What a figure says of its rank: "sends", "receives".
extern const char *const nm_port_figure_names[NM_PORT_FIGURE_COUNT];

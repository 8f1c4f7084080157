// A made-up network, and the records that `nestmark fabric` would write on it.
#pragma once

#include "driver/fabric/procedure.h"

enum { MOST_FAULTS = 8 };

// Hosts are named n1, n2 and so on, by their places. Rates are in GB/s.
typedef struct network_model {
  int hosts, rails;
  double port_rate;
  int leaf_hosts;       // that share a switch, whose uplinks carry what all their ports can; 0: all
  bool is_interleaved;  // neighbours lie on different switches
  double noise;         // each stream loses up to this share
  unsigned slow_rounds; // a bit for each round, from 0, in which all streams lose 40%
  uint64_t seed;
  int only_host;       // the number of the host that all ranks run on; 0: each place is a host
  int busy_host;       // the number of a host whose rows are disturbed; 0: none
  const char *started; // NULL: 2027-01-02T08:00:00Z
  struct {
    int rank;     // host * rails + rail
    double share; // of its rate that it has; 0 ends the list
  } slow_ports[MOST_FAULTS];
  struct {
    int leaf;
    double share; // likewise
  } thin_uplinks[MOST_FAULTS];
} network_model;

// It has the rounds that are fixed in advance, and the sweep of sizes. Launches with a higher seed count as later.
void write_launch(const network_model *model, const char *folder);

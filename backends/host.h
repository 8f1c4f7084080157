// What Linux says of a host's network ports, its memory's errors and its firmware. `root` is "" but in tests.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { NM_MAX_PORTS = 64 };

#define NM_LINK_DOWNS_COUNTER "link_downed"

// A count of -1 is unavailable.
typedef struct nm_port {
  char name[80];  // "mlx5_0:1", or "eth0"
  char state[16]; // of an InfiniBand or RoCE port: DOWN, INIT, ARMED or ACTIVE. Empty for any other interface
  bool is_up;
  double gbit_s; // 0: unknown
  int64_t link_downs, errors;
  const char *full_counter; // the gravest of those that can count no further, or NULL
} nm_port;

typedef struct nm_host_health {
  nm_port port[NM_MAX_PORTS];
  int port_count;
  int64_t ecc_corrected, ecc_uncorrected; // since the boot; -1 without an EDAC driver
} nm_host_health;

// Empty where it is unavailable. Only root can read the serial number, unless the site allows others to.
typedef struct nm_host_identity {
  char product[128], serial[64], bios[64], microcode[32];
} nm_host_identity;

// The InfiniBand and RoCE ports come first.
void nm_host_read_health(const char *root, nm_host_health *health);
void nm_host_read_identity(const char *root, nm_host_identity *identity);

// The files are those of the kernel's Documentation/ABI: sysfs-class-infiniband, sysfs-class-net, sysfs-devices-edac.
#include "backends/host.h"

#include "backends/backend.h"
#include "backends/system_files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// A sum of the counters that exist.
static int64_t add_count(int64_t sum, int64_t count) {
  return count < 0 ? sum : sum < 0 ? count : sum + count;
}

// They are narrow, and stop at their highest value instead of wrapping round.
static void read_counters(const char *folder, nm_port *port) {
  static const struct {
    const char *name;
    int bits;
  } counters[] = {{NM_LINK_DOWNS_COUNTER, 8},         {"symbol_error", 16},
                  {"link_error_recovery", 8},         {"port_rcv_errors", 16},
                  {"local_link_integrity_errors", 4}, {"excessive_buffer_overrun_errors", 4}};
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/counters", folder);
  port->link_downs = -1;
  port->errors = -1;
  for (int c = 0; c < NM_LENGTH(counters); c++) {
    const int64_t count = nm_file_number(path, counters[c].name, "", -1);
    int64_t *sum = c == 0 ? &port->link_downs : &port->errors;
    *sum = add_count(*sum, count);
    if (!port->full_counter && count == (1 << counters[c].bits) - 1)
      port->full_counter = counters[c].name;
  }
}

static void note_presence(const char *folder, void *is_present) {
  (void)folder;
  *(bool *)is_present = true;
}

// A virtual function shows the link of its physical one again. A guest sees only the former.
static bool repeats_physical_port(const char *folder) {
  bool is_present = false;
  nm_each_folder(folder, "../../device/physfn/infiniband/*", note_presence, &is_present);
  return is_present;
}

// The folder is .../DEVICE/ports/NUMBER. Its `state` reads "4: ACTIVE", and its `rate` "400 Gb/sec (4X NDR)".
static void add_rdma_port(const char *folder, void *context) {
  nm_host_health *health = context;
  if (health->port_count == NM_MAX_PORTS || repeats_physical_port(folder))
    return;
  nm_port *port = &health->port[health->port_count++];
  const char *number = strrchr(folder, '/');
  const char *device_end = number - strlen("/ports");
  const char *device = (const char *)memrchr(folder, '/', device_end - folder) + 1;
  snprintf(port->name, sizeof port->name, "%.*s:%s", (int)(device_end - device), device, number + 1);
  char text[64];
  nm_file_text(folder, "state", "", text, sizeof text);
  snprintf(port->state, sizeof port->state, "%s", strchr(text, ' ') ? strchr(text, ' ') + 1 : "UNKNOWN");
  port->is_up = strcmp(port->state, "ACTIVE") == 0;
  nm_file_text(folder, "rate", "", text, sizeof text);
  port->gbit_s = port->is_up ? strtod(text, NULL) : 0;
  read_counters(folder, port);
}

// The carrier of an interface that has been switched off cannot be read.
static void add_interface(const char *folder, void *context) {
  nm_host_health *health = context;
  if (health->port_count == NM_MAX_PORTS)
    return;
  nm_port *port = &health->port[health->port_count++];
  *port = (nm_port){.is_up = nm_file_number(folder, "carrier", "", 0) == 1, .link_downs = -1, .errors = -1};
  snprintf(port->name, sizeof port->name, "%s", strrchr(folder, '/') + 1);
}

static void add_memory_controller(const char *folder, void *context) {
  nm_host_health *health = context;
  health->ecc_corrected = add_count(health->ecc_corrected, nm_file_number(folder, "ce_count", "", -1));
  health->ecc_uncorrected = add_count(health->ecc_uncorrected, nm_file_number(folder, "ue_count", "", -1));
}

void nm_host_read_health(const char *root, nm_host_health *health) {
  *health = (nm_host_health){.ecc_corrected = -1, .ecc_uncorrected = -1};
  nm_each_folder(root, "sys/class/infiniband/*/ports/*", add_rdma_port, health);
  nm_each_folder(root, "sys/class/net/*", add_interface, health);
  nm_each_folder(root, "sys/devices/system/edac/mc/mc[0-9]*", add_memory_controller, health);
}

void nm_host_read_identity(const char *root, nm_host_identity *identity) {
  nm_file_text(root, "sys/class/dmi/id/product_name", "", identity->product, sizeof identity->product);
  nm_file_text(root, "sys/class/dmi/id/product_serial", "", identity->serial, sizeof identity->serial);
  nm_file_text(root, "sys/class/dmi/id/bios_version", "", identity->bios, sizeof identity->bios);
  nm_file_text(root, "proc/cpuinfo", "microcode\t: ", identity->microcode, sizeof identity->microcode);
}

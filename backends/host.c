// The files are those of the kernel's Documentation/ABI: sysfs-class-infiniband, sysfs-class-net, sysfs-devices-edac.
#include "backends/host.h"

#include "backends/backend.h"
#include "backends/system_files.h"

#include <stdlib.h>
#include <string.h>

// A sum of the counters that exist.
static int64_t add_count(int64_t sum, const char *folder, const char *name) {
  const int64_t count = nm_file_number(folder, name, "", -1);
  return count < 0 ? sum : sum < 0 ? count : sum + count;
}

// The folder is .../DEVICE/ports/NUMBER. Its `state` reads "4: ACTIVE", and its `rate` "400 Gb/sec (4X NDR)".
static void add_rdma_port(const char *folder, void *context) {
  static const char *const errors[] = {"counters/symbol_error", "counters/link_error_recovery",
                                       "counters/port_rcv_errors", "counters/local_link_integrity_errors",
                                       "counters/excessive_buffer_overrun_errors"};
  nm_host_health *health = context;
  if (health->port_count == NM_MAX_PORTS)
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
  port->link_downs = add_count(-1, folder, "counters/link_downed");
  port->errors = -1;
  for (int e = 0; e < NM_LENGTH(errors); e++)
    port->errors = add_count(port->errors, folder, errors[e]);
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
  health->ecc_corrected = add_count(health->ecc_corrected, folder, "ce_count");
  health->ecc_uncorrected = add_count(health->ecc_uncorrected, folder, "ue_count");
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

#include "backends/openmp/quotas.h"

#include "backends/system_files.h"

#include <ctype.h>
#include <limits.h>
#include <nestmark/indices.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

typedef int64_t group_reader(const char *folder, int64_t so_far);

// Folds `read` over the process's control groups and their ancestors, in both versions of the hierarchy.
static int64_t fold_groups(const char *root, group_reader *read, int64_t value) {
  FILE *groups = nm_file_open_in(root, "proc/self/cgroup");
  if (!groups)
    return value;
  for (char line[PATH_MAX / 2]; fgets(line, sizeof line, groups);) {
    char *rest = line;
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":");
    if (!rest)
      continue;
    rest[strcspn(rest, "\n")] = '\0';
    for (char *cut = strchr(rest, '\0'); cut; cut = strrchr(rest, '/')) {
      *cut = '\0';
      char folder[PATH_MAX];
      snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, rest);
      value = read(folder, value);
    }
  }
  fclose(groups);
  return value;
}

// Above memory.high nothing is killed, but Linux stalls the process, which would be timed.
static int64_t least_room(const char *folder, int64_t room) {
  static const struct {
    const char *limit, *used, *reclaimable;
  } kinds[] = {{"memory.max", "memory.current", "inactive_file "},
               {"memory.high", "memory.current", "inactive_file "},
               {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file "}};
  for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
    const int64_t limit = nm_file_number(folder, kinds[k].limit, "", -1);
    if (limit < 0)
      continue;
    const int64_t used =
        nm_file_number(folder, kinds[k].used, "", 0) - nm_file_number(folder, "memory.stat", kinds[k].reclaimable, 0);
    room = nm_min(room, nm_max(0, limit - nm_max(0, used)));
  }
  return room;
}

static int64_t add_throttled_periods(const char *folder, int64_t periods) {
  return periods + nm_file_number(folder, "cpu.stat", "nr_throttled ", 0);
}

int64_t nm_memory_installed(const char *root) {
  return 1024 * nm_file_number(root, "proc/meminfo", "MemTotal:", 0);
}

int64_t nm_memory_available(const char *root) {
  int64_t room = 1024 * nm_file_number(root, "proc/meminfo", "MemAvailable:", INT64_MAX / 1024);
  struct rlimit address_space;
  if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur < (rlim_t)room)
    room = (int64_t)address_space.rlim_cur;
  return fold_groups(root, least_room, room);
}

int64_t nm_node_memory_available(const char *root, int node) {
  char name[64], unused[64], reclaimable[64];
  snprintf(name, sizeof name, "sys/devices/system/node/node%d/meminfo", node);
  snprintf(unused, sizeof unused, "Node %d MemFree:", node);
  snprintf(reclaimable, sizeof reclaimable, "Node %d Inactive(file):", node);
  const int64_t kibibytes = nm_file_number(root, name, unused, -1);
  return kibibytes < 0 ? -1 : 1024 * (kibibytes + nm_file_number(root, name, reclaimable, 0));
}

int64_t nm_quota_events(const char *root) {
  return fold_groups(root, add_throttled_periods, 0);
}

int64_t nm_heat_events(const char *root, int cpu) {
  char name[96];
  snprintf(name, sizeof name, "sys/devices/system/cpu/cpu%d/thermal_throttle/package_throttle_count", cpu);
  return nm_file_number(root, name, "", 0);
}

// From 2.14 on, hwloc gives these numbers only if it also searches the PCI bus.
void nm_describe_nameless_cpu(const char *root, char *name, size_t bytes) {
  const unsigned id = (unsigned)nm_file_number(root, "sys/devices/system/cpu/cpu0/regs/identification/midr_el1", "", 0);
  if (id)
    snprintf(name, bytes, "Arm 0x%02x 0x%03x", id >> 24, id >> 4 & 0xFFF);
  else
    snprintf(name, bytes, "unknown CPU");
}

// The class leaves out NVSwitches, which are bridges.
static void count_gpu(const char *folder, void *count) {
  enum { NVIDIA = 0x10DE, DISPLAY_CONTROLLER = 3 };
  *(int *)count += (nm_file_number(folder, "vendor", "", 0) == NVIDIA &&
                    nm_file_number(folder, "class", "", 0) >> 16 == DISPLAY_CONTROLLER);
}

int nm_pci_gpu_count(const char *root) {
  int count = 0;
  nm_each_folder(root, "sys/bus/pci/devices/*", count_gpu, &count);
  return count;
}

static void find_pci_folder(const char *root, const char *address, char folder[PATH_MAX]) {
  snprintf(folder, PATH_MAX, "%s/sys/bus/pci/devices/%s", root, address);
  for (char *c = strrchr(folder, '/'); *c; c++)
    *c = (char)tolower((unsigned char)*c); // CUDA writes capitals
}

int nm_pci_numa_node(const char *root, const char *address) {
  char folder[PATH_MAX];
  find_pci_folder(root, address, folder);
  return (int)nm_file_number(folder, "numa_node", "", -1);
}

// Linux writes 255 for an unknown width, and a hypervisor may show any.
int nm_pci_link_width(const char *root, const char *address) {
  enum { WIDEST = 16 };
  char folder[PATH_MAX];
  find_pci_folder(root, address, folder);
  const int64_t width = nm_file_number(folder, "max_link_width", "", 0);
  return width <= WIDEST ? (int)width : 0;
}

// The type is DMA or DMA-FQ then, and identity under iommu=pt.
bool nm_pci_is_translated(const char *root, const char *address) {
  char folder[PATH_MAX], type[sizeof "DMA"];
  find_pci_folder(root, address, folder);
  FILE *file = nm_file_open_in(folder, "iommu_group/type");
  if (!file)
    return false;
  const bool is_translated = fgets(type, sizeof type, file) && strcmp(type, "DMA") == 0;
  fclose(file);
  return is_translated;
}

int64_t nm_huge_page_bytes(const char *root) {
  return nm_file_number(root, "sys/kernel/mm/transparent_hugepage/hpage_pmd_size", "", 0);
}

static void lower_address(const char *folder, void *context) {
  int64_t *lowest = context;
  enum { ETHERNET = 1, PERMANENT = 0 };
  if (nm_file_number(folder, "type", "", 0) != ETHERNET ||
      nm_file_number(folder, "addr_assign_type", "", -1) != PERMANENT)
    return;
  FILE *file = nm_file_open_in(folder, "address");
  int64_t address = 0;
  for (char byte[4]; file && fgets(byte, sizeof byte, file);)
    address = address % ((int64_t)1 << 40) * 256 + strtol(byte, NULL, 16);
  if (file)
    fclose(file);
  if (address && (!*lowest || address < *lowest))
    *lowest = address;
}

int64_t nm_machine_address(const char *root) {
  int64_t lowest = 0;
  nm_each_folder(root, "sys/class/net/*", lower_address, &lowest);
  return lowest;
}

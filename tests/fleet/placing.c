// Where the work of an acceptance goes, on a big machine that hwloc describes.
#include "backends/openmp/quotas.h"
#include "driver/fleet/screening.h"
#include "tests/reports/fixtures.h"

#include <stdlib.h>

static void a_big_node_is_shared_out(void **state) {
  (void)state;
  static nm_hardware hardware;
  static nm_registry registry;
  nm_error error;
  nm_registry_load(0, &registry);
  nm_registry_add_stress(0, &registry);
  setenv("HWLOC_SYNTHETIC", "pack:2 group:2 [numa(memory=64GB)] [numa(memory=16GB)] l3:2(size=32MiB) core:8 pu:2", 1);
  const nm_request request = {.backends[NM_OPENMP] = true, .profile = NM_STANDARD, .timeout = 60, .windows = 3};
  assert_int_equal(nm_hardware_probe(&request, &hardware, &error), 0);
  assert_int_equal(hardware.part_count, 4);
  for (hardware.gpu_count = 0; hardware.gpu_count < 8; hardware.gpu_count++)
    hardware.gpu[hardware.gpu_count] =
        (nm_device_info){NM_CUDA, .units = 100, .memory_bytes = 80L << 30, .available_bytes = 79L << 30,
                         .gpu.numa_node = hardware.part[3 - hardware.gpu_count / 2].index};
  nm_plan plan;
  nm_screening_plan(&request, &hardware, &registry, 0.5, &plan);
  int loaded = 0;
  NM_EACH (const nm_shift, shift, plan.shifts, plan.shift_count) {
    const nm_row *row = &plan.rows[shift->first_row];
    const nm_cpu_part part = shift->host.cpu.part;
    const double bytes = 8 * (double)row->of->extent[0];
    const int64_t g = row->device - hardware.gpu;
    loaded += row->window && shift->stage == plan.shifts[plan.shift_count - 1].stage;
    if (row->device->backend == NM_CUDA) {
      assert_int_equal(part.first_core, (3 - g / 2) * 16 + g % 2 * 8);
      assert_int_equal(part.cores, row->window ? 1 : 8);
      assert_true(!row->window || bytes >= 0.9 * (double)row->device->available_bytes);
    } else if (!row->window) {
      assert_int_equal(row->device->units, 16);
      assert_int_equal(row->of->extent[0] * sizeof(float), 4 * 2 * 32 << 20); // four times the node's own caches
    }
  }
  assert_int_equal(loaded, NM_HAVE_CUDA ? 12 : 4);
  nm_plan_free(&plan);
}

static void write_device(const char *address, const char *vendor, const char *class) {
  write_file(nm_pool_format(&scratch, "sys/bus/pci/devices/%s/vendor", address), vendor);
  write_file(nm_pool_format(&scratch, "sys/bus/pci/devices/%s/class", address), class);
}

static void write_card(const char *name, const char *address, const char *assigned) {
  write_file(nm_pool_format(&scratch, "sys/class/net/%s/type", name), "1\n");
  write_file(nm_pool_format(&scratch, "sys/class/net/%s/address", name), address);
  write_file(nm_pool_format(&scratch, "sys/class/net/%s/addr_assign_type", name), assigned);
}

static void linux_describes_the_node(void **state) {
  (void)state;
  write_device("0000:1b:00.0", "0x10de\n", "0x030200\n");
  write_device("0000:05:00.0", "0x10de\n", "0x068000\n"); // an NVSwitch
  write_device("0000:03:00.0", "0x1a03\n", "0x030000\n"); // the console
  write_file("sys/bus/pci/devices/0000:1b:00.0/numa_node", "1\n");
  assert_int_equal(nm_pci_gpu_count("."), 1);
  assert_int_equal(nm_pci_numa_node(".", "0000:1B:00.0"), 1);
  write_card("eth0", "b8:00:00:00:09:ff\n", "0\n");
  write_card("bridge", "02:00:00:00:00:01\n", "1\n");
  assert_int_equal(nm_machine_address("."), 0xB800000009FF);
  write_file("sys/devices/system/node/node1/meminfo", "Node 1 MemFree:  30 kB\nNode 1 Inactive(file):  2 kB\n");
  assert_int_equal(nm_node_memory_available(".", 1), 32 << 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {in_folder(a_big_node_is_shared_out), in_folder(linux_describes_the_node)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

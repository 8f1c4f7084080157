// Where the work of an acceptance goes, on a big machine that hwloc describes.
#include "backends/openmp/quotas.h"
#include "driver/fleet/screening.h"
#include "tests/reports/fixtures.h"

#include <hwloc.h>
#include <stdlib.h>

static nm_hardware hardware;
static nm_registry registry;
static nm_request request;

static void probe(const char *variable, const char *topology) {
  nm_error error;
  nm_registry_load(0, &registry);
  nm_registry_add_stress(0, &registry);
  setenv(variable, topology, 1);
  request = (nm_request){.backends[NM_OPENMP] = true, .profile = NM_STANDARD, .timeout = 60, .windows = 3};
  const int status = nm_hardware_probe(&request, &hardware, &error);
  unsetenv(variable);
  if (status != 0)
    fail_msg("%s", error.text);
}

static void a_big_node_is_shared_out(void **state) {
  (void)state;
  probe("HWLOC_SYNTHETIC", "pack:2 group:2 [numa(memory=64GB)] [numa(memory=16GB)] l3:2(size=32MiB) core:8 pu:2");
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
    if (row->window)
      assert_int_equal(shift->feeders, row->device->backend == NM_CUDA ? 1 : 2);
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

static void shared_memory_is_asked_for_once(void **state) {
  (void)state;
  const int64_t bytes = 100L << 30;
  probe("HWLOC_SYNTHETIC", "pack:1 [numa(memory=128GB)] core:20 pu:1");
  hardware.part[0].available_bytes = bytes;
  hardware.gpu[hardware.gpu_count++] = (nm_device_info){NM_CUDA, .units = 48, .memory_bytes = 120L << 30,
                                                        .available_bytes = bytes, .gpu.shares_host_memory = true};
  nm_plan plan;
  nm_screening_plan(&request, &hardware, &registry, 0.75, &plan);
  int64_t asked = 0;
  NM_EACH (const nm_case, of, plan.cases, plan.case_count)
    asked += of->benchmark == nm_registry_find(&registry, "stress.memory") ? 8 * of->extent[0] : 0;
  assert_int_equal(asked, bytes / 4 * 3 / (NM_HAVE_CUDA ? 1 : 2));
  nm_plan_free(&plan);
}

static void the_cpu_waits_for_the_other_tasks(void **state) {
  (void)state;
  probe("HWLOC_SYNTHETIC", "pack:1 [numa] core:4 pu:1");
  for (request.task.count = 1; request.task.count <= 2; request.task.count++) {
    nm_plan plan;
    nm_screening_plan(&request, &hardware, &registry, 0.05, &plan);
    assert_int_equal(plan.rows[plan.row_count - 1].window > 0, request.task.count == 1);
    nm_plan_free(&plan);
  }
}

// As a cpuset does whose cores are on the first socket, and whose memory is on the second.
static void a_cpuset_may_bar_the_cores_own_memory(void **state) {
  (void)state;
  hwloc_topology_t machine;
  assert_int_equal(hwloc_topology_init(&machine), 0);
  assert_int_equal(hwloc_topology_set_synthetic(machine, "pack:2 [numa(memory=64GB)] core:2 pu:1"), 0);
  assert_int_equal(hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED), 0);
  assert_int_equal(hwloc_topology_load(machine), 0);
  hwloc_obj_t first = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PACKAGE, 0);
  assert_int_equal(hwloc_topology_allow(machine, first->cpuset, first->next_cousin->nodeset, HWLOC_ALLOW_FLAG_CUSTOM),
                   0);
  assert_int_equal(hwloc_topology_export_xml(machine, "machine.xml", 0), 0);
  hwloc_topology_destroy(machine);
  probe("HWLOC_XMLFILE", "machine.xml");
  assert_int_equal(hardware.cpu.cpu.cores_allowed, 2);
  assert_int_equal(hardware.cpu.cpu.numa_nodes, 1);
  assert_int_equal(hardware.cpu.cpu.barred_nodes, 1);
  assert_int_equal(hardware.part_count, 1);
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
  assert_int_equal(nm_pci_link_width(".", "0000:1B:00.0"), 0);
  write_file("sys/bus/pci/devices/0000:1b:00.0/max_link_width", "16\n");
  write_file("sys/bus/pci/devices/0000:05:00.0/max_link_width", "255\n");
  assert_int_equal(nm_pci_link_width(".", "0000:1B:00.0"), 16);
  assert_int_equal(nm_pci_link_width(".", "0000:05:00.0"), 0);
  assert_false(nm_pci_is_translated(".", "0000:1B:00.0"));
  write_file("sys/bus/pci/devices/0000:1b:00.0/iommu_group/type", "DMA-FQ\n");
  write_file("sys/bus/pci/devices/0000:05:00.0/iommu_group/type", "identity\n");
  assert_true(nm_pci_is_translated(".", "0000:1B:00.0"));
  assert_false(nm_pci_is_translated(".", "0000:05:00.0"));
  write_file("sys/kernel/mm/transparent_hugepage/hpage_pmd_size", "536870912\n");
  assert_int_equal(nm_huge_page_bytes("."), 512 << 20);
  write_card("eth0", "b8:00:00:00:09:ff\n", "0\n");
  write_card("bridge", "02:00:00:00:00:01\n", "1\n");
  assert_int_equal(nm_machine_address("."), 0xB800000009FF);
  write_file("sys/devices/system/node/node1/meminfo", "Node 1 MemFree:  30 kB\nNode 1 Inactive(file):  2 kB\n");
  assert_int_equal(nm_node_memory_available(".", 1), 32 << 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {in_folder(a_big_node_is_shared_out), in_folder(shared_memory_is_asked_for_once),
                                     in_folder(the_cpu_waits_for_the_other_tasks),
                                     in_folder(a_cpuset_may_bar_the_cores_own_memory),
                                     in_folder(linux_describes_the_node)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

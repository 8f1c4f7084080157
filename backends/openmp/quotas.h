// What Linux says of the machine, and what the process's control groups allow it. `root` is "" but in tests.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int64_t nm_memory_installed(const char *root);

// What could be allocated now: the least of the system's free memory and the room under each limit on this process.
int64_t nm_memory_available(const char *root);

// What one NUMA node has free or can easily reclaim, or -1 if Linux does not say.
int64_t nm_node_memory_available(const char *root, int node);

// How often the process has been held back by a CPU quota.
int64_t nm_quota_events(const char *root);

// How often a CPU's package has been held back by heat. Linux counts this only for Intel's.
int64_t nm_heat_events(const char *root, int cpu);

// Linux gives an Arm CPU no name, only the numbers of its designer and its design: "Arm 0x41 0xd4f".
void nm_describe_nameless_cpu(const char *root, char *name, size_t bytes);

// The NVIDIA GPUs on the PCI bus, whether or not a driver works.
int nm_pci_gpu_count(const char *root);

// The NUMA node nearest to a PCI address, or -1.
int nm_pci_numa_node(const char *root, const char *address);

// The lanes that a PCIe card has, whatever its slot has; 0 if Linux does not say.
int nm_pci_link_width(const char *root, const char *address);

// Whether an IOMMU translates the addresses of the device's transfers.
bool nm_pci_is_translated(const char *root, const char *address);

// Of a transparent huge page; 0 where there are none.
int64_t nm_huge_page_bytes(const char *root);

// The lowest factory-set Ethernet address, which tells two machines of one name apart; 0 if there is none.
int64_t nm_machine_address(const char *root);

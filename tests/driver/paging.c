// Huge pages, on a machine where each is 512 MiB.
#include "tests/testing.h"

#include "backends/backend.h"

#include <sys/mman.h>

static int advice_given;

int64_t __wrap_nm_huge_page_bytes(const char *root);
int __wrap_madvise(void *start, size_t bytes, int advice);

int64_t __wrap_nm_huge_page_bytes(const char *root) {
  (void)root;
  return 512 << 20;
}

int __wrap_madvise(void *start, size_t bytes, int advice) {
  (void)start, (void)bytes;
  advice_given = advice;
  return 0;
}

static int advice_for(int numa_nodes, nm_cpu_part part) {
  enum { BYTES = 1 << 28 };
  const nm_backend *backend = nm_backend_get(NM_OPENMP);
  const nm_device device = {.info.cpu = {.numa_nodes = numa_nodes, .part = part}};
  void *memory = backend->allocate(&device, BYTES, NM_ON_DEVICE, &(nm_error){""});
  assert_non_null(memory);
  backend->release(memory, BYTES, NM_ON_DEVICE);
  return advice_given;
}

static void no_page_holds_the_shares_of_several_nodes(void **state) {
  (void)state;
  assert_int_equal(advice_for(2, (nm_cpu_part){0}), MADV_NOHUGEPAGE);
  assert_int_equal(advice_for(2, (nm_cpu_part){.cores = 72}), MADV_HUGEPAGE);
  assert_int_equal(advice_for(1, (nm_cpu_part){0}), MADV_HUGEPAGE);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(no_page_holds_the_shares_of_several_nodes)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// How a shared library becomes a peer. The driver's tests validate the peers' results with all other rows.
#include "suite/polyhedral/peers/library.h"
#include "tests/suite/fixture.h"

#include <nestmark/descriptor.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void an_absent_library_or_function_is_named(void **state) {
  (void)state;
  double (*root)(double) = NULL;
  const nm_symbol present[] = {{"sqrt", &root}, {NULL, NULL}}, absent[] = {{"no_such_function", &root}, {NULL, NULL}};
  const char *const nowhere[] = {"libnone.so.1", "/private/libnone.so.1", NULL};
  const char *const second[] = {"libnone.so.1", "libm.so.6", NULL};
  assert_int_equal(nm_library_open(nowhere, present, &failure), -1);
  assert_non_null(strstr(failure.text, "libnone.so.1"));
  assert_null(strstr(failure.text, "private"));
  assert_int_equal(nm_library_open(second, absent, &failure), -1);
  assert_string_equal(failure.text, "libm.so.6 has no no_such_function");
  assert_succeeds(nm_library_open(second, present, &failure));
  assert_true(root && root(9) == 3);
}

typedef struct guest {
  pid_t team_member;
  int wakes, calls;
} guest;

static bool sleeps(pid_t thread) {
  char path[64], line[512] = "";
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
  FILE *file = fopen(path, "r");
  assert_true(file && fgets(line, sizeof line, file) && fclose(file) == 0);
  return strstr(line, ") S ");
}

static void count_wake(void *context) {
  ((guest *)context)->wakes++;
}

static int await_sleep(void *context, int index, nm_error *error) {
  guest *work = context;
  (void)index;
  for (const double start = nm_now(); !sleeps(work->team_member); usleep(100))
    if (nm_now() - start > 10)
      return nm_fail(error, "the team stays awake");
  work->calls++;
  return omp_in_parallel() && work->wakes == 1 ? 0 : nm_fail(error, "the team is not held, or no one was woken");
}

static void the_team_sleeps_while_other_threads_work(void **state) {
  (void)state;
  guest work = {0};
  use_threads(2);
#pragma omp parallel
  if (omp_get_thread_num() == 1)
    work.team_member = gettid();
  double seconds;
  nm_batch batch = {await_sleep, &work, NM_STREAM, 3, .wake = count_wake};
  assert_succeeds(backend->run(&device, &batch, &seconds, &failure));
  assert_int_equal(work.calls, 3);
}

static void openblas_gets_the_cores_of_the_team(void **state) {
  (void)state;
  use_threads(2);
  const nm_variant *peer = find_variant("poly.gemm", "openblas");
  int (*get_cpus)(int thread, size_t bytes, cpu_set_t *cpus) = NULL;
  const nm_symbol symbols[] = {{"openblas_getaffinity", &get_cpus}, {NULL, NULL}};
  if (peer->unavailable(&device.info) || nm_library_open((const char *[]){"libopenblas.so.0", NULL}, symbols, &failure))
    skip();
  nm_call call = {.device = &device};
  assert_succeeds(peer->prepare(&call, &failure));
  assert_int_equal(call.library.threads, 2);
  assert_true(*call.library.kernel && strstr(call.library.name, "OpenBLAS"));
  cpu_set_t team[2], own[2];
#pragma omp parallel
  sched_getaffinity(0, sizeof *team, &team[omp_get_thread_num()]);
  assert_true(get_cpus && get_cpus(0, sizeof *own, &own[0]) == 0 && get_cpus(1, sizeof *own, &own[1]) == 0);
  assert_true(CPU_EQUAL(&own[0], &team[1]) && CPU_EQUAL(&own[1], &team[0]));
}

// Runs the peer on arrays of ones, and gives the first element of one of them.
static double first_after_peer(const char *name, nm_problem problem, int array) {
  const nm_variant *peer = find_variant(name, device.info.backend == NM_CUDA ? "cublas" : "openblas");
  if (peer->unavailable(&device.info))
    skip();
  nm_call call = {find_benchmark(0, name), peer, &problem, .device = &device};
  double ones[] = {1, 1, 1, 1};
  for (int a = 0; a < 4; a++)
    call.array[a] = on_device(ones, sizeof ones);
  call.scratch = on_device(NULL, call.scratch_bytes = peer->scratch_bytes(&call));
  assert_succeeds(peer->prepare(&call, &failure));
  assert_succeeds(peer->run(&call, &failure));
  from_device(ones, call.array[array], sizeof *ones);
  if (peer->release)
    peer->release(&call);
  return *ones;
}

static double beta_of(const char *name) {
  return ((const nm_tile_descriptor *)find_benchmark(0, name)->context)->scalars[1];
}

static void a_sum_of_no_products_is_zero(void **state) {
  (void)state;
  enum { C = 0, Y = 2, TMP = 3 };
  assert_true(first_after_peer("poly.gemm", (nm_problem){.extent = {2, 2, 0}}, C) == beta_of("poly.gemm"));
  assert_true(first_after_peer("poly.syrk", (nm_problem){.extent = {2, 0}}, C) == beta_of("poly.syrk"));
  assert_true(first_after_peer("poly.atax", (nm_problem){.extent = {0, 2}}, Y) == 0);
  assert_true(first_after_peer("poly.atax", (nm_problem){.extent = {2, 0}}, TMP) == 0);
}

int test_blas(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_sum_of_no_products_is_zero)};
  return cmocka_run_group_tests_name("blas", tests, NULL, free_device_memory);
}

int test_peers(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_absent_library_or_function_is_named),
      cmocka_unit_test(the_team_sleeps_while_other_threads_work),
      cmocka_unit_test(openblas_gets_the_cores_of_the_team),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

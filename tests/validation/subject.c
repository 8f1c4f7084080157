#include "tests/validation/subject.h"

#include "driver/planning/sizes.h"
#include "tests/testing.h"

#include <stdio.h>
#include <string.h>

static size_t no_scratch(const nm_tile_env *env, const int64_t *sizes) {
  (void)env;
  (void)sizes;
  return 0;
}

static const nm_tile_descriptor *described;

static const char *run_source(const nm_tile_env *env, const int64_t *sizes, void *const *arrays) {
  (void)env;
  described->reference(sizes, arrays);
  return NULL;
}

void subject_describe(subject *s, const nm_tile_descriptor *nest, const char *size) {
  static const nm_tile_variant variants[] = {{"plain", false, no_scratch, run_source}, {0}};
  described = nest;
  *s = (subject){.poly = {.name = "poly.subject", .descriptor = nest, .code = {variants}}};
  s->of.benchmark = nm_poly_adapt(&s->poly);
  nm_size parsed;
  assert_int_equal(nm_size_parse(size ? size : s->of.benchmark->sizes.quick, &parsed, &s->error), 0);
  assert_int_equal(nm_size_apply(&parsed, s->of.benchmark, s->of.extent), nest->size_count);
}

nm_fitness subject_open(subject *s, const nm_tile_descriptor *nest, const char *size, uint64_t seed) {
  static nm_device_info devices[NM_MAX_DEVICES];
  const nm_backend *backend = nm_backend_get(NM_OPENMP);
  subject_describe(s, nest, size);
  if (!devices[0].units)
    assert_int_equal(backend->list(2, devices, &s->error), 1);
  if (backend->open(devices, &s->host, &s->error) != 0 ||
      nm_workload_create(&s->workload, &s->of, 0, seed, &s->host, &s->error) != 0 ||
      nm_placement_create(&s->placement, &s->workload, &s->host, &s->error) != 0)
    fail_msg("%s", s->error.text);
  return nm_workload_check(&s->workload, &s->error);
}

void subject_close(subject *s) {
  nm_placement_free(&s->placement);
  nm_workload_free(&s->workload);
  nm_backend_get(NM_OPENMP)->close(&s->host);
}

bool subject_accepts(subject *s, nest_function *variant, nm_fault fault) {
  nm_injection injection;
  nm_call call = {.variant = &(nm_variant){0}};
  assert_null(nm_injection_plan(&s->workload, fault, &injection));
  assert_int_equal(nm_placement_reset(&s->placement, false, &s->error), 0);
  assert_int_equal(nm_placement_bind(&s->placement, &call, &s->error), 0);
  if (fault != NM_FAULT_SKIP)
    variant(s->of.extent, call.array);
  assert_int_equal(nm_injection_after(&injection, &s->placement, false, &s->error), 0);
  return nm_placement_check(&s->placement, false, &s->error) == 0;
}

nm_exit_code subject_supervise(subject *s, nm_backend_id backend, nm_record_set *set) {
  static nm_hardware hardware;
  static nm_registry registry;
  memset(s->poly.benchmark.ceilings, 0, sizeof s->poly.benchmark.ceilings);
  registry = (nm_registry){{s->of.benchmark}, 1};
  nm_request request = {.threads = 1, .timeout = 60, .fault = NM_NO_FAULT};
  request.backends[backend] = true;
  const int probed = nm_hardware_probe(&request, &hardware, &s->error);
  if (backend == NM_CUDA && (probed != 0 || !hardware.gpu_count))
    skip();
  assert_int_equal(probed, 0);
  nm_plan plan;
  nm_writer writer;
  nm_exit_code code;
  assert_int_equal(nm_plan_make(&request, &hardware, &registry, &plan, &s->error), 0);
  assert_int_equal(nm_writer_open(&writer, ".", &plan, &(nm_provenance){.isa = "generic"}, &s->error), 0);
  assert_int_equal(nm_supervise(&plan, &writer, &code, &s->error), 0);
  assert_int_equal(nm_records_read((const char *[]){writer.path}, 1, set, &s->error), 0);
  remove(writer.path);
  nm_writer_close(&writer);
  nm_plan_free(&plan);
  return code;
}

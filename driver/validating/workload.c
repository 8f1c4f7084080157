#include "driver/validating/workload.h"

#include "driver/validating/compare.h"
#include "driver/validating/stack.h"
#include "suite/inputs.h"

#include <nestmark/openmp/team.h>
#include <stdlib.h>

enum { PARALLEL_ELEMENTS = 1 << 14 };

static void generate(const nm_array *array, uint64_t key, void *data) {
  const int64_t length = nm_array_length(array);
#pragma omp parallel if (length >= PARALLEL_ELEMENTS)
  {
    const nm_span mine = nm_team_share(nm_team_of_region(), length);
    if (mine.begin < mine.end)
      array->fill(array, key, mine.begin, mine.end, data);
  }
}

static void generate_inputs(const nm_workload *workload) {
  const uint64_t key = nm_random_bits(workload->seed, workload->problem.input_set);
  for (int a = 0; a < workload->problem.array_count; a++)
    if (workload->input[a].data)
      generate(&workload->problem.array[a], nm_random_bits(key, a), workload->input[a].data);
}

int nm_workload_regenerate(const nm_workload *workload, nm_error *error) {
  for (int a = 0; a < workload->problem.array_count; a++)
    if (workload->input[a].data && nm_buffer_fill(&workload->input[a], NM_POISON, error) != 0)
      return -1;
  generate_inputs(workload);
  return 0;
}

// The reference's call, with its outputs as they are before it runs.
static int prepare_reference(nm_workload *workload, nm_call *call, nm_error *error) {
  call->benchmark = workload->benchmark;
  call->problem = &workload->problem;
  call->device = workload->host;
  for (int a = 0; a < workload->problem.array_count; a++) {
    const nm_buffer *input = &workload->input[a], *expected = &workload->expected[a];
    call->array[a] = expected->data ? expected->data : input->data;
    if (input->data && expected->data && nm_buffer_write(expected, 0, input->data, input->bytes, error) != 0)
      return -1;
  }
  return 0;
}

static int derive_bounds(nm_workload *workload, const nm_call *reference, nm_error *error) {
  void *inputs[NM_MAX_ARRAYS];
  for (int a = 0; a < NM_MAX_ARRAYS; a++)
    inputs[a] = workload->input[a].data;
  const int verdict = workload->benchmark->bound(reference, inputs, &workload->problem, error);
  if (verdict > 0)
    workload->doubt = *error;
  return verdict < 0 ? -1 : 0;
}

static int run_reference(void *context, nm_error *error) {
  nm_workload *workload = context;
  nm_call call = {0};
  if (prepare_reference(workload, &call, error) != 0)
    return -1;
  const double start = nm_now();
  workload->benchmark->reference(&call);
  workload->reference_seconds = nm_now() - start;
  return workload->benchmark->bound ? derive_bounds(workload, &call, error) : 0;
}

int nm_workload_pose(nm_workload *workload, const nm_case *of, int input_set, uint64_t seed, const nm_device *host,
                     nm_error *error) {
  *workload = (nm_workload){.benchmark = of->benchmark, .host = host, .seed = seed};
  if (nm_case_describe(of, input_set, &workload->problem, error) != 0)
    return -1;
  for (int a = 0; a < workload->problem.array_count; a++) {
    const nm_array *array = &workload->problem.array[a];
    const size_t bytes = (size_t)nm_array_bytes(array);
    if (array->access != NM_IN && nm_buffer_create(&workload->expected[a], host, bytes, NM_ON_DEVICE, a, error) != 0)
      return -1;
    if (array->access != NM_OUT && nm_buffer_create(&workload->input[a], host, bytes, NM_ON_DEVICE, a, error) != 0)
      return -1;
  }
  generate_inputs(workload);
  return 0;
}

int nm_workload_solve(nm_workload *workload, nm_error *error) {
  return nm_call_with_stack(workload->problem.local_bytes, run_reference, workload, error);
}

int nm_workload_create(nm_workload *workload, const nm_case *of, int input_set, uint64_t seed, const nm_device *host,
                       nm_error *error) {
  return nm_workload_pose(workload, of, input_set, seed, host, error) != 0 ? -1 : nm_workload_solve(workload, error);
}

void nm_workload_free(nm_workload *workload) {
  for (int a = 0; a < NM_MAX_ARRAYS; a++) {
    nm_buffer_free(&workload->input[a]);
    nm_buffer_free(&workload->expected[a]);
    free(workload->problem.array[a].bounds);
    workload->problem.array[a].bounds = NULL;
  }
}

nm_fitness nm_workload_check(const nm_workload *workload, nm_error *error) {
  for (int a = 0; a < workload->problem.array_count; a++)
    if (workload->expected[a].data &&
        nm_buffer_check_guards(&workload->expected[a], workload->problem.array[a].name, error) != 0)
      return NM_WORKLOAD_FAULTY;
  if (*workload->doubt.text) {
    *error = workload->doubt;
    return NM_WORKLOAD_INCONCLUSIVE;
  }
  bool in_place = false, changes = false;
  for (int a = 0; a < workload->problem.array_count; a++) {
    const nm_array *array = &workload->problem.array[a];
    const nm_buffer *expected = &workload->expected[a];
    if (!expected->data)
      continue;
    if (nm_compare(array, expected->data, false, expected->data, error) != 0)
      return NM_WORKLOAD_FAULTY;
    in_place |= array->access == NM_IN_OUT;
    changes = changes || array->access == NM_OUT ||
              nm_compare(array, workload->input[a].data, false, expected->data, error) != 0;
  }
  if (!in_place || changes)
    return NM_WORKLOAD_FIT;
  nm_fail(error, "the reference leaves its inputs as they are, so a variant that did nothing would pass; a loop nest "
                 "can ask for others in its `nestmark:` comment");
  return NM_WORKLOAD_INCONCLUSIVE;
}

int nm_workload_follow(nm_workload *workload, const nm_call *call, nm_error *error) {
  nm_call reference = {.variant = call->variant, .shape = call->shape};
  if (prepare_reference(workload, &reference, error) != 0)
    return -1;
  workload->benchmark->reference(&reference);
  return 0;
}

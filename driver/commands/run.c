#include "backends/openmp/isa.h"
#include "driver/commands/command.h"
#include "driver/measuring/baton.h"
#include "driver/measuring/supervisor.h"
#include "driver/reports/summary.h"
#include "driver/support/files.h"
#include "driver/support/memory.h"
#include "driver/support/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
  BACKEND,
  DEVICE,
  THREADS,
  SIZE,
  PROFILE,
  BUDGET,
  TIMEOUT,
  SEED,
  REFERENCES,
  INJECT,
  DRY_RUN,
  ANONYMIZE,
  EXIT_ZERO,
  OUT
};

static int parse_backends(const nm_arguments *arguments, nm_request *request, nm_error *error) {
  const char *const names[] = {nm_backend_names[NM_OPENMP], nm_backend_names[NM_CUDA], "reference"};
  const nm_strings *given = &arguments->option[BACKEND];
  request->backends[NM_OPENMP] = request->backends[NM_CUDA] = given->count == 0;
  for (int i = 0; i < given->count; i++) {
    const int backend = nm_name_find("backend", given->item[i], names, NM_LENGTH(names), error);
    if (backend < 0)
      return -1;
    if (backend < NM_BACKEND_COUNT)
      request->backends[backend] = true;
  }
  const char *device = nm_argument(arguments, DEVICE, NULL);
  if (device && !request->backends[NM_CUDA])
    return nm_fail(error, "--device chooses a GPU, but --backend leaves cuda out");
  request->insists_on_gpu = request->backends[NM_CUDA] && (given->count || device);
  request->task = nm_task_of_launcher();
  request->backends[NM_OPENMP] &= request->task.rank == 0; // the tasks of a node would compete for its cores
  int64_t index = request->task.count > 1 ? NM_OWN_DEVICES : 0;
  if (device)
    index = strcasecmp(device, "all") == 0 ? NM_ALL_DEVICES : 0;
  if (device && index != NM_ALL_DEVICES && nm_integer_parse("--device", device, 0, INT32_MAX, &index, error) != 0)
    return nm_fail(error, "%s, or 'all'", error->text);
  request->device = (int)index;
  return 0;
}

static int parse_numbers(const nm_arguments *arguments, nm_request *request, nm_error *error) {
  const char *threads = nm_argument(arguments, THREADS, NULL), *budget = nm_argument(arguments, BUDGET, NULL);
  int64_t thread_count = 0, seed = 0;
  if ((threads && nm_integer_parse("--threads", threads, 1, NM_MAX_THREADS, &thread_count, error) != 0) ||
      (budget && nm_duration_parse("--budget", budget, &request->budget, error) != 0) ||
      nm_duration_parse("--timeout", nm_argument(arguments, TIMEOUT, "10m"), &request->timeout, error) != 0 ||
      nm_integer_parse("--seed", nm_argument(arguments, SEED, "1"), 0, INT64_MAX, &seed, error) != 0)
    return -1;
  request->threads = (int)thread_count;
  request->seed = seed;
  return 0;
}

static int parse_request(const nm_arguments *arguments, nm_size *sizes, nm_request *request, nm_error *error) {
  *request = (nm_request){arguments->operands.item, arguments->operands.count, sizes,
                          .size_count = arguments->option[SIZE].count};
  if (request->size_count > NM_MAX_SIZES)
    return nm_fail(error, "--size can be given at most %d times", NM_MAX_SIZES);
  for (int i = 0; i < request->size_count; i++)
    if (nm_size_parse(arguments->option[SIZE].item[i], &sizes[i], error) != 0)
      return -1;
  const int profile =
      nm_name_find("profile", nm_argument(arguments, PROFILE, "standard"), nm_profile_names, NM_PROFILE_COUNT, error);
  if (profile < 0)
    return -1;
  const char *inject = nm_argument(arguments, INJECT, NULL);
  const int fault = inject ? nm_name_find("fault", inject, nm_fault_names, NM_NO_FAULT, error) : NM_NO_FAULT;
  if (fault < 0)
    return -1;
  request->is_turn = getenv(NM_TURN_VARIABLE) != NULL;
  request->profile = profile;
  request->fault = fault;
  request->references = nm_argument(arguments, REFERENCES, NULL);
  return parse_backends(arguments, request, error) != 0 ? -1 : parse_numbers(arguments, request, error);
}

static void print_plan(const nm_plan *plan) {
  NM_EACH (const nm_row, row, plan->rows, plan->row_count) {
    char size[NM_SIZE_TEXT];
    nm_size_format(row->of->benchmark, row->of->extent, size);
    printf("%-20s %-20s %-9s %-18s", row->of->benchmark->name, size,
           row->variant ? nm_backend_names[row->device->backend] : "reference",
           row->variant ? row->variant->name : "reference");
    if (row->device->backend == NM_CUDA)
      printf(" device=%d", row->device->index);
    if (row->shape.grid)
      printf(" grid=%" PRId64, row->shape.grid);
    if (row->shape.block)
      printf(" block=%" PRId64, row->shape.block);
    putchar('\n');
  }
  fprintf(stderr, "%d rows are planned; nothing was run.\n", plan->row_count);
}

// A word of the command line, without the folder that it may give to the option.
static const char *without_folder(const char *word, const nm_strings *folders, const char *joined) {
  const char *equals = strchr(word, '=');
  for (int f = 0; f < folders->count; f++)
    if (folders->item[f] == word || (equals && folders->item[f] == equals + 1))
      return folders->item[f] == word ? "DIR" : joined;
  return word;
}

// The command line, without the places that it names if the record is anonymous. The caller frees the array.
static const char **recorded_command(const nm_arguments *arguments, bool anonymize) {
  const char **words = nm_allocate(arguments->all.count, sizeof *words);
  for (int i = 0; i < arguments->all.count; i++) {
    const char *word = arguments->all.item[i];
    if (anonymize) {
      word = without_folder(word, &arguments->option[OUT], "--out=DIR");
      word = without_folder(word, &arguments->option[REFERENCES], "--references=DIR");
    }
    words[i] = anonymize && i == 0 ? "nestmark" : word;
  }
  return words;
}

static nm_exit_code execute(const nm_arguments *arguments, const nm_plan *plan, int isa, nm_error *error) {
  if (plan->request->references && nm_folder_create(plan->request->references, error) != 0)
    return NM_EXIT_INCOMPLETE;
  const bool anonymize = arguments->option[ANONYMIZE].count;
  const char **command = recorded_command(arguments, anonymize);
  const nm_provenance provenance = {command, arguments->all.count, nm_isa_names[isa], .anonymize = anonymize};
  if (plan->request->is_turn)
    nm_baton_take();
  nm_writer writer;
  nm_exit_code verdict = NM_EXIT_INCOMPLETE;
  if (nm_writer_open(&writer, nm_argument(arguments, OUT, "results/runs"), plan, &provenance, error) != 0 ||
      nm_supervise(plan, &writer, &verdict, error) != 0) {
    verdict = verdict == NM_EXIT_FAILED ? NM_EXIT_FAILED : NM_EXIT_INCOMPLETE;
  } else {
    if (!plan->request->is_turn && nm_summarise_run(writer.path, stdout, error) != 0 && verdict == NM_EXIT_PASSED)
      verdict = NM_EXIT_INCOMPLETE;
    verdict = nm_finish_output(verdict, error);
    if (arguments->option[EXIT_ZERO].count)
      verdict = NM_EXIT_PASSED;
  }
  nm_writer_close(&writer);
  free(command);
  return verdict;
}

static nm_exit_code explain_empty_plan(const nm_hardware *hardware, nm_error *error) {
  nm_fail(error, "none of the chosen variants runs on these backends at these sizes");
  if (!hardware->no_gpu.text[0])
    return NM_EXIT_USAGE;
  nm_fail(error, "%s, and there is no GPU: %s", error->text, hardware->no_gpu.text);
  return NM_EXIT_INCOMPLETE;
}

static nm_exit_code plan_and_execute(const nm_arguments *arguments, const nm_request *request, nm_error *error) {
  static nm_registry registry;
  static nm_hardware hardware;
  const int isa = nm_isa_choose(error);
  if (isa < 0)
    return NM_EXIT_USAGE;
  nm_registry_load(isa, &registry);
  if (nm_request_check(request, &registry, error) != 0)
    return NM_EXIT_USAGE;
  if (nm_hardware_probe(request, &hardware, error) != 0)
    return NM_EXIT_INCOMPLETE;
  if (nm_task_is_idle(request, &hardware, error))
    return hardware.gpu_failed ? NM_EXIT_INCOMPLETE : NM_EXIT_PASSED;
  nm_plan plan;
  nm_exit_code code = NM_EXIT_PASSED;
  if (nm_plan_make(request, &hardware, &registry, &plan, error) != 0) {
    code = NM_EXIT_USAGE;
  } else if (plan.row_count == 0) {
    code = explain_empty_plan(&hardware, error);
  } else if (nm_plan_check_memory(&plan, error) != 0) {
    code = NM_EXIT_INCOMPLETE;
  } else if (arguments->option[DRY_RUN].count) {
    print_plan(&plan);
  } else {
    code = execute(arguments, &plan, isa, error);
  }
  nm_plan_free(&plan);
  return code;
}

static nm_exit_code run(const nm_arguments *arguments, nm_error *error) {
  nm_size *sizes = nm_allocate(arguments->option[SIZE].count, sizeof *sizes);
  nm_request request;
  const nm_exit_code code = parse_request(arguments, sizes, &request, error) != 0
                                ? NM_EXIT_USAGE
                                : plan_and_execute(arguments, &request, error);
  free(sizes);
  return code;
}

const nm_command nm_run_command = {
    .name = "run",
    .operands = "[PATTERN...]",
    .summary = "Validate and time benchmarks; write a record, tables and plots.",
    .options =
        {
            [BACKEND] = {"backend", "openmp|cuda|reference", "may be repeated (default: all that can run)"},
            [DEVICE] = {"device", "N|all", "which GPU (default: 0, or the task's own under srun or mpirun)"},
            [THREADS] = {"threads", "N", "OpenMP threads (default: one per allowed core)"},
            [SIZE] = {"size", "SIZE", "4096, 2^24 or n=8192,tsteps=50, instead of the profile's; may be repeated"},
            [PROFILE] = {"profile", "quick|standard|full", "which sizes (default: standard)"},
            [BUDGET] = {"budget", "TIME", "end within this time, such as 90s: sample less, then skip rows"},
            [TIMEOUT] = {"timeout", "TIME", "give a row up when one step of it takes longer (default: 10m)"},
            [SEED] = {"seed", "N", "of the inputs (default: 1)"},
            [REFERENCES] = {"references", "DIR", "keep the loop nests' reference results there, and use them again"},
            [INJECT] = {"inject", "skip|last|swap|nan", "damage the work, to watch validation fail"},
            [DRY_RUN] = {"dry-run", NULL, "list the rows and run nothing"},
            [ANONYMIZE] = {"anonymize", NULL, "leave host names, paths and serial numbers out of the record"},
            [EXIT_ZERO] = {"exit-zero", NULL, "exit 0 once the record is safe, whatever it says"},
            [OUT] = {"out", "DIR", "where the record goes (default: results/runs)"},
        },
    .run = run,
};

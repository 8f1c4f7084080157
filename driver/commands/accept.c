#include "backends/openmp/isa.h"
#include "driver/commands/judging.h"
#include "driver/fleet/kept_limits.h"
#include "driver/fleet/screening.h"
#include "driver/measuring/supervisor.h"
#include "driver/support/names.h"
#include "driver/support/text.h"

#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

enum { QUICK = NM_JUDGING_OPTIONS, SOAK, MEMORY, TIMEOUT, INJECT, DRY_RUN, EXIT_ZERO, OUT };

typedef struct acceptance {
  nm_registry registry;
  nm_hardware hardware;
  nm_request request;
  nm_limits limits;
  nm_criteria criteria;
  double memory_share;
  int isa;
} acceptance;

static int parse(const nm_arguments *arguments, acceptance *asked, nm_error *error) {
  nm_request *request = &asked->request;
  const nm_task task = nm_task_of_launcher();
  const char *soak = nm_argument(arguments, SOAK, NULL), *inject = nm_argument(arguments, INJECT, NULL);
  const int fault = inject ? nm_name_find("fault", inject, nm_fault_names, NM_NO_FAULT, error) : NM_NO_FAULT;
  const bool is_quick = arguments->option[QUICK].count;
  *request = (nm_request){.backends = {[NM_OPENMP] = task.rank == 0, [NM_CUDA] = true},
                          .device = NM_OWN_DEVICES,
                          .profile = NM_STANDARD,
                          .seed = 1,
                          .fault = fault,
                          .task = task,
                          .is_quick_check = is_quick};
  if (is_quick && soak)
    return nm_fail(error, "--quick and --soak each set the length of the test, so give only one");
  const char *load = is_quick ? "0.5s" : soak ? soak : "5s";
  const char *timeout = nm_argument(arguments, TIMEOUT, is_quick ? "15s" : soak ? "10m" : "2m");
  if (fault < 0 || nm_duration_parse("--soak", load, &request->load_seconds, error) != 0 ||
      nm_duration_parse("--timeout", timeout, &request->timeout, error) != 0 ||
      nm_percentage_parse("--memory", nm_argument(arguments, MEMORY, soak ? "75%" : "5%"), &asked->memory_share,
                          error) != 0)
    return -1;
  request->windows = soak ? nm_soak_windows(request->load_seconds) : 1;
  asked->criteria.is_own_record = true;
  asked->isa = nm_load_all_benchmarks(&asked->registry, error);
  return asked->isa < 0 ? -1 : nm_parse_criteria(arguments, &asked->registry, &asked->limits, &asked->criteria, error);
}

// From the file, so that the verdict here and that of `check` come from the same evidence.
static nm_exit_code judge(const char *path, const acceptance *asked, nm_error *error) {
  nm_record_set set;
  nm_exit_code code = NM_EXIT_INCOMPLETE;
  if (nm_records_read(&path, 1, &set, error) == 0) {
    nm_fleet fleet;
    nm_fleet_judge(&set, &asked->criteria, &fleet);
    if (asked->request.is_quick_check) {
      nm_write_one_line(stdout, &fleet);
    } else {
      printf("Record: %s\n\n", nm_text_printable(&fleet.pool, nm_text_shell_word(&fleet.pool, path)));
      nm_write_sign_off(&(nm_document){stdout, &nm_text_format}, &fleet);
    }
    code = fleet.verdict.code;
    nm_fleet_free(&fleet);
  }
  nm_records_free(&set);
  return code;
}

static nm_exit_code screen(const nm_arguments *arguments, acceptance *asked, const char *folder, bool keeps_record,
                           nm_error *error) {
  if (nm_hardware_probe(&asked->request, &asked->hardware, error) != 0)
    return NM_EXIT_INCOMPLETE;
  const bool exit_zero = arguments->option[EXIT_ZERO].count;
  if (nm_task_is_idle(&asked->request, &asked->hardware, error))
    return exit_zero ? NM_EXIT_PASSED : NM_EXIT_INCOMPLETE;
  json_t *limits = asked->criteria.limits ? nm_limits_to_keep(&asked->limits, &asked->hardware, error) : NULL;
  if (asked->criteria.limits && !limits)
    return NM_EXIT_USAGE;
  nm_plan plan;
  nm_screening_plan(&asked->request, &asked->hardware, &asked->registry, asked->memory_share, &plan);
  const nm_provenance provenance = {arguments->all.item, arguments->all.count, nm_isa_names[asked->isa],
                                    .limits = limits};
  nm_writer writer;
  nm_exit_code code = NM_EXIT_INCOMPLETE;
  if (nm_writer_open(&writer, folder, &plan, &provenance, error) == 0 &&
      nm_supervise(&plan, &writer, &code, error) == 0) {
    code = nm_finish_output(judge(writer.path, asked, error), error);
    code = exit_zero ? NM_EXIT_PASSED : code;
  } else if (code != NM_EXIT_FAILED) {
    code = NM_EXIT_INCOMPLETE;
  }
  if (!keeps_record && writer.path)
    unlink(writer.path);
  nm_writer_close(&writer);
  nm_plan_free(&plan);
  json_decref(limits);
  return code;
}

// A check that runs before every job must not fill a disk.
static nm_exit_code screen_into_folder(const nm_arguments *arguments, acceptance *asked, nm_error *error) {
  const char *temporary = getenv("TMPDIR");
  if (asked->request.is_quick_check && !arguments->option[OUT].count)
    return screen(arguments, asked, temporary && *temporary ? temporary : "/tmp", false, error);
  return screen(arguments, asked, nm_argument(arguments, OUT, "results/runs"), true, error);
}

static nm_exit_code run(const nm_arguments *arguments, nm_error *error) {
  static acceptance asked;
  nm_exit_code code = parse(arguments, &asked, error) != 0 ? NM_EXIT_USAGE : NM_EXIT_PASSED;
  if (code == NM_EXIT_PASSED && arguments->option[DRY_RUN].count)
    fputs("The options are good; nothing was run.\n", stderr);
  else if (code == NM_EXIT_PASSED)
    code = screen_into_folder(arguments, &asked, error);
  nm_limits_free(&asked.limits);
  return code;
}

const nm_command nm_accept_command = {
    .name = "accept",
    .summary = "Test this node's memory, arithmetic and links, and give its verdict.",
    .options =
        {
            [NM_OPTION_LIMITS] = NM_LIMITS_OPTION,
            NM_EXPECTATION_OPTIONS,
            [QUICK] = {"quick", NULL,
                       "a health check of a few seconds, with one line of output; no record without --out"},
            [SOAK] = {"soak", "TIME", "load the CPUs and all GPUs together for this long, such as 4h, instead of 5s"},
            [MEMORY] = {"memory", "PERCENT", "of the host's free memory to test (default: 5%, or 75% in a soak)"},
            [TIMEOUT] = {"timeout", "TIME",
                         "give a test up when one step takes longer (default: 2m; 10m in a soak; 15s if quick)"},
            [INJECT] = {"inject", "skip|last|swap|nan", "damage the work, to watch validation fail"},
            [DRY_RUN] = {"dry-run", NULL, "check the options and run nothing"},
            [EXIT_ZERO] = {"exit-zero", NULL, "exit 0 once the record is safe, whatever it says"},
            [OUT] = {"out", "DIR", "where the record goes (default: results/runs)"},
        },
    .run = run,
};

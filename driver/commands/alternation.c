#include "driver/commands/alternation.h"

#include "backends/backend.h"
#include "driver/measuring/baton.h"
#include "driver/measuring/supervisor.h"
#include "driver/support/files.h"
#include "driver/support/groups.h"
#include "driver/support/process.h"
#include "driver/support/text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const side_names[NM_SIDES] = {"old", "new"};

// No turn starts with less time left; and a program that overruns its own budget by so much is killed.
static const double least_seconds = 0.5, grace_seconds = 30;

typedef struct session {
  nm_alternation *of;
  nm_comparison *comparison;
  const char *folder, *scratch[NM_SIDES]; // the second is where each program writes
  double deadline, shown_at;
  int turn;
  unsigned short random[3];
  nm_pool pool;
} session;

// What both programs run in one turn.
typedef struct turn {
  nm_strings words;
  bool is_together; // they run at once, and alternate sample by sample
} turn;

static void add_option(nm_strings *words, const char *option, const char *value) {
  if (!value)
    return;
  nm_strings_add(words, option);
  nm_strings_add(words, value);
}

static const char *const *turn_environment(nm_pool *pool) {
  size_t count = 0;
  while (environ[count])
    count++;
  const char **variables = nm_pool_allocate(pool, count + 2, sizeof *variables);
  variables[0] = NM_TURN_VARIABLE "=1";
  memcpy(variables + 1, environ, count * sizeof *variables);
  return variables;
}

static int keep_record(session *run, int side, nm_record_set *set, nm_error *error) {
  nm_alternation *of = run->of;
  nm_record *record = set->records;
  const char *path = nm_pool_format(&record->pool, "%s/%s/" NM_TURN_FILE, run->folder, side_names[side], run->turn);
  if (rename(record->path, path) != 0)
    return nm_fail(error, "cannot write %s: %s", path, strerror(errno));
  record->path = path;
  of->side[side].records = nm_grow(of->side[side].records, of->side[side].count, sizeof *record);
  of->side[side].records[of->side[side].count++] = *record;
  return 0;
}

// A run that finds wrong results or is cut short still leaves a record, and the comparison judges that.
static nm_exit_code collect(session *run, int side, const nm_process *process, nm_error *error) {
  nm_alternation *of = run->of;
  of->turns = nm_grow(of->turns, of->turn_count, sizeof *of->turns);
  nm_record_set *set = &of->turns[of->turn_count++];
  if (nm_records_read(&run->scratch[side], 1, set, error) == 0)
    return keep_record(run, side, set, error) == 0 ? NM_EXIT_PASSED : NM_EXIT_INCOMPLETE;
  nm_fail(error, "%s left no record: %s", of->program[side],
          WIFSIGNALED(process->status) ? strsignal(WTERMSIG(process->status)) : process->last_line);
  const bool could_not_run = WIFEXITED(process->status) && WEXITSTATUS(process->status) == NM_EXIT_INCOMPLETE;
  return run->turn > 1 || could_not_run || nm_deferred_signal() ? NM_EXIT_INCOMPLETE : NM_EXIT_USAGE;
}

static nm_process process_of(const session *run, int side, const turn *next, double budget, nm_pool *pool) {
  nm_strings words = {0};
  nm_strings_add(&words, run->of->program[side]);
  nm_strings_add(&words, "run");
  add_option(&words, "--out", run->scratch[side]);
  add_option(&words, "--budget", nm_pool_format(pool, "%.3f", budget));
  for (int i = 0; i < run->of->options.count; i++)
    nm_strings_add(&words, run->of->options.item[i]);
  for (int i = 0; i < next->words.count; i++)
    nm_strings_add(&words, next->words.item[i]);
  nm_strings_add(&words, NULL);
  return (nm_process){nm_pool_keep(pool, words.item), turn_environment(pool), .timeout = budget + grace_seconds};
}

static void finish(nm_process *process) {
  if (nm_deferred_signal())
    kill(process->id, SIGTERM);
  nm_process_wait(process);
}

// The first gets the baton, or else runs to its end before the second starts.
static int run_both(nm_process *const order[NM_SIDES], bool together, nm_error *error) {
  int ends[NM_SIDES] = {0};
  if (together && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return nm_fail(error, "cannot connect the programs: %s", strerror(errno));
  if (together)
    nm_baton_give(ends[1]);
  int started = 0;
  for (; started < NM_SIDES; started++) {
    order[started]->input = ends[started];
    if (nm_process_start(order[started], error) != 0)
      break;
    if (!together)
      finish(order[started]);
  }
  for (int i = 0; i < NM_SIDES && together; i++)
    close(ends[i]);
  for (int i = 0; i < started && together; i++)
    finish(order[i]);
  return started == NM_SIDES ? 0 : nm_fail(error, "cannot run %s: %s", order[started]->words[0], error->text);
}

// The order is drawn, so that neither drift nor what the first run leaves in the machine favours a side. Frees the
// turn.
static nm_exit_code take_turn(session *run, turn next, nm_error *error) {
  const double budget = fmax(least_seconds, run->deadline - nm_now()) / (next.is_together ? 1 : NM_SIDES);
  nm_pool pool = {0};
  nm_process sides[] = {process_of(run, NM_OLD, &next, budget, &pool), process_of(run, NM_NEW, &next, budget, &pool)};
  const int first = erand48(run->random) < 0.5;
  run->turn++;
  nm_exit_code code = NM_EXIT_PASSED;
  if (run_both((nm_process *[]){&sides[first], &sides[!first]}, next.is_together, error) != 0)
    code = run->turn == 1 ? NM_EXIT_USAGE : NM_EXIT_INCOMPLETE;
  const bool was_stopped = run->turn > 1 && nm_deferred_signal(); // the earlier turns still give a verdict
  for (int side = 0; side < NM_SIDES; side++) {
    if (code == NM_EXIT_PASSED && !was_stopped)
      code = collect(run, side, &sides[side], error);
    nm_folder_remove(run->scratch[side]);
  }
  free(next.words.item);
  nm_pool_free(&pool);
  return code;
}

static turn first_turn(const session *run) {
  turn all = {0};
  add_option(&all.words, "--backend", run->comparison->backend);
  add_option(&all.words, "--device", run->of->device);
  for (int i = 0; i < run->of->sizes.count; i++)
    add_option(&all.words, "--size", run->of->sizes.item[i]);
  nm_strings_add(&all.words, "--");
  for (int i = 0; i < run->comparison->selection.pattern_count; i++)
    nm_strings_add(&all.words, run->comparison->selection.patterns[i]);
  return all;
}

// At the quick sizes a backend's rows share a turn. Any other size must be named, since it can depend on the devices.
// Builds that cannot alternate their samples get one benchmark at a time, so that the CPU changes little between them.
static bool shares_turn(const session *run, const nm_record_row *row) {
  return run->of->has_quick_sizes && (run->comparison->takes_turns || !nm_device_is_cpu(row->device_id));
}

static turn turn_for(const session *run, const nm_group *changes, nm_pool *pool) {
  const nm_record_row *first = ((const nm_change *)changes->item[0])->row;
  turn some = {.is_together = run->comparison->takes_turns && nm_device_is_cpu(first->device_id)};
  add_option(&some.words, "--backend", first->backend);
  add_option(&some.words, "--device", nm_device_is_cpu(first->device_id) ? NULL : run->of->device);
  add_option(&some.words, "--size", shares_turn(run, first) || !*first->size ? NULL : first->size);
  nm_strings_add(&some.words, "--");
  for (int i = 0; i < changes->count; i++) {
    const nm_record_row *row = ((const nm_change *)changes->item[i])->row;
    nm_strings_add(&some.words, nm_pool_format(pool, "%s/%s", row->benchmark, row->variant));
  }
  return some;
}

// Groups the rows that want more pairs by their turn, and returns how many rows they are.
static int find_open_rows(const session *run, nm_groups *turns) {
  int count = 0;
  NM_EACH (const nm_change, change, run->comparison->changes, run->comparison->change_count) {
    const nm_record_row *row = change->row;
    const bool shares = shares_turn(run, row);
    if (change->wants_pairs)
      nm_groups_add(turns, change, "%s\t%s\t%s", row->backend, shares ? "" : row->benchmark, shares ? "" : row->size);
    count += change->wants_pairs;
  }
  return count;
}

static bool has_time(const session *run) {
  return run->deadline - nm_now() > least_seconds && !nm_deferred_signal();
}

static void show_progress(session *run, int open_rows) {
  const bool on_terminal = isatty(STDERR_FILENO);
  if (!on_terminal && nm_now() - run->shown_at < run->of->budget / 6)
    return;
  run->shown_at = nm_now();
  fprintf(stderr, "%s%d of %d rows are still open; at most %.0f s left%s", on_terminal ? "\r\033[K" : "", open_rows,
          run->comparison->change_count, run->deadline - nm_now(), on_terminal ? "" : "\n");
}

// Returns the seconds that it took.
static double judge(const session *run) {
  const double start = nm_now();
  nm_comparison_make(run->comparison);
  return nm_now() - start;
}

// Judging reads all the turns so far, so a round goes on until it has taken far longer than that.
static nm_exit_code run_round(session *run, const nm_groups *turns, double judging_seconds, nm_error *error) {
  const double end = nm_now() + 10 * judging_seconds;
  nm_exit_code code = NM_EXIT_PASSED;
  for (int i = 0; (i < turns->count || nm_now() < end) && code == NM_EXIT_PASSED && has_time(run); i++) {
    nm_pool pool = {0};
    code = take_turn(run, turn_for(run, &turns->group[i % turns->count], &pool), error);
    nm_pool_free(&pool);
  }
  return code;
}

static nm_exit_code alternate(session *run, nm_error *error) {
  nm_exit_code code = take_turn(run, first_turn(run), error);
  for (bool goes_on = true; code == NM_EXIT_PASSED && goes_on;) {
    const double judging_seconds = judge(run);
    nm_groups turns = {0};
    const int open_rows = find_open_rows(run, &turns);
    goes_on = open_rows > 0 && has_time(run);
    if (goes_on) {
      show_progress(run, open_rows);
      code = run_round(run, &turns, judging_seconds, error);
    }
    nm_groups_free(&turns);
  }
  if (isatty(STDERR_FILENO))
    fputs("\r\033[K", stderr);
  return code;
}

// Records of an earlier comparison would be taken for turns of this one.
static int prepare_folder(session *run, nm_error *error) {
  const char *sides[NM_SIDES];
  for (int side = 0; side < NM_SIDES; side++) {
    sides[side] = nm_pool_format(&run->pool, "%s/%s", run->folder, side_names[side]);
    if (rmdir(sides[side]) != 0 && errno == ENOTEMPTY)
      return nm_fail(error, "%s is not empty: remove it, or give --out another folder", sides[side]);
  }
  if (nm_folder_create(run->folder, error) != 0 || nm_folder_create(sides[NM_OLD], error) != 0 ||
      nm_folder_create(sides[NM_NEW], error) != 0)
    return -1;
  for (int side = 0; side < NM_SIDES; side++)
    if (!(run->scratch[side] = nm_folder_create_temporary(&run->pool, run->folder, error)))
      return -1;
  return 0;
}

nm_exit_code nm_alternate(nm_alternation *alternation, nm_comparison *comparison, nm_error *error) {
  session run = {alternation, comparison, .deadline = nm_now() + alternation->budget, .shown_at = nm_now(),
                 .random = {1, (unsigned short)getpid(), 1}};
  comparison->side[NM_OLD] = &alternation->side[NM_OLD];
  comparison->side[NM_NEW] = &alternation->side[NM_NEW];
  nm_defer_signals();
  run.folder = alternation->folder ? alternation->folder : nm_folder_create_temporary(&run.pool, NULL, error);
  const nm_exit_code code =
      run.folder && prepare_folder(&run, error) == 0 ? alternate(&run, error) : NM_EXIT_INCOMPLETE;
  if (run.folder && !alternation->folder)
    nm_folder_remove(run.folder);
  nm_resume_signals();
  nm_pool_free(&run.pool);
  return code;
}

void nm_alternation_free(nm_alternation *alternation) {
  NM_EACH (nm_record_set, set, alternation->turns, alternation->turn_count)
    nm_records_free(set);
  free(alternation->turns);
  free(alternation->side[NM_OLD].records);
  free(alternation->side[NM_NEW].records);
}

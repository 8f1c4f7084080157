#include "driver/reports/verdict.h"

#include "driver/support/text.h"

#include <string.h>

typedef struct tally {
  long status[NM_STATUS_COUNT], unreached, scattered, disturbed;
  int defective, injected, run_failed, run_incomplete;
} tally;

const char *nm_row_name(nm_pool *pool, const nm_record_row *row) {
  return nm_pool_format(pool, "%s/%s %s on %s", row->benchmark, row->variant,
                        nm_text_join(pool, row->size, " ", row->params), row->backend);
}

// The peers whose libraries are opened at run time, and what brings each.
static const char *const packages[][2] = {
    {"openblas", "libopenblas0-pthread (Debian, Ubuntu) or openblas-threads (Red Hat)"},
    {"cublas", "NVIDIA's libcublas, or load a CUDA module"},
    {"cusolver", "NVIDIA's libcusolver, or load a CUDA module"},
};

const char *nm_missing_library(const nm_record_row *row) {
  const bool could_not_load =
      row->status == NM_STATUS_SKIPPED && (strstr(row->reason, ".so") || strstr(row->reason, "OpenBLAS"));
  for (size_t i = 0; i < sizeof packages / sizeof *packages && could_not_load; i++)
    if (nm_text_equal(row->variant, packages[i][0]))
      return packages[i][1];
  return NULL;
}

static void list_missing_peers(nm_verdict *verdict, nm_pool *pool, const nm_record_set *set) {
  const char *named = "";
  NM_EACH (const nm_record, record, set->records, set->count)
    NM_EACH (const nm_record_row, row, record->rows, record->row_count) {
      const char *package = nm_missing_library(row);
      if (!package || strstr(named, row->variant))
        continue;
      named = nm_text_join(pool, named, " ", row->variant);
      const char *cause = strstr(row->reason, "No such file") ? "" : nm_pool_format(pool, " (%s)", row->reason);
      nm_verdict_add(verdict, pool, "the peer %s did not run%s: install %s", row->variant, cause, package);
    }
}

static tally count_rows(const nm_record_set *set) {
  tally sum = {0};
  NM_EACH (const nm_record, record, set->records, set->count) {
    sum.defective += record->defect != NULL;
    sum.injected += *nm_record_lookup(record, "inject") != '\0';
    sum.run_failed += record->exit_code == NM_EXIT_FAILED;
    sum.run_incomplete += record->exit_code > NM_EXIT_FAILED;
    for (int i = 0; i < record->row_count; i++) {
      sum.disturbed += nm_row_is_disturbed(&record->rows[i]);
      sum.scattered += record->rows[i].time.high > 1.5 * record->rows[i].time.low;
      if (record->rows[i].status == NM_STATUS_SKIPPED && (record->rows[i].flags & NM_FLAG_UNREACHED))
        sum.unreached++;
      else
        sum.status[record->rows[i].status]++;
    }
  }
  return sum;
}

static const char *add_count(nm_pool *pool, const char *text, long count, const char *what) {
  return count ? nm_pool_format(pool, "%s, %ld %s", text, count, what) : text;
}

static const char *summarise(nm_pool *pool, const nm_record_set *set, const tally *sum) {
  long rows = sum->unreached;
  for (int i = 0; i < NM_STATUS_COUNT; i++)
    rows += sum->status[i];
  const char *text =
      nm_pool_format(pool, "%ld of %s validated", sum->status[NM_STATUS_PASS], nm_text_count(pool, rows, "row"));
  if (set->count > 1)
    text = nm_pool_format(pool, "%s in %d records", text, set->count);
  text = add_count(pool, text, sum->disturbed, "disturbed");
  text = add_count(pool, text, sum->status[NM_STATUS_WRONG], "wrong");
  text = add_count(pool, text, sum->status[NM_STATUS_ERROR], "in error");
  text = add_count(pool, text, sum->status[NM_STATUS_INCONCLUSIVE], "inconclusive");
  text = add_count(pool, text, sum->unreached, "not reached");
  text = add_count(pool, text, sum->status[NM_STATUS_SKIPPED], "skipped as not applicable");
  if (sum->defective)
    text = nm_pool_format(pool, "%s; %s incomplete", text, nm_text_count(pool, sum->defective, "record"));
  if (set->refusal_count)
    text = nm_pool_format(pool, "%s; %s unreadable", text, nm_text_count(pool, set->refusal_count, "path"));
  return sum->injected ? nm_pool_format(pool, "%s; a fault was injected on purpose", text) : text;
}

static void list_rows(nm_verdict *verdict, nm_pool *pool, const nm_record_set *set, nm_status status) {
  NM_EACH (const nm_record, record, set->records, set->count)
    for (int i = 0; i < record->row_count; i++) {
      const nm_record_row *row = &record->rows[i];
      if (row->status != status)
        continue;
      nm_pool scratch = {0};
      nm_verdict_add(verdict, pool, "%s: %s of %s: %s", nm_status_names[status], nm_row_name(&scratch, row),
                     record->host, row->reason);
      nm_pool_free(&scratch);
    }
}

nm_verdict nm_judge_records(nm_pool *pool, const nm_record_set *set) {
  const tally sum = count_rows(set);
  nm_verdict verdict = {.code = NM_EXIT_PASSED, .word = "PASS", .summary = summarise(pool, set, &sum)};
  if (sum.status[NM_STATUS_WRONG] || sum.run_failed) {
    verdict.code = NM_EXIT_FAILED;
    verdict.word = "WRONG";
  } else if (set->refusal_count || sum.defective || sum.run_incomplete || sum.injected || sum.unreached ||
             sum.status[NM_STATUS_ERROR] || sum.status[NM_STATUS_INCONCLUSIVE] || !sum.status[NM_STATUS_PASS]) {
    verdict.code = set->refusal_count ? NM_EXIT_USAGE : NM_EXIT_INCOMPLETE;
    verdict.word = "INCOMPLETE";
  }
  for (int i = 0; i < set->refusal_count; i++)
    nm_verdict_add(&verdict, pool, "%s", set->refusals[i]);
  for (int i = 0; i < set->count; i++)
    if (set->records[i].defect)
      nm_verdict_add(&verdict, pool, "%s", set->records[i].defect);
  list_rows(&verdict, pool, set, NM_STATUS_WRONG);
  list_rows(&verdict, pool, set, NM_STATUS_ERROR);
  list_rows(&verdict, pool, set, NM_STATUS_INCONCLUSIVE);
  if (!verdict.finding_count && !sum.unreached && (sum.run_failed || sum.run_incomplete))
    nm_verdict_add(&verdict, pool, "a run did not end with exit code 0");
  if (sum.disturbed)
    nm_verdict_add(&verdict, pool,
                   "the times of %s are not the hardware's: something else kept using the cores or the GPU",
                   nm_text_count(pool, sum.disturbed, "disturbed row"));
  if (10 * sum.scattered > sum.status[NM_STATUS_PASS])
    nm_verdict_add(&verdict, pool,
                   "the times are not fit to publish: the interval spans over 50%% in %s. Was another job running?",
                   nm_text_count(pool, sum.scattered, "row"));
  list_missing_peers(&verdict, pool, set);
  for (int i = 0; i < set->count; i++) {
    const char *why = nm_record_lookup(&set->records[i], "no_gpu");
    const bool is_new = i == 0 || !nm_text_equal(set->records[i].host, set->records[i - 1].host);
    if (*why && is_new)
      nm_verdict_add(&verdict, pool, "the GPU half did not run on %s: %s", set->records[i].host, why);
  }
  return verdict;
}

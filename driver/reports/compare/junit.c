// A test case for each row, and one for the comparison as a whole, which fails for flaws of the records too.
#include "driver/reports/compare/comparison.h"

static nm_exit_code code_of(const nm_change *change) {
  if (change->kind >= NM_CHANGE_SLOWER)
    return NM_EXIT_FAILED;
  return change->kind >= NM_CHANGE_NOT_ESTABLISHED ? NM_EXIT_INCOMPLETE : NM_EXIT_PASSED;
}

static void write_case(FILE *out, const char *class, const char *name, const nm_verdict *verdict) {
  const char *element = verdict->code == NM_EXIT_FAILED ? "failure" : verdict->code ? "error" : "system-out";
  nm_html_text(out, "  <testcase classname=\"", class, "\"");
  nm_html_text(out, " name=\"", name, "\"><");
  fputs(element, out);
  if (verdict->code != NM_EXIT_PASSED) {
    nm_html_text(out, " type=\"", verdict->word, "\"");
    nm_html_text(out, " message=\"", verdict->summary, "\"");
  }
  nm_html_text(out, ">", verdict->summary, "");
  for (int i = 0; i < verdict->finding_count; i++)
    nm_html_text(out, "\n", verdict->findings[i], "");
  fprintf(out, "</%s></testcase>\n", element);
}

void nm_write_comparison_junit(FILE *out, const nm_comparison *comparison) {
  int by_code[NM_EXIT_INCOMPLETE + 1] = {0};
  by_code[comparison->verdict.code]++;
  NM_EACH (const nm_change, change, comparison->changes, comparison->change_count)
    by_code[code_of(change)]++;
  fprintf(out,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          "<testsuite name=\"nestmark compare\" tests=\"%d\" failures=\"%d\" errors=\"%d\">\n",
          comparison->change_count + 1, by_code[NM_EXIT_FAILED], by_code[NM_EXIT_INCOMPLETE]);
  write_case(out, "compare", "verdict", &comparison->verdict);
  NM_EACH (const nm_change, change, comparison->changes, comparison->change_count) {
    nm_pool pool = {0};
    const nm_verdict own = {code_of(change), nm_change_names[change->kind],
                            .summary = nm_describe_change(&pool, change)};
    write_case(out, change->row->benchmark, nm_change_name(&pool, change), &own);
    nm_pool_free(&pool);
  }
  fputs("</testsuite>\n", out);
}

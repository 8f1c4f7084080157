// Wording that several tables and plots share.
#include "driver/reports/tables/tables.h"

#include "driver/reports/numbers.h"
#include "driver/reports/provenance.h"
#include "driver/support/text.h"

#include <string.h>

void nm_fill_ratio(nm_pool *pool, const char **cells, nm_estimate ratio) {
  const bool is_itself = ratio.low == 1 && ratio.high == 1;
  cells[0] = is_itself ? "1×" : nm_show_number(pool, ratio, "×");
  cells[1] = nm_show_interval(pool, ratio);
}

bool nm_result_is_cache_rate(const nm_result *result) {
  return result->row->unit == NM_UNIT_BYTES && (result->flags & NM_FLAG_CACHED);
}

const char *nm_show_rate(nm_pool *pool, const nm_result *result) {
  const char *mark = nm_result_is_cache_rate(result) ? " cached" : "";
  const char *doubt = result->flags & NM_FLAG_DISTURBED ? " disturbed" : "";
  return nm_show_number(pool, result->rate,
                        nm_pool_format(pool, " %s%s%s", nm_unit_names[result->row->unit], mark, doubt));
}

const char *nm_ceiling_name(const nm_result *ceiling) {
  return ceiling ? ceiling->row->benchmark + (nm_row_is_ceiling(ceiling->row) ? strlen("ceiling.") : 0) : "";
}

const char *nm_starred(nm_pool *pool, const char *text, const nm_result *result) {
  return result && nm_result_is_cache_rate(result) ? nm_pool_format(pool, "%s*", text) : text;
}

const char *nm_show_result_share(nm_pool *pool, const nm_result *result) {
  return nm_text_join(pool, nm_show_share(pool, result->of_ceiling), "", nm_result_is_above_ceiling(result) ? "!" : "");
}

const char *nm_explain_marks(nm_pool *pool, bool has_star, bool has_exclamation) {
  return nm_text_join(
      pool, has_star ? "* cached, so not memory bandwidth." : "", " ",
      has_exclamation ? "! over 105% of the ceiling, which therefore does not limit it; left out of means." : "");
}

const char *nm_show_runs(nm_pool *pool, const nm_machine *machine, const nm_result *result) {
  return machine->record_count > 1 && result->run_count ? nm_pool_format(pool, "%d", result->run_count) : "";
}

bool nm_platform_is_first_of_kind(const nm_machine *machine, const nm_platform *platform) {
  for (const nm_platform *earlier = machine->platforms; earlier < platform; earlier++)
    if (earlier->is_selected && nm_text_equal(earlier->kind, platform->kind))
      return false;
  return true;
}

const char *nm_result_name(nm_pool *pool, const nm_result *result) {
  return nm_pool_format(pool, "%s %s", result->platform->label, result->row->variant);
}

const char *nm_platform_heading(nm_pool *pool, const nm_report *report, const nm_machine *machine,
                                const nm_platform *platform) {
  int here = 0, anywhere = 0;
  NM_EACH (const nm_machine, other, report->machines, report->machine_count)
    for (int i = 0; i < other->platform_count; i++) {
      const bool is_namesake = nm_text_equal(other->platforms[i].name, platform->name);
      anywhere += is_namesake;
      here += is_namesake && other == machine;
    }
  const char *title = nm_machine_title(pool, machine);
  const bool is_marked = !nm_text_equal(title, machine->label);
  const char *where =
      nm_text_join(pool, anywhere > here || is_marked ? title : "", " ", here > 1 ? platform->label : "");
  return nm_text_join(pool, platform->name, ", ", where);
}

int nm_report_contenders(const nm_report *report, nm_contender contenders[NM_MOST_PLATFORMS]) {
  int count = 0;
  NM_EACH (const nm_machine, machine, report->machines, report->machine_count)
    for (int i = 0; i < machine->platform_count; i++) {
      const bool contends = machine->platforms[i].was_measured && machine->platforms[i].is_selected;
      if (contends && count < NM_MOST_PLATFORMS)
        contenders[count] = (nm_contender){machine, &machine->platforms[i]};
      count += contends;
    }
  return count;
}

// A tool of the build: writes nm_published_ceilings as C. Usage: tabulate OUTPUT RECORD...
#include "driver/reports/results.h"
#include "driver/support/exit_codes.h"
#include "driver/support/files.h"

#include <ctype.h>

static void write_string(FILE *out, const char *text) {
  fputc('"', out);
  for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
    fprintf(out, isalnum(*byte) ? "%c" : "\\%03o", *byte);
  fputs("\", ", out);
}

static void write_ceiling(FILE *out, const nm_machine *machine, const nm_result *probe) {
  if (!probe || !nm_estimate_known(probe->rate) || probe->flags & NM_FLAG_DISTURBED)
    return;
  fputs("  {", out);
  write_string(out, probe->platform->kind);
  write_string(out, machine->records[0]->id);
  write_string(out, probe->row->benchmark);
  write_string(out, probe->row->size);
  const nm_estimate rate = probe->rate;
  fprintf(out, isnan(rate.low) ? "{%g, NAN, NAN}},\n" : "{%g, %g, %g}},\n", rate.median, rate.low, rate.high);
}

static void write_table(FILE *out, const nm_record_set *set) {
  nm_report report;
  nm_report_build(&report, set, (nm_selection){.patterns = (const char *[]){"ceiling"}, .pattern_count = 1});
  fputs("#include \"driver/reports/published/published.h\"\nconst nm_published_ceiling nm_published_ceilings[] = {\n",
        out);
  NM_EACH (const nm_machine, machine, report.machines, report.machine_count)
    NM_EACH (const nm_topic, topic, machine->topics, machine->topic_count)
      NM_EACH (const nm_lineup, at, topic->cases, topic->count)
        NM_EACH (const nm_platform, platform, machine->platforms, machine->platform_count)
          write_ceiling(out, machine, nm_lineup_fastest(at, platform));
  fputs("  {0}};\n", out);
  nm_report_free(&report);
}

int main(int argc, char **argv) {
  nm_record_set set = {0};
  nm_error error = {"name the output"};
  int status = argc > 2 ? nm_records_read((const char *const *)argv + 2, argc - 2, &set, &error) : argc - 2;
  if (status == 0) {
    FILE *out = fopen(argv[1], "w");
    if (out)
      write_table(out, &set);
    status = nm_file_close(out, argv[1], &error);
  }
  nm_records_free(&set);
  if (status != 0)
    fprintf(stderr, "tabulate: %s\n", error.text);
  return status == 0 ? NM_EXIT_PASSED : NM_EXIT_USAGE;
}

#include "driver/reports/numbers.h"
#include "driver/reports/tables/tables.h"
#include "driver/support/text.h"

const char *nm_show_latency(nm_pool *pool, nm_estimate rate) {
  return nm_show_number(pool, nm_estimate_ratio(nm_estimate_exact(1e9 / nm_unit_sizes[NM_UNIT_LOADS]), rate), " ns");
}

static void add_size(nm_table *table, const nm_machine *machine, const nm_lineup *size) {
  nm_table_row *row = nm_table_add_row(table);
  row->cell[0] = nm_show_bytes(&table->pool, size->footprint_bytes);
  for (int r = 0; r < size->count; r++) {
    const nm_result *result = size->results[r];
    if (nm_row_is_default(result->row))
      row->cell[1 + (result->platform - machine->platforms)] = nm_show_latency(&table->pool, result->rate);
  }
}

nm_table nm_latency_table(const nm_machine *machine) {
  nm_table table = {.caption = "Latency of a dependent load, by the size of the array"};
  nm_table_add_column(&table, "array", NM_COLUMN_NUMBER);
  NM_EACH (const nm_platform, platform, machine->platforms, machine->platform_count)
    nm_table_add_column(&table, platform->label, NM_COLUMN_NUMBER);
  NM_EACH (const nm_topic, topic, machine->topics, machine->topic_count)
    NM_EACH (const nm_lineup, size, topic->cases, nm_text_equal(topic->benchmark, "ceiling.latency") ? topic->count : 0)
      add_size(&table, machine, size);
  return table;
}

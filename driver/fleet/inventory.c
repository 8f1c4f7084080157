// What each node is, and what each of its devices did.
#include "driver/fleet/judging.h"
#include "driver/fleet/outputs.h"

#include <string.h>

void nm_add_columns(nm_table *table, const char *const *titles, int count, int first_number) {
  for (int c = 0; c < count; c++)
    nm_table_add_column(table, titles[c], c < first_number ? NM_COLUMN_WORDS : NM_COLUMN_NUMBER);
}

void nm_add_cells(nm_table *table, const char *const *cells) {
  nm_table_row *row = nm_table_add_row(table);
  for (int c = 0; c < table->column_count; c++)
    row->cell[c] = cells[c];
}

static const char *show_fact(const nm_component *part, const char *name) {
  const char *value = nm_component_fact(part, name);
  return *value ? value : "n/a";
}

static void add_gpu(nm_table *table, const nm_node *node, const nm_component *gpu) {
  nm_pool *pool = &table->pool;
  nm_add_cells(table,
               (const char *[]){node->host, show_fact(gpu, "index"), show_fact(gpu, "serial"), show_fact(gpu, "pci"),
                                show_fact(gpu, "driver"), show_fact(gpu, "vbios"), show_fact(gpu, "ecc"),
                                nm_show_bytes(pool, strtod(nm_component_fact(gpu, "memory_bytes"), NULL)),
                                show_fact(gpu, "power_limit_w")});
}

static void add_readings(nm_table *table, const nm_node *node, const nm_component *gpu) {
  nm_pool *pool = &table->pool;
  const double *load = gpu->under_load.value, *all = gpu->overall.value;
  const double readings[] = {load[NM_SM_MHZ],
                             load[NM_MEMORY_MHZ],
                             load[NM_TEMPERATURE_C],
                             load[NM_POWER_W],
                             load[NM_ENERGY_J] / 1e3,
                             100 * nm_share_of_load(gpu, NM_POWER_CAP_S),
                             100 * (nm_share_of_load(gpu, NM_THERMAL_S) + nm_share_of_load(gpu, NM_SLOWDOWN_S)),
                             gpu->pcie_generation,
                             gpu->pcie_width,
                             all[NM_PCIE_REPLAYS],
                             all[NM_ECC_CORRECTED] + all[NM_ECC_UNCORRECTED],
                             all[NM_REMAPPED_ROWS],
                             all[NM_XID_EVENTS],
                             all[NM_NVLINKS] - all[NM_NVLINKS_DOWN]};
  const char *cells[2 + NM_LENGTH(readings)] = {node->host, show_fact(gpu, "index")};
  for (int r = 0; r < NM_LENGTH(readings); r++)
    cells[2 + r] = nm_show_reading(pool, readings[r]);
  nm_add_cells(table, cells);
}

static void add_node(nm_table *table, const nm_node *node) {
  const nm_attempt *attempt = nm_latest(node);
  const nm_record *record = attempt->records[0];
  nm_pool *pool = &table->pool;
  nm_add_cells(table, (const char *[]){node->host, nm_grade_names[attempt->findings.grade], record->started,
                                       nm_record_lookup(record, "commit"), nm_record_lookup(record, "cpu.model"),
                                       nm_record_lookup(record, "cpu.cores_installed"),
                                       nm_show_bytes(pool, strtod(nm_record_lookup(record, "cpu.memory_bytes"), NULL)),
                                       nm_pool_format(pool, "%d", nm_count_gpus(attempt)),
                                       nm_record_lookup(record, "acceptance.load_s")});
}

static const char *or_unavailable(const char *text) {
  return *text ? text : "n/a";
}

static void add_system(nm_table *table, const nm_node *node) {
  const nm_record *record = nm_latest(node)->records[0];
  const double errors = nm_fact_number(nm_record_lookup(record, "end.health.ecc_corrected")) +
                        nm_fact_number(nm_record_lookup(record, "end.health.ecc_uncorrected"));
  const nm_ports ports = nm_active_ports(record);
  nm_add_cells(
      table, (const char *[]){node->host, nm_record_lookup(record, "system.product"),
                              or_unavailable(nm_record_lookup(record, "system.serial")),
                              or_unavailable(nm_record_lookup(record, "system.bios")),
                              or_unavailable(nm_record_lookup(record, "system.microcode")),
                              ports.count ? nm_pool_format(&table->pool, "%d, %g Gb/s", ports.count, ports.gbit_s) : "",
                              nm_show_reading(&table->pool, errors)});
}

void nm_write_inventory(const nm_document *document, const nm_fleet *fleet) {
  static const char *const node_titles[] = {"host",  "verdict", "tested", "build", "CPU",
                                            "cores", "memory",  "GPUs",   "load s"};
  static const char *const system_titles[] = {"host",      "product",      "serial",    "BIOS",
                                              "microcode", "active ports", "ECC errors"};
  static const char *const gpu_titles[] = {"host",  "GPU", "serial", "PCI",    "driver",
                                           "VBIOS", "ECC", "memory", "limit W"};
  static const char *const reading_titles[] = {"host", "GPU",      "SM MHz",   "memory MHz", "°C",    "W",
                                               "kJ",   "% capped", "% slowed", "PCIe",       "lanes", "replays",
                                               "ECC",  "remapped", "Xid",      "NVLinks"};
  nm_table nodes = {.caption = "Nodes"}, gpus = {.caption = "GPUs"};
  nm_table systems = {"Systems", .note = "ECC errors are those of the host's memory since its boot. n/a: unavailable."};
  nm_table readings = {
      "Telemetry under load",
      .note = "The SM clock is a mean; temperature and power are peaks; the link is at its least. n/a: unavailable."};
  nm_add_columns(&nodes, node_titles, NM_LENGTH(node_titles), 5);
  nm_add_columns(&systems, system_titles, NM_LENGTH(system_titles), 5);
  nm_add_columns(&gpus, gpu_titles, NM_LENGTH(gpu_titles), 7);
  nm_add_columns(&readings, reading_titles, NM_LENGTH(reading_titles), 2);
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count) {
    const nm_attempt *attempt = nm_latest(node);
    if (!attempt->record_count)
      continue;
    add_node(&nodes, node);
    add_system(&systems, node);
    for (int c = 0; c < attempt->component_count; c++)
      if (attempt->components[c].is_gpu) {
        add_gpu(&gpus, node, &attempt->components[c]);
        add_readings(&readings, node, &attempt->components[c]);
      }
  }
  nm_document_add_table(document, &nodes);
  nm_document_add_table(document, &systems);
  nm_document_add_table(document, &gpus);
  nm_document_add_table(document, &readings);
}

// A device with several figures of a test, as for its peers, shows the least.
static void add_device(nm_table *table, const nm_groups *tests, const nm_node *node, const nm_component *part) {
  nm_table_row *row = nm_table_add_row(table);
  double *least = nm_pool_allocate(&table->pool, tests->count, sizeof *least);
  row->cell[0] = node->host;
  row->cell[1] = part->is_gpu ? nm_pool_format(&table->pool, "GPU %s", show_fact(part, "index")) : part->name;
  NM_EACH (const nm_figure, figure, part->figures, part->figure_count) {
    const nm_group *test = nm_groups_find(tests, "%s", figure->row->benchmark);
    const int column = test ? (int)(test - tests->group) : -1;
    if (column < 0 || figure->row->window || (least[column] > 0 && !(figure->rate < least[column])))
      continue;
    least[column] = figure->rate;
    row->cell[2 + column] = isnan(figure->rate) ? "none" : nm_show_figure(&table->pool, figure->rate);
  }
}

static void write_devices(const nm_document *document, const nm_fleet *fleet, nm_unit unit) {
  static const char prefix[] = "ceiling.";
  nm_table table = {0};
  nm_groups tests = {0};
  table.caption = nm_pool_format(&table.pool, "Each device's ceilings, in %s", nm_unit_names[unit]);
  nm_add_columns(&table, (const char *[]){"host", "device"}, 2, 2);
  NM_EACH (const nm_like, like, fleet->likes, fleet->like_count) {
    const char *name = like->test->benchmark;
    if (like->test->unit != unit || strncmp(name, prefix, strlen(prefix)) != 0 || nm_groups_find(&tests, "%s", name))
      continue;
    nm_groups_add(&tests, like, "%s", name);
    nm_table_add_column(&table, name + strlen(prefix), NM_COLUMN_NUMBER);
  }
  NM_EACH (const nm_node, node, fleet->nodes, tests.count ? fleet->node_count : 0)
    NM_EACH (const nm_component, part, nm_latest(node)->components, nm_latest(node)->component_count)
      add_device(&table, &tests, node, part);
  nm_document_add_table(document, &table);
  nm_groups_free(&tests);
}

void nm_write_device_figures(const nm_document *document, const nm_fleet *fleet) {
  write_devices(document, fleet, NM_UNIT_BYTES);
  write_devices(document, fleet, NM_UNIT_FLOPS);
}

#include "tests/fleet/network_model.h"

#include "driver/fabric/lines.h"
#include "driver/fabric/schedule.h"
#include "driver/support/pool.h"
#include "suite/inputs.h"

#include <math.h>
#include <stdlib.h>

enum { LARGEST_BYTES = 1 << 20 };

static const double LATENCY_SECONDS = 2e-6;

// The pairs of one round, and how many streams leave and enter each switch while the earlier host of each sends.
typedef struct traffic {
  int *partner, *leaving, *entering;
} traffic;

static int leaf_of(const network_model *model, int host) {
  if (!model->leaf_hosts)
    return 0;
  const int leaves = (model->hosts + model->leaf_hosts - 1) / model->leaf_hosts;
  return model->is_interleaved ? host % leaves : host / model->leaf_hosts;
}

static traffic count_traffic(nm_pool *pool, const network_model *model, int round) {
  const traffic made = {nm_pool_allocate(pool, model->hosts, sizeof(int)),
                        nm_pool_allocate(pool, model->hosts, sizeof(int)),
                        nm_pool_allocate(pool, model->hosts, sizeof(int))};
  nm_pair_hosts(model->hosts, round, made.partner);
  for (int host = 0; host < model->hosts; host++)
    if (made.partner[host] > host && leaf_of(model, host) != leaf_of(model, made.partner[host])) {
      made.leaving[leaf_of(model, host)]++;
      made.entering[leaf_of(model, made.partner[host])]++;
    }
  return made;
}

static double port_rate(const network_model *model, int rank) {
  for (int f = 0; model->slow_ports[f].share > 0; f++)
    if (model->slow_ports[f].rank == rank)
      return model->slow_ports[f].share * model->port_rate;
  return model->port_rate;
}

static double uplink_rate(const network_model *model, int leaf) {
  for (int f = 0; model->thin_uplinks[f].share > 0; f++)
    if (model->thin_uplinks[f].leaf == leaf)
      return model->thin_uplinks[f].share * model->leaf_hosts * model->port_rate;
  return INFINITY;
}

// The streams of an uplink share it equally.
static double pair_rate(const network_model *model, const traffic *load, int host, int rail) {
  const int other = load->partner[host];
  const int first = leaf_of(model, host < other ? host : other);
  const int second = leaf_of(model, host < other ? other : host);
  const double ports =
      fmin(port_rate(model, host * model->rails + rail), port_rate(model, other * model->rails + rail));
  if (first == second)
    return ports;
  return fmin(ports, fmin(uplink_rate(model, first) / load->leaving[first],
                          uplink_rate(model, second) / load->entering[second]));
}

static void require(int status, const nm_error *error) {
  if (status == 0)
    return;
  puts(error->text);
  exit(EXIT_FAILURE);
}

static void add_row(const network_model *model, nm_record_file *file, nm_fabric_row row, double rate, uint64_t key) {
  nm_error error;
  const double share = 1 - model->noise * nm_random_fraction(key, file->rows);
  row.status = NM_STATUS_PASS;
  row.ranks = model->hosts * model->rails;
  row.calls = 1;
  row.sample_count = NM_FABRIC_SAMPLES;
  for (int s = 0; s < row.sample_count; s++)
    row.samples[s] =
        (LATENCY_SECONDS / (row.exchange == NM_PING_PONG ? 1 : 64) + (double)row.bytes / rate / 1e9) / share;
  require(nm_record_file_add(file, nm_fabric_row_line("mpi", "Model CPU", "cpu", &row), &error), &error);
}

static void add_pair_rows(const network_model *model, nm_record_file *file, const traffic *load, int rank, int round,
                          int64_t bytes) {
  const int host = rank / model->rails;
  const int other = load->partner[host];
  for (nm_exchange kind = NM_PING_PONG; kind <= NM_BOTH_WAYS && other != NM_IDLE; kind++) {
    const int64_t in_rounds = kind == NM_PING_PONG ? NM_SMALLEST_BYTES : LARGEST_BYTES;
    if (round ? host < other || kind == NM_ONE_WAY : host < other && bytes != in_rounds)
      add_row(model, file,
              (nm_fabric_row){kind, .round = round, .peer = other * model->rails + rank % model->rails,
                              .bytes = round ? in_rounds : bytes,
                              .is_disturbed = model->busy_host == host + 1 || model->busy_host == other + 1},
              pair_rate(model, load, host, rank % model->rails) *
                  (round && model->slow_rounds >> (round - 1) & 1 ? 0.6 : 1),
              nm_random_bits(model->seed, rank));
  }
}

static void write_rank(const network_model *model, const traffic *rounds, int rank, const char *folder) {
  static const char *const command[] = {"nestmark", "fabric"};
  static const nm_host_health health = {.ecc_corrected = -1, .ecc_uncorrected = -1};
  nm_membership member = {.library = "Model MPI",
                          .rank = rank,
                          .ranks = model->hosts * model->rails,
                          .host = rank / model->rails,
                          .rail = rank % model->rails,
                          .rails = model->rails};
  snprintf(member.launch, sizeof member.launch, "%016llx", (unsigned long long)model->seed);
  json_t *run = nm_fabric_run_line(command, NM_LENGTH(command), NM_NO_FAULT, &health);
  nm_json_set(run, "host", json_sprintf("n%d", model->only_host ? model->only_host : member.host + 1));
  nm_json_set(run, "started", json_string(model->started ? model->started : "2027-01-02T08:00:00Z"));
  nm_record_file file;
  nm_error error;
  require(nm_record_file_open(&file, folder, run, &error), &error);
  require(nm_record_file_add(&file, nm_fabric_launch_line(&member), &error), &error);
  for (int round = 0; round < nm_round_count(model->hosts); round++)
    add_pair_rows(model, &file, &rounds[round], rank, round + 1, 0);
  for (int64_t next = NM_SMALLEST_BYTES; next < 8 * (int64_t)LARGEST_BYTES; next *= 8) {
    const int64_t bytes = next < LARGEST_BYTES ? next : LARGEST_BYTES;
    add_pair_rows(model, &file, rounds, rank, 0, bytes);
    for (nm_exchange kind = NM_ALL_REDUCE; kind <= NM_ALL_TO_ALL && rank == 0; kind++)
      add_row(model, &file, (nm_fabric_row){kind, .peer = -1, .bytes = bytes}, model->port_rate / 2, model->seed);
  }
  // Written as any other line, since waiting for the disk would take most of the time.
  require(nm_record_file_add(&file, json_pack("{ss si}", "type", "end", "rows", file.rows), &error), &error);
  nm_record_file_close(&file);
}

void write_launch(const network_model *model, const char *folder) {
  nm_pool pool = {0};
  traffic *rounds = nm_pool_allocate(&pool, nm_round_count(model->hosts), sizeof *rounds);
  for (int round = 0; round < nm_round_count(model->hosts); round++)
    rounds[round] = count_traffic(&pool, model, round);
  for (int rank = 0; rank < model->hosts * model->rails; rank++)
    write_rank(model, rounds, rank, folder);
  nm_pool_free(&pool);
}

#include "driver/fabric/rank.h"

#include "backends/lost_time.h"
#include "backends/openmp/quotas.h"
#include "driver/fabric/gpu.h"
#include "driver/fabric/messages.h"
#include "driver/fabric/roster.h"
#include "driver/fabric/world.h"
#include "driver/support/memory.h"
#include "suite/inputs.h"

#include <inttypes.h>
#include <math.h>
#include <nestmark/indices.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// A sample at 400 Gb/s then lasts over a millisecond.
enum { LEAST_ROOM_BYTES = 64 << 20 };
enum { POLLS_BETWEEN_CLOCKS = 16 };

static const int64_t default_bytes[NM_TRANSPORT_COUNT] = {[NM_MPI] = 1 << 20, [NM_NCCL] = 1 << 28};

// The process has one rank.
static struct {
  const nm_worker *worker;
  const nm_fabric_request *request;
  uint64_t host; // 0 once all ranks are known to share it
  int round;
  unsigned polls;
  double waiting_since; // 0 until the clock has been read in this step
  nm_thread_times watched_since;
} own;

static _Noreturn void stop_with(const nm_rank_message *message) {
  nm_worker_send(own.worker, message, sizeof *message);
  for (;;)
    pause();
}

void nm_rank_fail(const nm_error *cause) {
  stop_with(&(nm_rank_message){NM_RANK_FAILED, .cause = *cause});
}

void nm_rank_begin(nm_activity activity) {
  own.waiting_since = 0;
  nm_worker_begin_step(own.worker, activity, own.round);
}

// The roll call takes most of the time-out's last third, so that ranks which began to wait at different times meet.
void nm_rank_poll(void) {
  if (++own.polls % POLLS_BETWEEN_CLOCKS)
    return;
  const double now = nm_now();
  const double reserve = fmin(own.request->timeout / 3, 10);
  own.waiting_since = own.waiting_since > 0 ? own.waiting_since : now;
  if (now - own.waiting_since < own.request->timeout - reserve)
    return;
  nm_rank_message message = {.kind = NM_RANK_STALLED};
  nm_rank_begin(NM_POLLING);
  nm_world_call_roll(own.host, 0.8 * reserve, &message.asked, &message.answered);
  stop_with(&message);
}

static void begin_own_work(int round) {
  own.round = round;
  nm_rank_begin(NM_OWN_WORK);
}

static void start_watching(void) {
  own.watched_since = nm_thread_times_before();
}

static bool was_disturbed(void) {
  const nm_thread_times now = nm_thread_times_after();
  double lost = nm_seconds_lost(own.watched_since, now, nm_thread_clock_step());
  return nm_losses_disturb(&lost, 1, &(nm_batch){0}, now.wall - own.watched_since.wall);
}

static void report(const nm_transport *via, const nm_fabric_row *row) {
  nm_rank_message message = {NM_RANK_ROW, .row = *row};
  snprintf(message.transport, sizeof message.transport, "%s", via->name);
  snprintf(message.model, sizeof message.model, "%s", via->device->model);
  snprintf(message.device_id, sizeof message.device_id, "%s", via->device->id);
  nm_worker_send(own.worker, &message, sizeof message);
}

static uint64_t hash_text(uint64_t hash, const char *text) {
  for (; text && *text; text++)
    hash = nm_random_bits(hash, (unsigned char)*text);
  return hash;
}

// Slurm can run several nodes on one machine.
static uint64_t identify_host(void) {
  char name[HOST_NAME_MAX + 1] = "";
  gethostname(name, sizeof name - 1);
  return hash_text(hash_text(1, name), getenv("SLURMD_NODENAME"));
}

static void name_launch(nm_membership *member) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  snprintf(member->launch, sizeof member->launch, "%09" PRIx64 "%08x%08x", (uint64_t)now.tv_sec, (unsigned)now.tv_nsec,
           (unsigned)own.host);
  nm_rank_broadcast(member->launch, sizeof member->launch, 0);
}

// All ranks come to the same refusal.
static int join(nm_team *team, nm_error *refusal) {
  nm_rank_message message = {.kind = NM_RANK_JOINED};
  nm_membership *member = &message.member;
  // CUDA and NCCL start threads of their own.
  const bool has_threads = own.request->transports[NM_NCCL] && nm_pci_gpu_count("") > 0;
  nm_world_start(has_threads, &member->rank, &member->ranks, member->library, sizeof member->library);
  nm_world_equip(team);
  team->rank = member->rank;
  uint64_t *host_of = nm_allocate(member->ranks, sizeof *host_of);
  team->gather(&own.host, sizeof own.host, host_of);
  name_launch(member);
  const int status = nm_roster_make(host_of, member->ranks, team, refusal);
  if (status == 0 && team->is_on_one_host)
    own.host = 0;
  free(host_of);
  member->host = team->host;
  member->rail = team->rail;
  member->rails = team->rails;
  if (status == 0)
    nm_worker_send(own.worker, &message, sizeof message);
  return status;
}

static void measure(const nm_team *team, nm_transport_id id, nm_transport via, const nm_device *device) {
  const nm_backend *backend = nm_backend_get(device->info.backend);
  const int64_t bytes = own.request->largest_bytes ? own.request->largest_bytes : default_bytes[id];
  const int64_t room = nm_min(nm_max(bytes, LEAST_ROOM_BYTES), via.most_messages * bytes);
  nm_error error;
  begin_own_work(0);
  via.device = &device->info;
  via.largest = bytes / (int64_t)sizeof(uint32_t);
  via.room = room / (int64_t)sizeof(uint32_t);
  via.out = backend->allocate(device, bytes, NM_ON_DEVICE, &error);
  via.in = via.out ? backend->allocate(device, room, NM_ON_DEVICE, &error) : NULL;
  if (!via.in)
    nm_rank_fail(&error);
  nm_fabric_measure(team, &via);
  backend->release(via.in, room, NM_ON_DEVICE);
  backend->release(via.out, bytes, NM_ON_DEVICE);
}

// NCCL refuses two ranks on one GPU of what it takes for one host.
static bool shares_gpu(const nm_team *team, const nm_device *gpu) {
  const uint64_t identity = hash_text(hash_text(1, gpu->info.id), getenv("NCCL_HOSTID"));
  const int ranks = team->hosts * team->rails;
  uint64_t *all = nm_allocate(ranks, sizeof *all);
  int holders = 0;
  team->gather(&identity, sizeof identity, all);
  for (int rank = 0; rank < ranks; rank++)
    holders += all[rank] == identity;
  free(all);
  return holders > 1;
}

// Whether every rank can use NCCL. One that cannot says why in a row, unless no host has a GPU and nobody asked.
static bool prepare_gpus(const nm_team *team, const nm_device *cpu, nm_device *gpu) {
  nm_fabric_row row = {NM_ONE_WAY, own.request->chose_transports ? NM_STATUS_ERROR : NM_STATUS_SKIPPED, .peer = -1,
                       .ranks = 1, .reason = {"this nestmark was built without the CUDA Toolkit"}};
  begin_own_work(0);
#if NM_HAVE_CUDA
  bool is_ready = nm_nccl_prepare(gpu, &row.reason) == 0;
#else
  bool is_ready = false;
#endif
  if (shares_gpu(team, gpu) && is_ready) {
    nm_fail(&row.reason, "two ranks landed on %s: start at most one for each GPU", gpu->info.id);
    is_ready = false;
  }
  enum { LACKS, HAS_GPU };
  double some_rank[] = {[LACKS] = !is_ready, [HAS_GPU] = is_ready || nm_pci_gpu_count("") > 0};
  team->maximum(some_rank, NM_LENGTH(some_rank));
  if (!is_ready && (some_rank[HAS_GPU] > 0 || own.request->chose_transports))
    report(&(nm_transport){nm_transport_names[NM_NCCL], .device = &cpu->info}, &row);
  return some_rank[LACKS] == 0;
}

static void measure_gpus(const nm_team *team, const nm_device *cpu) {
  static nm_device gpu;
  if (!prepare_gpus(team, cpu, &gpu))
    return;
#if NM_HAVE_CUDA
  nm_transport via;
  nm_nccl_join(&gpu, team->rank, team->hosts * team->rails, &via);
  measure(team, NM_NCCL, via, &gpu);
  nm_nccl_leave();
#endif
}

// The CPU is not opened, since that would bind the rank: where it runs is the launcher's choice.
static void measure_all(const nm_team *team) {
  static nm_device cpu;
  nm_error error;
  begin_own_work(0);
  if (nm_backend_get(NM_OPENMP)->list(1, &cpu.info, &error) < 0)
    nm_rank_fail(&error);
  if (own.request->transports[NM_MPI])
    measure(team, NM_MPI, nm_world_transport(), &cpu);
  if (own.request->transports[NM_NCCL])
    measure_gpus(team, &cpu);
  team->barrier();
}

void nm_rank_work(nm_worker *worker, void *context) {
  own.worker = worker;
  own.request = context;
  own.host = identify_host();
  nm_team team = {.fault = own.request->fault,
                  .now = nm_now,
                  .start_watching = start_watching,
                  .was_disturbed = was_disturbed,
                  .begin_own_work = begin_own_work,
                  .report = report};
  nm_rank_message last = {.kind = NM_RANK_DONE};
  if (join(&team, &last.cause) == 0)
    measure_all(&team);
  else
    last.kind = NM_RANK_REFUSED;
  last.member.rank = team.rank;
  nm_worker_send(worker, &last, sizeof last);
  free((void *)team.rank_at);
  nm_world_end();
}

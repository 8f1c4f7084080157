// The wavefront schedules: what they take and decline, their geometry, and their results on both targets.
#include <nestmark/recurrence/lu.h>
#include <nestmark/recurrence/relaxation.h>

#include "tests/testing.h"
#include "tests/tiler/wavefront/checks.h"

#define STEPS FOR(t, 0, 9)
#define PLANE FOR(i, 3, n - 3) FOR(j, 3, n - 3)
#define RELAX "A[i][j] = A[i - 1][j] + A[i][j - 1]"

static void relaxations_are_told_from_near_misses(void **state) {
  (void)state;
  static const verdict verdicts[] = {
      {STEPS PLANE RELAX " + B[j][i] * N[i][j] + B[t][0];", NULL},
      {STEPS PLANE "{ w = A[i - 1][j]; w += A[i][j + 1]; A[i][j] += w; A[i][j] /= 3; }", NULL},
      {STEPS PLANE RELAX " + A[i - 3][j];", "within 2 rows"},
      {STEPS PLANE RELAX " + A[j][i];", "within 2 rows"},
      {STEPS PLANE RELAX " + A[i][n - j];", "within 2 rows"},
      {STEPS PLANE RELAX " + A[3][j];", "within 2 rows"},
      {STEPS PLANE "A[i][j] = A[i - 1][j - 1] + A[i + 1][j];", "parallel as it stands"},
      {STEPS PLANE "A[i][j] = A[i][j - 1] + A[i][j + 1];", "parallel as it stands"},
      {STEPS PLANE "{ " RELAX "; A[i][j + 1] *= 2; }", "more than one element"},
      {STEPS PLANE "{ " RELAX " + B[i][j - 1]; B[i][j] = A[i][j]; }", "more than one element"},
      {STEPS PLANE "{ " RELAX " + w; w = A[i][j]; w *= 2; }", "w carries a value"},
      {STEPS PLANE "{ w = A[i - 1][j]; w += A[i][j - 1]; A[i][j] = w; } if (n > 6) B[0][0] = w;", "w is not a matrix"},
      {STEPS PLANE "{ " RELAX "; if (i > 4) A[i][j] *= 2; }", "a condition separates"},
      {STEPS PLANE "if (i != 5) " RELAX ";", "do not fill a box"},
      {STEPS FOR(i, 1, n) FOR(j, 1, i) RELAX ";", "do not fill a box"},
      {STEPS FOR(i, 1, n) "for (int j = 1; j < n; j += 2) " RELAX ";", "do not fill a box"},
      {STEPS FOR(i, 1, n) "{" FOR(j, 1, n) RELAX ";" FOR(j, 1, n) RELAX "; }", "not whole sweeps"},
      {STEPS "{" PLANE RELAX "; if (t > 2) " PLANE RELAX "; }", "not whole sweeps"},
      {STEPS "{" PLANE RELAX "; A[2][3] = A[3][3]; }", "not inside two or three loops"},
  };
  CHECK_VERDICTS(nt_relaxation_pattern, verdicts);
}

#define DIVIDE "A[i][k] /= A[k][k];"
#define UPDATE "A[i][j] -= A[i][k] * A[k][j];"
#define KI FOR(k, 0, n) FOR(i, k + 1, n)
#define MIRRORED(limit) FOR(j, k + 1, limit) "A[i][j] -= A[i][k] * A[j][k];"
#define J FOR(j, k + 1, n)

static void factorisations_are_told_from_near_misses(void **state) {
  (void)state;
  static const verdict verdicts[] = {
      {FOR(k, 0, n) "{" FOR(i, k + 1, n) DIVIDE J FOR(i, k + 1, n) UPDATE "}", NULL},
      {FOR(k, 0, n) "{" J "A[k][j] = A[k][j] / A[k][k];" FOR(i, k + 1, n) J UPDATE "}", NULL},
      {FOR(i, 0, n) FOR(k, 0, i) "{" DIVIDE J UPDATE "}", NULL},
      {FOR(i, 0, n) "{" FOR(j, 0, i) "{" FOR(k, 0, j) UPDATE "A[i][j] /= A[j][j]; }" FOR(j, i, n) FOR(k, 0, i) UPDATE
       "}",
       NULL},
      {KI "{ w = A[i][k]; w = A[i][k] / A[k][k];" J "A[i][j] -= w * A[k][j]; A[i][k] = w; }", NULL},
      {FOR(k, 0, n) "{ A[k][k] = sqrt(A[k][k]);" FOR(i, k + 1, n) "{" DIVIDE MIRRORED(i + 1) "} }", NULL},
      {FOR(k, 0, n) "{ A[k][k] = sqrt(A[k][k]);" FOR(i, k + 1, n) "{" DIVIDE MIRRORED(i) "} }", "not a step"},
      {FOR(k, 0, n) "{ A[k][k] = sqrt(A[k][k]);" FOR(i, k + 1, n) "{" DIVIDE MIRRORED(n) "} }", "not a step"},
      {FOR(k, 0, n) "{ A[k][k] = sqrtf(A[k][k]);" FOR(i, k + 1, n) "{" DIVIDE MIRRORED(i + 1) "} }", "not a step"},
      {KI "{" J UPDATE DIVIDE "}", "does not get the values"},
      {KI "{" DIVIDE DIVIDE J UPDATE "}", "does not get the values"},
      {KI "{" DIVIDE J "{" UPDATE UPDATE "} }", "does not get the values"},
      {KI "{ A[i][k] /= A[i][i];" J UPDATE "}", "does not get the values"},
      {KI "{" DIVIDE J "if (j != 7) " UPDATE "}", "does not get the values"},
      {KI J UPDATE, "does not get the values"},
      {FOR(i, 0, n) "for (int k = i - 1; k >= 0; k--) {" DIVIDE J UPDATE "}", "does not get the values"},
      {KI "{" DIVIDE FOR(j, k, n) UPDATE "}", "not a step"},
      {KI "{" DIVIDE J "A[i][j] += A[i][k] * A[k][j]; }", "not a step"},
      {KI "{" DIVIDE J "A[i][j] -= A[i][k] * A[j][k]; }", "not a step"},
      {KI "{" DIVIDE J "A[i][j] -= A[i][k] * B[k][j]; }", "does not get the values"},
      {KI "{" DIVIDE J "A[i][j] -= (float)A[i][k] * A[k][j]; }", "not a step"},
      {FOR(k, 0, n - 2) FOR(i, k + 1, n) "{" DIVIDE J UPDATE "}", "both factors"},
      {KI "{" DIVIDE FOR(j, k + 1, n - 1) UPDATE "}", "both factors"},
      {KI "{ w = A[i][k] / A[k][k];" J "A[i][j] -= w * A[k][j]; }", "does not get the values"},
      {KI "{ N[i][k] /= N[k][k];" J "N[i][j] -= N[i][k] * N[k][j]; }", "floating-point"},
  };
  CHECK_VERDICTS(nt_lu_pattern, verdicts);
}

typedef struct place {
  int64_t ticket, tile;
  nm_task task;
} place;

// Fails unless exactly one task runs the point.
static place place_of(const nm_relaxation *shape, const nm_round *round, int64_t step, int64_t row, int64_t column) {
  const int64_t front = column + shape->skew * row + nm_drift(shape->radius, shape->skew) * step;
  place found = {.ticket = -1};
  nm_task task;
  for (int64_t ticket = 0; ticket < nm_round_tickets(round); ticket++) {
    if (!nm_task_of_ticket(shape, round, ticket, &task) || step < task.steps.begin || step >= task.steps.end ||
        !nm_span_length(nm_overlap(nm_strip_rows(shape, round, task.strip, nm_span_of(step, 1)), nm_span_of(row, 1))))
      continue;
    assert_int_equal(found.ticket, -1);
    found = (place){ticket, front / round->tile_fronts, task};
    assert_between(found.tile, task.tiles.begin, task.tiles.end - 1);
  }
  assert_true(found.ticket >= 0);
  return found;
}

// The shim runs blocks one at a time, so it cannot show a missing wait.
static void a_task_waits_for_all_that_it_needs_and_only_for_lower_tickets(void **state) {
  (void)state;
  uint64_t seed = 1;
  nm_counter flags[NM_COUNTER_SPACING * 256];
  for (int draws = 0; draws < 20000; draws++) {
    const int radius = draw(&seed, 1, 2), down = draw(&seed, -radius, radius), right = draw(&seed, -radius, radius);
    const nm_relaxation shape = {
        .steps = draw(&seed, 2, 9), .rows = 20, .columns = 20, .radius = radius, .skew = radius + 1};
    const nm_round round = nm_round_at(&shape, 0, draw(&seed, 1, 3), draw(&seed, 4, 9), draw(&seed, 1, 9));
    const int step = draw(&seed, 1, (int)shape.steps - 1), row = draw(&seed, 2, 17), column = draw(&seed, 2, 17);
    const bool same_step = (down < 0 || (down == 0 && right < 0)) && draw(&seed, 0, 1);
    const place later = place_of(&shape, &round, step, row, column);
    const place earlier = place_of(&shape, &round, step - !same_step, row + down, column + right);
    assert_true(earlier.tile <= later.tile && earlier.ticket <= later.ticket);
    bool awaited = false;
    for (int neighbour = 0; neighbour <= NM_TASK_NEIGHBOURS; neighbour++)
      awaited |=
          nm_task_counter(flags, &round, &later.task, neighbour) == nm_task_counter(flags, &round, &earlier.task, 0);
    assert_true(awaited);
  }
}

static void every_tile_of_a_factorisation_follows_those_that_it_needs(void **state) {
  (void)state;
  enum { TILES = 7 };
  nm_counter flags[NM_COUNTER_SPACING * (2 * TILES + 1)];
  bool done[TILES][TILES] = {0};
  for (int ticket = 0; ticket < TILES * TILES; ticket++) {
    const nm_lu_task task = nm_lu_task_of_ticket(NM_UNIT_LOWER, flags, TILES, ticket);
    assert_true(task.row < TILES && task.column < TILES && !done[task.row][task.column]);
    done[task.row][task.column] = true;
    for (int k = 0; k <= nm_min(task.row, task.column); k++)
      assert_true(done[task.row][k] && done[k][task.column]);
  }
}

static void relaxations_leave_the_same_bits(void **state) {
  (void)state;
  CHECK_NEST("reference/polyhedral/seidel-2d.c", "relaxation", 0, {0, 9}, {2, 0}, {2, 2}, {3, 3}, {3, 71}, {35, 301},
             {NM_ROUND_STEPS + 9, 12});
  CHECK_NEST(NEST("sor"), "relaxation", 0, {2, 1, 90}, {2, 90, 1}, {3, 64, 28}, {17, 200, 530});
  CHECK_NEST(NEST("symmetric"), "relaxation", 0, {2, 70, 37}, {2, 300, 411});
  CHECK_NEST(NEST("wide"), "relaxation", 0, {2, 5, 5}, {3, 69, 41}, {19, 150, 390});
  CHECK_NEST(NEST("alignment"), "relaxation", 0, {1, 1}, {66, 31}, {500, 333});
}

static void factorisations_leave_the_same_factors(void **state) {
  (void)state;
  CHECK_NEST("reference/polyhedral/lu.c", "lu", 1e-14, {0}, {1}, {2}, {33}, {64}, {131}, {257});
  CHECK_NEST(NEST("crout"), "lu", 4e-6, {1}, {3}, {81}, {245});
  CHECK_NEST(NEST("cholesky"), "lu", 1e-14, {1}, {2}, {83}, {259});
  CHECK_NEST(NEST("solver"), "lu", 1e-14, {1}, {17}, {170});
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(relaxations_are_told_from_near_misses),
                                     cmocka_unit_test(factorisations_are_told_from_near_misses),
                                     cmocka_unit_test(a_task_waits_for_all_that_it_needs_and_only_for_lower_tickets),
                                     cmocka_unit_test(every_tile_of_a_factorisation_follows_those_that_it_needs),
                                     cmocka_unit_test(relaxations_leave_the_same_bits),
                                     cmocka_unit_test(factorisations_leave_the_same_factors)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

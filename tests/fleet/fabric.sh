#!/usr/bin/env bash
# `nestmark fabric` with real ranks. The arguments after nestmark are "mpi", mpiexec and the program of faulty_mpi.c;
# a build without MPI has none of them.
source "$(dirname "$0")/../driver/lib.sh"

expect_exit 2 "$nestmark" fabric --size 10
says 'multiple of 4'
expect_exit 2 "$nestmark" fabric --transport nvlink
if (($# < 4)); then
  expect_exit 3 "$nestmark" fabric
  says 'module load openmpi'
  skip "this build has no MPI"
fi

declare -r mpiexec=$3 faulty=$4 runs=$scratch/runs
unset "${!SLURM@}"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_odls_base_sigkill_timeout=0 OMPI_MCA_pml=ob1 \
  OMPI_MCA_btl=^openib,ofi,uct ASAN_OPTIONS=detect_leaks=0 # MPI's own leaks

# launch RANKS PROGRAM OPTION...: its exit code is the launcher's, which differs among them.
launch() {
  rm -rf "$runs"
  "$mpiexec" -n "$1" "$2" fabric --transport mpi --size 256 --out "$runs" "${@:3}" >"$scratch/out" 2>"$scratch/err"
}

# Ranks that share cores differ in speed by chance, so only the graver findings are compared.
expect_blamed() {
  "$nestmark" check "$runs" --format csv >"$scratch/out" 2>"$scratch/err" && fail "a broken network passed"
  local -r blamed=$(grep -Ev '^n[0-9]+,INCOMPLETE,.*That was disturbed' "$scratch/out" |
    grep -Eo '^n[0-9]+,(WRONG|HARDWARE|TIMEOUT|INCOMPLETE)' | paste -sd' ')
  [[ $blamed == "$1" ]] || fail "it blames '$blamed', not '$1'"
}

launch 2 "$nestmark" || fail "two sound ranks failed"
for benchmark in latency bandwidth allreduce alltoall; do
  expect_lines "\"net.$benchmark\"" '"size":"bytes=64"' '"status":"pass"'
done
expect_exit 0 "$nestmark" check "$runs"
says '^PASS: .*The nodes were not screened. The network test ran within one host'
expect_exit 3 "$nestmark" check "$runs" --gpus-per-node 0
says 'no record of `nestmark accept`'
expect_exit 3 "$nestmark" check "$runs" --fabric
says 'has not been through the network test'
expect_exit 0 "$nestmark" report "$runs"
says 'net.alltoall +exchange +256 B'
expect_exit 0 "$nestmark" report "$runs" net.latency --format csv
says ',net.latency,ping-pong,peer,bytes=8,"rank=0,peer=1,round=1",pass,[0-9]'
never_says net.bandwidth
PATH=${PATH#*:} expect_exit 0 "$nestmark" plot "$runs" --out "$scratch/plots" # with the real gnuplot
for plot in pairs latency bandwidth; do says "net-$plot-mpi.svg"; done

expect_exit 0 "$nestmark" baseline "$runs" --margin 90%
cp "$scratch/out" "$scratch/limits.csv"
expect_exit 0 "$nestmark" check "$runs" --limits "$scratch/limits.csv"
printf '%s\n' device,benchmark,variant,size,unit,min,max '*,net.latency,,,ns,,0.01' '*,net.allreduce,,,Pbit/s,8,' >"$scratch/limits.csv"
expect_exit 1 "$nestmark" check "$runs" --limits "$scratch/limits.csv"
says '(SLOW|INCOMPLETE): over MPI its rank 1 has a latency of .* above the max'
says 'SLOW: net.allreduce over MPI at bytes=256 is .* below the min of .*, 1000000$'

# Smaller messages do not undo that.
"$mpiexec" -n 2 "$nestmark" fabric --transport mpi --size 8 --out "$runs" >"$scratch/out" 2>"$scratch/err" || fail "the retest failed"
expect_exit 1 "$nestmark" check "$runs" --limits "$scratch/limits.csv"
says 'SLOW: net.allreduce over MPI at bytes=256'

launch 1 "$nestmark" && fail "one rank passed"
says 'only one rank'

for fault in skip last swap nan; do
  launch 2 "$nestmark" --inject "$fault" && fail "--inject $fault passed"
  expect_lines '"status":"wrong"' '"net.alltoall"'
  expect_no_lines '"status":"pass"'
done

export FAULTY_RANK=2
FAULT=corrupt launch 4 "$faulty" && fail "a corrupt byte passed"
expect_blamed n3,WRONG
says 'a message from n3 to n[124] arrived damaged.* word 2 .* bits 0x100 differ'
for outcome in dies,INCOMPLETE hangs,TIMEOUT deaf,TIMEOUT; do
  FAULT=${outcome%,*} launch 4 "$faulty" --timeout 3s && fail "a rank that ${outcome%,*} passed"
  expect_blamed "n3,${outcome#*,}"
done

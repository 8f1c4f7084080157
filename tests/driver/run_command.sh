#!/usr/bin/env bash
# `nestmark run` as a user meets it: bad input, exit codes, signals and the environment.
source "$(dirname "$0")/lib.sh"

declare -ra small=(for.triad --backend openmp --size 1000 --profile quick)

# The exit code, the text of the one line on standard error, and the arguments. No work may start.
refuses() {
  run_expecting "$1" "${@:3}"
  [[ $(<"$scratch/err") == *"$2"* && $(wc -l <"$scratch/err") == 1 ]] || fail "run ${*:3} did not say: $2"
  [[ ! -s $scratch/out && ! -e $scratch/runs ]] || fail "run ${*:3} started work"
}

refuses 2 "did you mean 'reshuffle'" reshufle
refuses 2 "did you mean 'reduce.sum.f32'" reduce.sum.f23
refuses 2 "did you mean 'for.triad/tuned'" for.triad/tunde
refuses 2 "no benchmark matches 'zz*'" 'zz*'
refuses 2 "did you mean '--profile'" --profiel quick
refuses 2 "did you mean 'quick'" --profile quik
refuses 2 "choose from openmp, cuda, reference" --backend vulkan
refuses 2 "--size needs a value" --size
refuses 2 "it is negative" --size -4
refuses 2 "overflows" --size 2^63
refuses 2 "bad size '4k'" --size 4k
refuses 2 "did you mean 'n'" for.triad --size m=4
refuses 2 "bad --threads '0'" --threads 0
refuses 2 "from 1 to 4096" --threads 4097
refuses 2 "at most 256 times" --size={1..257}
refuses 2 "bad size '1?2': write" --size $'1\n2'
refuses 2 "overflows" --size "$(printf 9%.0s {1..2000})"
refuses 2 "below 10^9" --timeout 1e9
refuses 2 "bad --budget 'soon'" --budget soon
refuses 2 "none of the chosen variants" reshuffle/serial --size 2^20 --backend openmp
refuses 3 "needs 17592186044416 bytes" for.triad --backend openmp --size 2^40
refuses 3 "of host memory" reshuffle --backend openmp --size 2^62
refuses 3 "cannot write to the folder /dev/null/runs" "${small[@]}" --out /dev/null/runs
CUDA_VISIBLE_DEVICES=-1 refuses 3 "cannot use the GPU" --backend cuda
NESTMARK_ISA=mmx refuses 2 "this CPU runs only generic" "${small[@]}"

CUDA_VISIBLE_DEVICES=-1 run_expecting 0 for.triad --size 1000 --profile quick
grep -q "the GPU half did not run" "$scratch/out" || fail "the missing GPU is not explained"
expect_lines '"type":"end"' '"exit_code":0'
expect_lines '"benchmark":"ceiling.triad"' '"size":"n=1000"' '"status":"pass"'

run_expecting 0 for.triad --backend openmp --size={1..256} --dry-run
says 'n=256 '
run_expecting 0 "${small[@]}" --dry-run
[[ ! -e $scratch/runs ]] && grep -q "grid-stride" "$scratch/out" || fail "--dry-run"

run_expecting 0 "${small[@]}" --inject last --exit-zero
expect_lines '"type":"end"' '"exit_code":1'

# Nothing was validated, so nothing has passed.
run_expecting 3 ceiling.read --backend openmp --size 1000 --inject nan

run_expecting 0 for.triad --backend reference --size 1000
expect_no_lines '"backend":"openmp"'

SLURMD_NODENAME=secret-node SLURM_JOB_ID=424242 run_expecting 0 "${small[@]}"
expect_lines '"host":"secret-node"' '"job_id":"424242"'
SLURMD_NODENAME=secret-node SLURM_JOB_ID=424242 run_expecting 0 "${small[@]}" --anonymize "--out=$scratch/runs"
for private in secret-node '"job_id"' "$scratch" "$(dirname "$nestmark")/"; do expect_no_lines "$private"; done

# libgomp narrows the mask to one CPU before main, which must not make the baseline a one-core one.
cores=$("$nestmark" topo | grep cores)
[[ $(OMP_PROC_BIND=true "$nestmark" topo | grep cores) == "$cores" ]] || fail "OMP_PROC_BIND hides cores"
first_cpu=$(taskset -cp $$ | grep -o '[0-9]*' | sed -n 2p)
[[ $(taskset -c "$first_cpu" "$nestmark" topo) == *" 1 allowed"* ]] || fail "the affinity mask is ignored"
KMP_WARNINGS=off OMP_THREAD_LIMIT=1 refuses 3 "started 1 of 2 threads" "${small[@]}" --threads 2
OMP_NUM_THREADS=1 OMP_DYNAMIC=true OMP_MAX_ACTIVE_LEVELS=0 run_expecting 0 "${small[@]}" --threads 2

run_expecting 3 --backend openmp --budget 0.3s
expect_lines '"unreached"' 'the budget of 0.3 s was spent'

declare -ra long=(run --backend openmp --out "$scratch/runs")
for signal in INT TERM HUP; do
  expect_exit 3 interrupted "$signal" '"status":"pass"' "${long[@]}"
  says 'stopped by a signal .*the record keeps the [1-9][0-9]* of'
  expect_lines '"unreached"' 'stopped by a signal'
  expect_no_lines '"status":"error"'
  expect_lines '"type":"end"' '"exit_code":3'
done
expect_exit 137 interrupted KILL '"status":"pass"' "${long[@]}"
expect_lines '"status":"pass"'
expect_no_lines '"type":"end"'

# A full disk.
(ulimit -f 2 && run_expecting 3 "${small[@]}" --exit-zero)
grep -q "cannot write the record" "$scratch/err" || fail "a failed write is not reported"

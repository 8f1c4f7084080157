#!/usr/bin/env bash
# One task for each GPU: under Slurm's variables, and under Open MPI where that is installed.
source "$(dirname "$0")/lib.sh"

export STAND_IN_GPUS=4 SLURMD_NODENAME=n2

# Each argument is the CUDA_VISIBLE_DEVICES of one task.
launch() {
  local -i rank=0
  local visible
  rm -rf "$scratch/runs"
  for visible in "$@"; do
    SLURM_STEP_TASKS_PER_NODE="1,$#(x2)" SLURM_NODEID=2 SLURM_LOCALID=$rank CUDA_VISIBLE_DEVICES=$visible \
      "$nestmark" accept "${briefly[@]}" &>/dev/null &
    rank+=1
  done
  wait
}

launch 0 1 2 3
check_expecting 0 --gpus-per-node 4 --expect n2
expect_lines '"rank":3' '"index":0,"id":"GPU-n2-3"'
(($(record_lines '"ceiling.triad"' '"backend":"openmp"' | grep -c '"device_id":"numa0"') == 1)) || fail "the CPU ran twice"
rm "$(grep -l '"rank":2' "$scratch"/runs/*)"
check_expecting 3
says 'only 3 of its 4 tasks'

launch 0 1 1 3
check_expecting 3 --gpus-per-node 4
says 'GPU-n2-1.*two tasks landed'
says '3 tested, 4 expected'

# sbatch sets a rank too, but starts one task.
STAND_IN_GPUS=2 SLURM_LOCALID=0 SLURM_TASKS_PER_NODE=2 accept_expecting 0 --gpus-per-node 2

# The shell of `srun -n4 --pty bash` is task 0 of 4, and the others never run.
in_srun_shell() { SLURM_STEP_TASKS_PER_NODE=4 SLURM_NODEID=0 SLURM_LOCALID=0 accept_expecting "$@"; }
in_srun_shell 3
says 'INCOMPLETE: this is task 0 of 4, and tested only part of the node'
export STAND_IN_GPUS=0
in_srun_shell 3 --gpus-per-node 4
says '0 tested, 4 expected'
STAND_IN_BUS=4 in_srun_shell 3
in_srun_shell 0 --gpus-per-node 0

rm -rf "$scratch/runs"
declare -rA idle_code=([accept]=3 [run]=0)
for command in accept run; do
  SLURM_LOCALID=1 expect_exit "${idle_code[$command]}" "$nestmark" "$command" --out "$scratch/runs"
  says 'task 0 measures the CPU'
  [[ ! -e $scratch/runs ]] || fail "a second task ran the CPU half"
done

first_cpu=$(taskset -cp $$ | grep -o '[0-9]*' | sed -n 2p)
if [[ $(STAND_IN_BOUND=1 "$nestmark" topo) != *" 1 installed"* ]]; then
  STAND_IN_BOUND=1 STAND_IN_GPUS=1 STAND_IN_NUMA=99 expect_exit 3 taskset -c "$first_cpu" "$nestmark" accept "${briefly[@]}"
  says 'a launch problem: only 1 of'
  says 'GPU 0 .*a launch problem: none of the cores near it'
fi
rm -rf "$scratch/runs"
PATH=/nonexistent expect_exit 0 "$(type -P taskset)" -c "$first_cpu" "$nestmark" run ceiling.read --size 1000 --threads 4 \
  --backend openmp --profile quick --out "$scratch/runs"
check_expecting 3
says 'a launch problem: 4 threads had fewer CPUs'

[[ $(mpirun --version 2>&1) == *"Open MPI"* ]] || exit 0
rm -rf "$scratch/runs"
SLURM_LOCALID=0 STAND_IN_GPUS=3 STAND_IN_SLOW=2 expect_exit 0 \
  mpirun --allow-run-as-root --oversubscribe --bind-to none -n 3 "$nestmark" accept "${briefly[@]}" --exit-zero
check_expecting 1 --gpus-per-node 3
says 'SLOW: GPU 2'
never_says INCOMPLETE

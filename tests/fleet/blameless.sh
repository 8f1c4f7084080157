#!/usr/bin/env bash
# Other processes, and settings, which can make sound hardware look slow or wrong.
source "$(dirname "$0")/lib.sh"

export STAND_IN_GPUS=1
declare -r limits=$scratch/limits.csv
declare -ra small=(for.triad/plain --backend openmp --size 1000 --profile quick)

accept_expecting 0
expect_no_lines disturbed
expect_exit 0 "$nestmark" baseline "$scratch/runs"
cp "$scratch/out" "$limits"

NVIDIA_TF32_OVERRIDE=0 accept_expecting 0 --limits "$limits"

# Two samples in three are disturbed, which would move the median.
STAND_IN_BUSY=2 accept_expecting 0 --limits "$limits"
expect_lines '"ceiling.triad"' '"backend":"openmp"' '"samples_s":[0.002,0.002,0.001,0.002,' '"disturbed_samples":[0,1,3,4,'
expect_lines '"stress.memory"' '"window":1' '"samples_s":[0.002,0.001' '"disturbed_samples":[0]'
expect_no_lines '"disturbed"'

STAND_IN_BUSY=3 accept_expecting 3 --limits "$limits"
says 'INCOMPLETE: numa0: ceiling.triad: disturbed: another process'
never_says SLOW
expect_lines '"stress.memory"' '"backend":"openmp"' '"disturbed"'
expect_exit 3 "$nestmark" baseline "$scratch/runs"
never_says ',ceiling.triad,'

run_expecting 0 "${small[@]}"
mv "$scratch/runs" "$scratch/quiet"
STAND_IN_BUSY=3 run_expecting 0 "${small[@]}"
says '^PASS: .* validated, [0-9]+ disturbed'
says '^ *for.triad .*pass, disturbed'
says '^ *ceiling.triad .* disturbed'
expect_exit 3 "$nestmark" compare "$scratch/quiet" "$scratch/runs"
says 'not established: for.triad/plain .*, disturbed'
expect_exit 0 "$nestmark" report "$scratch/quiet" "$scratch/runs" --format csv
says ',for.triad,plain,.*,pass,0.001,'
never_says disturbed

# NVML gives process ids of another namespace, unless it is told otherwise.
STAND_IN_PROCESSES=2 STAND_IN_SLOW=0 accept_expecting 3 --limits "$limits"
says 'INCOMPLETE: GPU 0 .*disturbed by another process on the GPU'
never_says SLOW
STAND_IN_PROCESSES=0 accept_expecting 0

# The second process is a neighbour's, which copies to this GPU, unless it is known to be another program.
as_second_task() { STAND_IN_GPUS=2 SLURM_STEP_TASKS_PER_NODE=2 SLURM_NODEID=0 SLURM_LOCALID=1 accept_expecting 3; }
STAND_IN_PROCESSES=2 as_second_task
never_says disturbed
STAND_IN_PROCESSES=2 STAND_IN_OTHER_PID=0 as_second_task
never_says disturbed
STAND_IN_PROCESSES=2 STAND_IN_OTHER_PID=$$ as_second_task
says disturbed

STAND_IN_PROGRAM_XID=0 accept_expecting 3
says 'INCOMPLETE: GPU 0 .*Xid 31 is a program.s fault, and not the test.s'
STAND_IN_PROGRAM_XID=0 STAND_IN_FAULT=0 accept_expecting 1
says 'HARDWARE: GPU 0 .*Xid 31'

STAND_IN_GPUS=2 STAND_IN_BAD_PEER=0 accept_expecting 1
says 'WRONG: GPU 0 .*ceiling.p2p to GPU 1'
STAND_IN_GPUS=2 STAND_IN_BAD_PEER=0 STAND_IN_IOMMU=0 accept_expecting 3
says 'INCOMPLETE: GPU 0 .*ceiling.p2p to GPU 1: .*while the IOMMU translates'
STAND_IN_GPUS=2 STAND_IN_IOMMU=0 accept_expecting 0
expect_exit 0 "$nestmark" baseline "$scratch/runs"
cp "$scratch/out" "$scratch/pair.csv"
STAND_IN_GPUS=2 STAND_IN_IOMMU=0 STAND_IN_SLOW=0 accept_expecting 1 --limits "$scratch/pair.csv"
check_expecting 1 --format csv
says 'INCOMPLETE: GPU 0 .*ceiling.p2p is .*Likely cause: the IOMMU'

STAND_IN_FULL=0 STAND_IN_C2C=0 accept_expecting 3
says 'INCOMPLETE: GPU 0 .*the memory is occupied.*page cache'
# Half of it is free, which on a GPU with memory of its own would be too little.
STAND_IN_FULL=0 STAND_IN_INTEGRATED=0 accept_expecting 0

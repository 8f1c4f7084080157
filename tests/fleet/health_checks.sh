#!/usr/bin/env bash
# The examples of a Slurm prolog and of a check for NHC, with an scontrol and a `die` that only say what they were given.
source "$(dirname "$0")/lib.sh"

declare -r examples=$(dirname "$0")/../../slurm
export STAND_IN_GPUS=1 SLURMD_NODENAME=n1 TMPDIR=$scratch

scontrol() { echo "scontrol $*"; }
die() { echo "die $*"; }
export -f scontrol

sed "s|nestmark=/.*|nestmark='$nestmark'|; s|expected=(.*|expected=(--gpus-per-node 1 --memory 0.01%)|" \
  "$examples/prolog.sh" >"$scratch/prolog.sh"
SLURM_JOB_PARTITION=gpu CUDA_VISIBLE_DEVICES=5 expect_exit 0 bash "$scratch/prolog.sh"
never_says scontrol
SLURM_JOB_PARTITION=gpu STAND_IN_XID=0 expect_exit 1 bash "$scratch/prolog.sh"
says '^scontrol update NodeName=n1 State=DRAIN Reason=nestmark: HARDWARE: GPU 0 .*Xid 48'
SLURM_JOB_PARTITION=shared STAND_IN_XID=0 expect_exit 0 bash "$scratch/prolog.sh"

source "$examples/nestmark.nhc"
NESTMARK=$nestmark expect_exit 1 check_nestmark --gpus-per-node 2 --memory 0.01%
says '^die 1 check_nestmark: INCOMPLETE: GPUs are missing: 1 tested, 2 expected'

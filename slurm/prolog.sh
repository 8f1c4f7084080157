#!/bin/bash
# An example of a Slurm prolog: a quick check before each job, which drains a node that fails it. Slurm then requeues
# the job. Change the three settings, and name the file as Prolog in slurm.conf.
set -u

declare -r nestmark=/usr/local/bin/nestmark
declare -ra expected=(--gpus-per-node 8 --expect-ports 8)
# The check needs the whole node, so it suits only a partition with OverSubscribe=EXCLUSIVE.
declare -r partition=gpu

[[ ${SLURM_JOB_PARTITION:-} == "$partition" ]] || exit 0

# A prolog has no PATH, and Slurm shows it only the job's GPUs.
export PATH=/usr/local/bin:/usr/bin:/bin
unset CUDA_VISIBLE_DEVICES

declare reason
reason=$("$nestmark" accept --quick "${expected[@]}" 2>&1) && exit 0
scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN Reason="nestmark: $reason"
exit 1

#!/usr/bin/env bash
# `accept` on one node, with each way in which a device can let it down.
source "$(dirname "$0")/lib.sh"

accept_expecting 0
says '^PASS: .*Speed was not judged'
expect_lines '"benchmark":"stress.memory"' '"device_id":"numa' '"window":2' '"status":"pass"'

# From pilot to limits, and back.
export STAND_IN_GPUS=1
accept_expecting 0
expect_exit 0 "$nestmark" baseline "$scratch/runs"
cp "$scratch/out" "$scratch/limits.csv"
check_expecting 0 --limits "$scratch/limits.csv"
never_says 'not judged against'
expect_exit 0 "$nestmark" report "$scratch/runs"
STAND_IN_SLOW=0 accept_expecting 1 --limits "$scratch/limits.csv"
says 'SLOW: GPU 0 .* ceiling.triad is .* below the min of .*limits.csv:2'
STAND_IN_GPUS=0 accept_expecting 3 --limits "$scratch/limits.csv"
says "no device is called 'Stand-in G1'"
for limits in /dev/null "$scratch/absent.csv"; do
  accept_expecting 2 --limits "$limits"
  [[ ! -e $scratch/runs ]] || fail "work started without limits"
done

STAND_IN_GPUS=8 STAND_IN_SLOW=5 accept_expecting 1
says 'SLOW: GPU 5 .* 66.7% below the median of 8'
never_says 'SLOW: GPU [^5]'

# However short the time, each window validates a call.
accept_expecting 0 --soak 0.000001s
expect_lines '"benchmark":"stress.mma"' '"window":2' '"validated_calls":1'

STAND_IN_ALIAS=0 accept_expecting 1
says 'WRONG: GPU 0 .*stress.memory in window 1: index [0-9]+ is 0x.*bits 0x[0-9a-f]+ differ, on SM'
expect_no_lines '"stress.memory"' '"backend":"cuda"' '"window":1' '"status":"pass"'
if [[ -n $(record_lines stress.fma) ]]; then # the CPU has fused multiply-adds
  STAND_IN_NAN=0 accept_expecting 1
  says 'stress.fma in window 1: index 7 is 0x7ff8'
  STAND_IN_DRIFT=0 accept_expecting 1
  says 'WRONG: GPU 0 .*stress.fma'
fi
accept_expecting 0 --inject last --exit-zero
says '^WRONG'
expect_no_lines '"status":"pass"'
check_expecting 2
says 'made with --inject'

STAND_IN_FULL=0 accept_expecting 3
says 'INCOMPLETE: GPU 0 .*the memory is occupied'

STAND_IN_GPUS=2 STAND_IN_HANG=1 accept_expecting 3 --timeout 1s
says 'TIMEOUT: GPU 1'
expect_lines '"device_id":"GPU-here-0"' '"stress.mma"' '"status":"pass"'
expect_lines '"type":"end"'

# Likewise where NVML hangs.
STAND_IN_NO_NVML=2 accept_expecting 3 --timeout 1s
says 'TIMEOUT: the search for GPUs timed out'
expect_lines '"stress.memory"' '"backend":"openmp"' '"status":"pass"'

STAND_IN_GPUS=2 STAND_IN_MUTE=1 accept_expecting 3 --timeout 1s
says 'TIMEOUT: GPU 1'
expect_lines '"device_id":"GPU-here-0"' '"stress.mma"' '"status":"pass"'
expect_lines '"device_id":"GPU-here-1"' '"ceiling.triad"' '"status":"pass"'

STAND_IN_FAULT=0 accept_expecting 3
says 'INCOMPLETE: GPU 0 .*ceiling.triad: .*illegal memory access'
(($(record_lines '"status":"error"' | wc -l) == 1)) || fail "a fault cost more than its own row"

STAND_IN_BROKEN=0 accept_expecting 3
says 'fallen off the bus'
STAND_IN_GPUS=0 STAND_IN_BUS=4 accept_expecting 3
says '0 tested, 4 on the PCI bus; the driver does not answer'
accept_expecting 3 --gpus-per-node 2
says '1 tested, 2 expected'

export STAND_IN_GPUS=0
HWLOC_SYNTHETIC='pack:2 [numa] core:2 pu:1' accept_expecting 3
says 'hwloc described another machine'
expect_lines '"device_id":"numa1"' '"threads":2' '"stress.memory"' '"status":"pass"'

# A soak that is stopped keeps the windows that it has finished.
stop_soak() {
  expect_exit "$1" interrupted "$2" '"window":1' accept "${briefly[@]}" --soak 2s
  expect_lines '"window":1' '"status":"pass"'
  check_expecting 3
  says "$3"
}

stop_soak 3 INT 'stopped by a signal'
stop_soak 137 KILL 'without its end line'

(ulimit -f 1 && accept_expecting 3 --exit-zero)
says 'cannot write the record'
check_expecting 3 --expect "$(hostname)"

# Many writers of one name in one folder, in the same second.
rm -rf "$scratch/runs"
for _ in {1..20}; do "$nestmark" accept "${briefly[@]}" &>/dev/null & done
wait
(($(record_lines '"type":"end"' | wc -l) == 20)) || fail "a record was overwritten"

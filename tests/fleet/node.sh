#!/usr/bin/env bash
# The links between GPUs, the host's ports and memory, a GPU's own peaks, the quick check and what a contract needs.
source "$(dirname "$0")/lib.sh"

export STAND_IN_GPUS=3 STAND_IN_NVLINKS=4
accept_expecting 0
for pair in 0:1 0:2 1:0 1:2 2:0 2:1; do
  expect_lines '"ceiling.p2p"' "\"device_id\":\"GPU-here-${pair%:*}\"" "\"peer\":\"${pair#*:}\"" '"status":"pass"'
done
expect_lines '"ceiling.allreduce"' 'gpus=3' '"status":"pass"'
check_expecting 0 --format html --system 'Big <Iron>' --reference PO-17
for text in 'System: Big &#60;Iron&#62;' 'Reference: PO-17' 'For the supplier' 'For the customer' microcode \
  "Each device.*s ceilings" 'The network was not tested'; do says "$text"; done
check_expecting 3 --fabric
says 'has not been through the network test'
check_expecting 0 --format prometheus
says '^nestmark_bandwidth_bytes_per_second\{host="[^"]+",device="GPU-here-2",benchmark="ceiling.p2p",peer="1"\} 64000$'
if type -P promtool >/dev/null; then promtool check metrics <"$scratch/out" || fail "promtool refuses it"; fi

STAND_IN_SLOW_PEER=2 STAND_IN_SLOW=0 accept_expecting 1
says 'SLOW: GPU 0 .*ceiling.p2p .* the link to GPU 2'
never_says 'link to GPU [01]'
STAND_IN_NVLINK_DOWN=1 STAND_IN_NVLINK_ERRORS=2 accept_expecting 1
says 'HARDWARE: GPU 1 .*1 of its 4 NVLinks are down'
says 'WARN: GPU 2 .*NVLink errors during the test'
STAND_IN_NVLINK_ASLEEP=0 STAND_IN_NVLINK_UNLISTED=1 accept_expecting 1
says 'HARDWARE: GPU 1 .*it has 3 active NVLinks, where the median of 3 like it is 4'
never_says 'HARDWARE: GPU [02]'
# A node without any may have been bought so, unless its like have them.
STAND_IN_NO_BRIDGES=1 SLURMD_NODENAME=n1 accept_expecting 0
SLURMD_NODENAME=n2 expect_exit 0 "$nestmark" accept "${briefly[@]}"
check_expecting 1 --list-failed
says '^n1$'
check_expecting 0 --waive n1:nvlink-down
export STAND_IN_GPUS=1
STAND_IN_NO_LIBRARY=1 accept_expecting 0
says 'WARN: GPU 0 .*ceiling.gemm.bf16: no such library; so it was not tested'

# Ports and the host's ECC counters, from a made-up /sys. The test's end sees the second tree.
export STAND_IN_GPUS=0 STAND_IN_ROOT=$scratch/before STAND_IN_LATER_ROOT=$scratch/after
put() { mkdir -p "$(dirname "$scratch/$1")" && echo "$2" >"$scratch/$1"; }
port() {
  put "$1/sys/class/infiniband/$2/ports/1/state" "$3"
  put "$1/sys/class/infiniband/$2/ports/1/rate" "$4 Gb/sec (4X NDR)"
  put "$1/sys/class/infiniband/$2/ports/1/counters/symbol_error" "$5"
}
for tree in before after; do
  port $tree mlx5_0 '4: ACTIVE' 400 70
  port $tree mlx5_1 '1: DOWN' 10 0
  port $tree mlx5_2 '4: ACTIVE' 400 0 # a virtual function of the first
  mkdir -p "$scratch/$tree/sys/class/infiniband/mlx5_2/device/physfn/infiniband/mlx5_0"
  put $tree/sys/devices/system/edac/mc/mc0/ce_count 5
  put $tree/sys/devices/system/edac/mc/mc0/ue_count 0
done
put before/sys/class/dmi/id/product_serial 'S123  '
put before/proc/cpuinfo $'processor\t: 0\nmicrocode\t: 0x2b000590'
SLURMD_NODENAME=n1 accept_expecting 0 --expect-ports 1
says '^ +n1 +S123 +n/a +0x2b000590 +1, 400 Gb/s +5$'
SLURMD_NODENAME=n2 expect_exit 0 "$nestmark" accept "${briefly[@]}"
check_expecting 1 --expect-ports 2
says '1 of the 2 expected ports are active: mlx5_0:1 at 400 Gb/s, mlx5_1:1 DOWN'
port before mlx5_0 '4: ACTIVE' 200 67
put after/sys/devices/system/edac/mc/mc0/ce_count 7
SLURMD_NODENAME=n3 expect_exit 0 "$nestmark" accept "${briefly[@]}"
says 'WARN: errors on port mlx5_0:1 during the test: 3'
says "WARN: corrected errors in the host's memory during the test: 2"
check_expecting 1 --list-failed
says '^n3$'
for tree in before after; do port $tree mlx5_0 '4: ACTIVE' 400 65535; done
accept_expecting 0
says 'WARN: the symbol_error counter of port mlx5_0:1 is full'
put before/sys/class/infiniband/mlx5_0/ports/1/counters/link_downed 255
accept_expecting 3
says 'INCOMPLETE: the link_downed counter of port mlx5_0:1 is full'
port after mlx5_0 '1: DOWN' 10 70
put after/sys/devices/system/edac/mc/mc0/ue_count 1
accept_expecting 1
says 'HARDWARE: the link of port mlx5_0:1 went down'
says "HARDWARE: uncorrected errors in the host's memory during the test: 1"
unset STAND_IN_ROOT STAND_IN_LATER_ROOT

accept_expecting 0
sed -i -E 's/"cores_installed":[0-9]+,"cores_allowed":[0-9]+/"cores_installed":1,"cores_allowed":1/
  s/"memory_bytes":[0-9]+/"memory_bytes":540000000000/' "$scratch"/runs/*.jsonl
check_expecting 0 --expect-cores 1 --expect-memory 512GB
says '^PASS'
check_expecting 1 --expect-cores 2 --expect-memory '0.55 TiB'
says 'HARDWARE: it has 1 cores, where 2 are expected'
says 'HARDWARE: it has 503 GiB of memory, where 563 GiB'
check_expecting 2 --expect-memory 512

# The stand-in's calls take 1 ms. With an H100's facts, and as much work as is given here, it is judged as an H100.
as_h100() {
  STAND_IN_GPUS=1 accept_expecting 0
  sed -i -E 's/"capability":"0.0","multiprocessors":2/"capability":"9.0","multiprocessors":132,"memory_bus_bits":5120,"max_memory_mhz":2619/
    /"backend":"cuda"/!b; s/"cached"//
    /ceiling.triad/s/"bytes":[0-9]+/"bytes":'"$1"'e6/; /ceiling.h2d/s/"bytes":[0-9]+/"bytes":'"$2"'e6/
    /ceiling.gemm.bf16/s/"flops":[0-9]+/"flops":'"$3"'e9/' "$scratch"/runs/*.jsonl
}
as_h100 3100 55 790
check_expecting 0
says "3 were judged against the GPU's own peak"
as_h100 3100 37 790 # a sound link on a busy host
check_expecting 0
as_h100 2600 27 300
check_expecting 1
says 'SLOW: GPU 0 .*ceiling.triad is 2600 GB/s, 78% of its own peak of 3352'
says 'SLOW: GPU 0 .*ceiling.h2d .* 43% of its own peak of 63.01'
says 'SLOW: GPU 0 .*ceiling.gemm.bf16 .* 28% of its own peak of 1081344'
check_expecting 0 --waive below-peak

export STAND_IN_GPUS=1
mkdir "$scratch/temporary"
TMPDIR=$scratch/temporary STAND_IN_XID=0 expect_exit 1 "$nestmark" accept --quick --memory 0.01%
[[ $(cat "$scratch/out" "$scratch/err") =~ ^HARDWARE:\ GPU\ 0[^$'\n']*Xid\ 48[^$'\n']*$ ]] || fail "not one line of reason"
[[ -z $(ls "$scratch/temporary") ]] || fail "a quick check left a record behind"
expect_exit 2 "$nestmark" accept --quick --soak 1h
SLURMD_NODENAME=other expect_exit 0 "$nestmark" accept --quick --memory 0.01% --out "$scratch/runs"
check_expecting 3 --waive below-peak
says 'a quick check, which is no acceptance'

#!/usr/bin/env bash
# Every hand-written variant is right at lengths that fill no warp, block or vector, in every instruction set.
source "$(dirname "$0")/lib.sh"

declare -ra benchmarks=(reshuffle reduce for ceiling.{read,copy,triad,fma})
declare -ra sizes=(--size 0 --size 1 --size 31 --size 33 --size 10007)

check() {
  run_expecting 0 --backend "$backend" --profile quick "$@"
  expect_lines "\"backend\":\"$backend\"" '"status":"pass"'
}

# Short sums that inherit the rounding of long ones.
check poly.atax --size m=8,n=90000
check poly.2mm --size ni=4,nj=4,nk=90000,nl=9000

if [[ $backend == cuda ]]; then
  check "${benchmarks[@]}" ceiling.{mma,h2d,d2h,launch} "${sizes[@]}"
  # Each of the tuned kernels that the size chooses between.
  check reshuffle/{aos,soa}-tuned reduce for.triad --size 100002 --size 1000003 --size 7000004
  exit
fi

for isa in generic avx2 avx512; do
  NESTMARK_ISA=$isa "$nestmark" topo &>/dev/null || continue
  NESTMARK_ISA=$isa check "${benchmarks[@]}" "${sizes[@]}" --threads 1
  # On a machine with tiny caches, small sizes take the paths that stream from memory.
  NESTMARK_ISA=$isa HWLOC_SYNTHETIC='l3:1(size=64kB) l2:3(size=16kB) core:1 pu:1' OMP_WAIT_POLICY=passive \
    check reshuffle/{aos,soa}-tuned reduce.{sum,product.f64,min.i64,max.f32} for.triad --size 100003
  expect_lines "\"isa\":\"$isa\"" '"synthetic":true' '"threads":3'
done

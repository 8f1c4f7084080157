#!/usr/bin/env bash
# make compiles all of a target's files again if its flags.make changes, which a further nest must not cause. The
# arguments are cmake, the checkout, and options for cmake.
source "$(dirname "$0")/../driver/lib.sh"

touch "$scratch"/{mine,other}.c
declare -ra configure=("$1" -S "$2" -B "$scratch/build" -G 'Unix Makefiles' -DNESTMARK_{CUDA,MPI,TESTS}=OFF "${@:3}")

flags_with() {
  expect_exit 0 "${configure[@]}" "-DNESTMARK_KERNELS=$1"
  find "$scratch/build" -name flags.make | sort | xargs -d '\n' cat >"$2"
}

flags_with "'$scratch/mine.c'" "$scratch/before"
flags_with "'$scratch/mine.c' '$scratch/other.c' trsm" "$scratch/after"
grep -q NM_ISA= "$scratch/before" || fail "no flags were found"
diff "$scratch/before" "$scratch/after" || fail "the flags changed"

#!/usr/bin/env bash
# Whole programs print the same once they are tiled, and run their own loops only where they must. CUDA runs on the shim.
# Usage: programs.sh TILER SOURCE_FOLDER C_COMPILER CXX_COMPILER
set -euo pipefail

declare -r tile=$1 cc=$3 cxx=$4 programs=$2/tests/tiler/programs
declare -ra flags=("-I$2/runtime" "-I$programs" -Wall -Wextra -Werror -Wno-unknown-pragmas -Wno-psabi -fno-builtin-y1)
declare -ra shim=(-std=c++17 -w -fno-exceptions "-I$2/runtime" "-I$2/tests/tiler/shim" -x c++)
scratch=$(mktemp -d "$PWD/programs-XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "FAILED: $*"
  exit 1
}

# agrees NAME MAIN: ./tiled prints what is expected, and "source" as often as the first line of MAIN says.
agrees() {
  ./tiled >printed
  grep -v '^source$' printed | diff expected - || fail "$1 prints something else"
  head -1 "$programs/$2" | grep -q "run $(grep -c '^source$' printed) times" || fail "$1: $(grep -n source printed)"
}

"$cc" "${flags[@]}" -DN=30 "$programs/scops.c" -o original
./original >expected
for target in openmp cuda; do
  "$tile" "$programs/scops.c" -DN=30 --target $target --emit program -o out.c 2>warnings
  sed -i 's/if (!(.*nm_scops_scop.*{$/& puts("source");/' out.c
  if [[ $target == cuda ]]; then
    "$cxx" "${shim[@]}" -c out_kernels.cu
    "$cc" "${flags[@]}" out.c out_kernels.o -lm -o tiled
  else
    "$cc" "${flags[@]}" -fopenmp out.c -lm -o tiled
  fi
  agrees "scops.c for $target" scops.c
done
! "$cc" "${flags[@]}" -DN=31 -c out.c 2>message && grep -q 'tile again' message || fail "another N goes unnoticed"

"$cc" "${flags[@]}" -c "$programs/calls.c"
"$cc" "${flags[@]}" calls.o "$programs/functions.c" -o original
./original >expected
for target in openmp cuda; do
  "$tile" "$programs/functions.c" --target $target -o out.c
  sed -i 's/^static .*_source(.*{$/& puts("source");/' out.c
  if [[ $target == cuda ]]; then
    "$cxx" "${shim[@]}" -c out.c
    "$cc" calls.o out.o -lm -o tiled
  else
    "$cc" "${flags[@]}" -fopenmp calls.o out.c -lm -o tiled
  fi
  agrees "the drop-ins for $target" calls.c
done

#!/usr/bin/env bash
# `nestmark run --references`: a saved reference judges as a new one does, and no other is used in its place.
source "$(dirname "$0")/lib.sh"

declare -r folder=$scratch/saved
declare -ra common=(--backend openmp --profile quick --references "$folder")
declare -ra gemm=(poly.gemm/tuned --size 33 "${common[@]}")
declare -r recalled='read from --references'

run_expecting 0 "${gemm[@]}" --anonymize
expect_no_lines "$recalled"
expect_no_lines "$scratch"
declare -ra files=("$folder"/*)
[[ ${#files[@]} == 1 && ${files[0]} == */poly.gemm-*.reference ]] || fail "saved ${files[*]}"
cp "${files[0]}" "$scratch/whole"

run_expecting 0 "${gemm[@]}"
expect_lines '"backend":"reference"' '"status":"skipped"' "$recalled"
expect_lines '"variant":"tuned"' '"status":"pass"'
run_expecting 1 "${gemm[@]}" --inject last

run_expecting 0 "${gemm[@]}" --seed 2
expect_no_lines "$recalled"
run_expecting 0 poly.gemm/tuned --size 34 "${common[@]}"
expect_no_lines "$recalled"

is_replaced() {
  run_expecting 0 "${gemm[@]}"
  grep -q "is damaged" "$scratch/err" || fail "$1 went unnoticed"
  expect_no_lines "$recalled"
  cmp "${files[0]}" "$scratch/whole" || fail "$1 was not replaced"
}

truncate --size -1 "${files[0]}"
is_replaced "a short file"
printf '\x7f' | dd of="${files[0]}" bs=1 seek=$(($(stat -c %s "${files[0]}") - 1)) conv=notrunc status=none
is_replaced "a huge bound"

run_expecting 3 poly.gemm --references /dev/null/saved
grep -q "cannot write to the folder /dev/null/saved" "$scratch/err" || fail "a bad folder is not named"

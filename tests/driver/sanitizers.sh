#!/usr/bin/env bash
# compute-sanitizer finds no bad access and no race at small odd sizes. The third argument is validate_once.
source "$(dirname "$0")/lib.sh"

declare -r validate_once=$3
type -P compute-sanitizer >/dev/null || skip "compute-sanitizer is not on the PATH"

# A pattern and a size; without one, the quick profile's. The larger ones reach kernels that small sizes do not use.
declare -ra parts=(
  'reshuffle 33' 'reshuffle/*-tuned 17001' 'reduce 33' 'reduce 40009' 'for 4099' 'ceiling 33'
  'poly/plain 21' 'poly/tiled' 'poly/tiled-all-barriers 21' 'poly.gemm/tiled-full-grid 21'
  'poly/tuned' 'poly.atax/tuned m=19,n=4111' 'poly.syrk/tuned n=21,m=999'
  'poly.jacobi-2d/tuned tsteps=20,n=701' 'poly.fdtd-2d/tuned tmax=21,nx=301,ny=301'
)
export HWLOC_SYNTHETIC='core:1 pu:1' # or all would bind to the first core

# The sanitizer spends its time on the host, so the parts run side by side.
declare -a arguments
declare -A logs
for tool in memcheck racecheck; do
  for part in "${!parts[@]}"; do
    read -ra arguments <<<"${parts[part]}"
    log=$scratch/$tool-$part
    {
      compute-sanitizer --tool "$tool" --error-exitcode 9 "$validate_once" "${arguments[@]}" &>"$log" &&
        echo "$tool ${parts[part]}: $(grep validated "$log"), $(grep -oE '0 (errors|hazards)' "$log" | head -n 1)"
    } &
    logs[$!]=$log
  done
done
for process in "${!logs[@]}"; do
  wait "$process" || {
    head -n 20 "${logs[$process]}" >"$scratch/out"
    cp "${logs[$process]}" "$scratch/err"
    fail "$(basename "${logs[$process]}")"
  }
done

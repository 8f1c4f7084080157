#!/usr/bin/env bash
# An installation that has been moved still runs, plots, tiles and serves a CMake project, with nothing from the checkout.
# Usage: install.sh CMAKE BUILD CUDA_COMPILER CUDA_ARCHITECTURES
set -euo pipefail

declare -r cmake=$1 build=$2
declare source scratch
source=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "FAILED: $*"
  exit 1
}

type -P gnuplot >/dev/null && declare -r can_plot=yes || declare -r can_plot=
"$cmake" --install "$build" --prefix "$scratch/first" >/dev/null
mv first moved
PATH=$scratch/moved/bin:${PATH//$source\/.deps/\/nonexistent}

if ldd moved/bin/nestmark moved/bin/nestmark-tile | grep -F -e "$source/" -e "not found"; then
  fail "a library comes from the checkout"
fi
nestmark run for.triad --profile quick --backend openmp --out runs >out
[[ -z $can_plot ]] || compgen -G 'runs/*/speedup-for.svg' >/dev/null || fail "no plot: $(tail -n 3 out)"

declare -a flags
read -ra flags < <(nestmark-tile --cflags)
[[ ${flags[*]} == *"$scratch/moved/"* ]] || fail "--cflags names ${flags[*]}"
nestmark-tile moved/share/doc/nestmark/examples/distances.c --target openmp -o tiled.c
${CC:-cc} -O1 -fopenmp "${flags[@]}" -c tiled.c
"$source/tests/install/package.sh" "$cmake" "$scratch/moved" "${@:3}"

grep -qF '.B \-\-profile' moved/share/man/man1/nestmark.1 || fail "the man page lacks run's options"

source moved/share/bash-completion/completions/nestmark
completes() {
  local -a COMP_WORDS=("${@:2}") COMPREPLY=()
  local -i COMP_CWORD=$(($# - 2))
  _nestmark "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
  [[ ${COMPREPLY[0]:-} == "$1" ]] || fail "'${*:2}' completes to '${COMPREPLY[*]}', not $1"
}
set +e
completes report nestmark rep
completes --profile nestmark run --prof
completes standard nestmark run --profile st
completes for.triad nestmark run for.tr
completes --schedule nestmark-tile my.c --sch

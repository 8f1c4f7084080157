#!/usr/bin/env bash
# One function may have a region of every pattern, so all the headers that the patterns name must compile together.
# The arguments are build-nest.sh and the checkout.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Those that end in _instance.h are templates, which need macros of their own.
includes() {
  grep -rhoE --include='*.c' "\"[a-z_]+/[a-z_]+\\.$2\"" "$1/tiler/patterns" | grep -v _instance | tr -d '"' | sort -u |
    while read -r header; do
      [[ ! -f $1/runtime/nestmark/$header ]] || echo "#include <nestmark/$header>"
    done
}

includes "$2" cuh >cuda.cc
{
  echo '#include <nestmark/openmp.h>'
  includes "$2" h
} >openmp.c
grep -q contraction cuda.cc
grep -q stencil openmp.c
touch descriptor.c reference.c
bash "$1"

#!/usr/bin/env bash
# Builds the examples and tests/install/user against an installation, and runs them; those for the GPU where there is
# one.
# Usage: package.sh CMAKE PREFIX CUDA_COMPILER CUDA_ARCHITECTURES
set -euo pipefail

declare -r cmake=$1 prefix=$2 nvcc=$3 architectures=$4

prints() {
  [[ $("user/$1") == "$2" ]] || {
    echo "FAILED: $1 does not print $2"
    exit 1
  }
}

"$cmake" -S "$(dirname "$0")/user" -B user -DCMAKE_PREFIX_PATH="$prefix" -DEXAMPLES="$prefix/share/doc/nestmark/examples" \
  -DCMAKE_CUDA_COMPILER="${nvcc:-NOTFOUND}" -DCMAKE_CUDA_ARCHITECTURES="$architectures" --no-warn-unused-cli >/dev/null
"$cmake" --build user --parallel "$(nproc)" >/dev/null

prints examples/nearest 'point 700, at a distance of 5'
prints examples/integral 3.1415926536
user/guest
if ldd user/guest | grep hwloc; then
  echo "FAILED: the runtime needs hwloc"
  exit 1
fi

prints configured 4321
echo '#define ONES 9' >'user/my headers/ones.h'
"$cmake" --build user --target configured >/dev/null
prints configured 4329

[[ -n $nvcc ]] || exit 0
declare -i status=0
user/reuse || status=$?
if ((status == 77)); then
  echo "There is no GPU, so the CUDA programs were only built"
  exit 0
fi
((status == 0))
prints examples/nearest_cuda 'point 700, at a distance of 5'
prints examples/integral_cuda 3.1415926536

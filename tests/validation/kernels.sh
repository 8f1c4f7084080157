#!/usr/bin/env bash
# What KERNELS selects, in a checkout whose path has a space. The arguments are cmake and the checkout.
source "$(dirname "$0")/../driver/lib.sh"

declare -r cmake=$1 checkout="$scratch/my checkout"
mkdir -p "$checkout/my kernels"
ln -s "$2/reference" "$checkout/reference"
touch "$checkout"/my{,.hand}.c "$checkout"/{my.warp,alone}.cu "$checkout"/{dot,trsm.mine,two.parts}.c \
  "$checkout/my kernels/far.c"
cat >"$checkout/CMakeLists.txt" <<PROJECT
cmake_minimum_required(VERSION 3.25)
project(kernels NONE)
include("$2/suite/polyhedral/Kernels.cmake")
foreach(kind own_nests user_nests hand_files)
  list(LENGTH \${kind} count)
  list(TRANSFORM \${kind} REPLACE ".*my checkout/(reference/polyhedral/)?" "")
  message("\${kind} \${count} \${\${kind}}")
endforeach()
PROJECT

selecting() { expect_exit "${2:-0}" "$cmake" -S "$checkout" -B "$checkout/build" "-DNESTMARK_KERNELS=$1"; }

selecting ''
says '^own_nests 17 .*gemm'
selecting all
says '^own_nests 54 '
selecting 'trsm poly.adi gemm reference/polyhedral/durbin.c'
says '^own_nests 20 .*adi.*durbin.*trsm'
selecting 'trsm;adi'
says '^own_nests 19 .*adi.*trsm'
selecting "my.warp.cu my.c my.hand.c two.parts.c trsm.mine.c 'my kernels/far.c' my.c"
says '^own_nests 18 .*trsm'
says '^user_nests 3 my.c;two.parts.c;my kernels/far.c$'
says '^hand_files 3 my.warp.cu;my.hand.c;trsm.mine.c$'
selecting dot.c
says '^own_nests 16 '
says "not the suite's nest"
selecting choleski 1
says "choleski"
selecting alone.cu 1
says 'alone.cu'

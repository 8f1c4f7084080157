#!/usr/bin/env bash
# A step of the build takes one line, unless it warns or fails.
source "$(dirname "$0")/lib.sh"

declare -ra quietly=(env -u VERBOSE "$(dirname "$0")/../../cmake/quietly.sh" "$scratch/build/log" Building)

expect_exit 0 "${quietly[@]}" seq 400
[[ ! -s $scratch/out && $(wc -l <"$scratch/err") == 1 && $(wc -l <"$scratch/build/log") == 400 ]] || fail "it is not quiet"
expect_exit 0 "${quietly[@]}" echo 'my.c:3:1: warning: this statement runs on one thread'
says 'warnings: 1, in '
expect_exit 7 "${quietly[@]}" sh -c 'echo "[ 50%] Building a.o"; echo "a.c:1: error: no" >&2; exit 7'
says 'a.c:1: error: no'
never_says '50%'

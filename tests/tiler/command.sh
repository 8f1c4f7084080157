#!/usr/bin/env bash
# nestmark-tile as people use it. Usage: command.sh BUILD_FOLDER SOURCE_FOLDER C_COMPILER CMAKE
set -euo pipefail

declare -r build=$1 source=$2 cc=$3 cmake=$4
declare -r example=$source/examples/distances.c
declare tile=$build/nestmark-tile
declare -a cflags
scratch=$(mktemp -d "$PWD/command-XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "FAILED: $*"
  exit 1
}

# refuses CODE MESSAGE ARGUMENT...: that exit code, one line that holds the message, and no out.c.
refuses() {
  local -i status=0
  "$tile" "${@:3}" 2>message || status=$?
  ((status == $1)) && [[ $(wc -l <message) == 1 && ! -e out.c ]] && grep -qF -- "$2" message ||
    fail "${*:3}: exit $status, $(cat message)"
}

printf 'void f(int n, double x[n]) {\n#pragma scop\n  x[n] = 1;\n#pragma endscop\n}\n' >bad.c
refuses 2 "bad.c:3:3: subscript 1 of 'x' goes out of bounds" bad.c --target cuda -o out.c
refuses 2 'cannot read absent.c' absent.c --target cuda -o out.c
refuses 2 'give --target' "$example" -o out.c
refuses 2 "takes openmp or cuda, not 'hip'" "$example" --target hip -o out.c
refuses 2 "not '32,0'" "$example" --target cuda --tile 32,0 -o out.c
refuses 2 "from 1 to 65536" "$example" --target cuda --tile 65537 -o out.c
refuses 2 "up to 12 numbers" "$example" --target cuda --tile 1,2,3,4,5,6,7,8,9,10,11,12,13 -o out.c
refuses 2 "not '-4'" "$example" --target cuda --grid -4 -o out.c
refuses 2 "unknown option '--explian'" "$example" --target cuda --explian -o out.c
refuses 2 "'--target' needs a value" "$example" --target
refuses 2 'would overwrite the input' bad.c --target cuda -o ./bad.c
refuses 2 "whole number of seconds from 1 on, not '0'" "$example" --target cuda --time-limit 0 -o out.c
refuses 3 'cannot write absent/out.c' "$example" --target cuda -o absent/out.c
(ulimit -f 1 && refuses 3 'cannot write out.c: File too large' "$example" --target cuda -o out.c)
mkfifo pipe
# The pipe's only reader is gone before the first write.
(exec 3<>pipe 4>pipe 3<&- && ! "$tile" "$example" --target cuda >&4 2>message) && grep -q 'output: Broken pipe' message ||
  fail "a closed pipe: $(cat message)"

# A sanitizer cannot start under a limit on memory.
if (ulimit -v 60000 && "$tile" --version) &>/dev/null; then
  printf ';%.0s' {1..1000} >long.c
  for _ in {1..10}; do cat long.c long.c >longer.c && mv longer.c long.c; done
  (ulimit -v 60000 && refuses 3 'out of memory' long.c --target cuda -o out.c)
fi

# Few of isl's operations, each of them slow.
cat >slow.c <<'C'
void f(int n, double x[300 * n]) {
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        x[97 * i + 89 * j + 83 * k] += x[79 * i + 73 * j + 71 * k + 5] + x[67 * i + 61 * j + 59 * k];
#pragma endscop
}
C
refuses 2 'slow.c:1:1: the loop nest is too intricate: it needs more than the limit of 1 s' slow.c --target cuda \
  --time-limit 1 -o out.c

cat >main.c <<'C'
#include <stdio.h>
void distances(int n, int m, int d, const float P[n][d], const float Q[m][d], float D[n][m]);
int main(void) {
  const float P[1][2] = {{1, 1}}, Q[2][2] = {{4, 5}, {-4, 13}};
  float D[1][2];
  distances(1, 2, 2, P, Q, D);
  printf("%g %g\n", D[0][0], D[0][1]);
}
C

# The drop-in has the source's name for the linker, even where a header of the output declares that name too.
eval "cflags=($("$tile" --cflags))"
for pair in div:name-div norm:name-norm smooth:name-entry; do
  "$tile" "$source/tests/tiler/faults/${pair#*:}.c" --target openmp -o named.c
  "$cc" -fopenmp -Wall -Wextra -Werror "${cflags[@]}" -c named.c
  symbols=$(nm named.o)
  grep -q " T ${pair%:*}\$" <<<"$symbols" || fail "the drop-in for ${pair#*:}.c defines no ${pair%:*}"
done

# The output is a drop-in, from the build tree and from an installation that has been moved.
for part in tiler runtime; do "$cmake" --install "$build/$part" --prefix installed >/dev/null; done
mv installed "moved on"
for tile in "$tile" "moved on/bin/nestmark-tile"; do
  "$tile" "$example" --target openmp --explain -o tiled.c >explanation
  grep -q '^Schedule: ' explanation || fail "$tile explains nothing"
  eval "cflags=($("$tile" --cflags))"
  "$cc" -O3 -fopenmp -Wall -Wextra -Werror "${cflags[@]}" -c tiled.c
  "$cc" main.c tiled.o -fopenmp -lm -o program
  [[ $(./program) == '5 13' ]] || fail "the drop-in from $tile prints $(./program)"
done
[[ $(realpath "${cflags[0]#-I}") == "$(realpath "moved on")/include" ]] || fail "the installed --cflags is ${cflags[*]}"
[[ $(cd "moved on" && bin/nestmark-tile --cflags) == -Iinclude* ]] || fail "--cflags has a space that it could avoid"

# Headers come from beside the source and from -I, and make learns of them.
mkdir 'my headers' sources
echo '#define FACTOR (2 * SCALE)' >'my headers/factor.h'
echo 'typedef float real;' >sources/real.h
printf '#include "real.h"\n#include <factor.h>\nvoid f(real *x) {\n#pragma scop\n*x *= FACTOR;\n#pragma endscop\n}\n' >sources/f.c
"$tile" sources/f.c -I 'my headers' -DSCALE=21 --target openmp -o f.c --depfile f.d
grep -qF 'x[0] *= 2 * 21;' f.c && [[ $(<f.d) == 'f.c: sources/real.h my\ headers/factor.h ' ]] || fail "-I and -D: $(<f.d)"
refuses 2 'sources/f.c:2:10: ' sources/f.c --target openmp -o out.c
refuses 2 'give -o OUT.c' "$example" --target cuda --emit program -o out.cu
CC=false refuses 2 'the preprocessor' "$example" --target openmp -o out.c

#!/usr/bin/env bash
# `compare --programs` with real runs. Whether a row is found the same depends on the machine, so that is not asserted.
source "$(dirname "$0")/lib.sh"

declare -ra row=(for.triad/plain --backend openmp --size 1000 --threads 1)
export TMPDIR=$scratch/temporary
mkdir "$TMPDIR"

# build NAME COMMAND: a program that runs the command, with nestmark's arguments in "$@".
build() {
  printf '#!/usr/bin/env bash\n%s\n' "$2" >"$scratch/$1"
  chmod +x "$scratch/$1"
}

# A build whose records say that every sample took 9 s.
build slow "${nestmark@Q} \"\$@\"; sed -i -E '/\"samples_s\"/s/[0-9.]+(e-[0-9]+)([],])/9\2/g' \"\$3\"/*.jsonl"
expect_exit 1 "$nestmark" compare --programs "$nestmark" "$scratch/slow" "${row[@]}" --out "$scratch/runs"
says '^  slower: for.triad/plain n=1000 on openmp'
cp "$scratch/out" "$scratch/live"
grep -qs '"turn":true' "$scratch/runs/new/turn-00002.jsonl" || fail "the turns are not kept"
! grep -qs ceiling.triad "$scratch"/runs/old/* || fail "a turn ran a ceiling that was not chosen"
expect_exit 1 "$nestmark" compare "$scratch/runs/old" "$scratch/runs/new"
cmp "$scratch/live" "$scratch/out" || fail "the kept records give another verdict"
expect_exit 3 "$nestmark" compare --programs "$nestmark" "$nestmark" "${row[@]}" --out "$scratch/runs"
says 'is not empty'

# A build that knows nothing of turns.
build earlier "exec env -u NESTMARK_TURN ${nestmark@Q} \"\$@\""
expect_exit 0 "$nestmark" compare --programs "$scratch/slow" "$scratch/earlier" "${row[@]}"
says '^PASS: 1 faster'

build wrong "exec ${nestmark@Q} run --inject last \"\${@:2}\""
expect_exit 1 "$nestmark" compare --programs "$nestmark" "$scratch/wrong" "${row[@]}"
says '^WRONG'
expect_exit 3 "$nestmark" compare --programs "$nestmark" "$nestmark" "${row[@]}" --budget 0.1s
expect_exit 2 "$nestmark" compare --programs "$nestmark" "$scratch/absent" "${row[@]}"
says 'cannot run .*absent: No such file'
expect_exit 2 "$nestmark" compare --programs "$nestmark" "$nestmark" for.traid
says "left no record: .*did you mean 'for.triad'"
[[ -z $(ls -A "$TMPDIR") ]] || fail "temporary files are left"

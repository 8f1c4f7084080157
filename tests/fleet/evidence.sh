#!/usr/bin/env bash
# What a sign-off rests on: every record in the folder, the limits that each attempt ran under, and the soak.
source "$(dirname "$0")/lib.sh"

export STAND_IN_GPUS=1
declare -r limits=$scratch/limits.csv
declare record name

checksum() { sha256sum | cut -c-64; }

# Moves the records into the past, since attempts are ordered by the second. Then `accept` runs again.
declare -i year=2000
retest_expecting() {
  year+=1
  sed -i "/\"started\":\"200/!s/\"started\":\"..../\"started\":\"$year/" "$scratch"/runs/*.jsonl
  expect_exit "$1" "$nestmark" accept "${briefly[@]}" "${@:2}"
}

accept_expecting 0
record=$(echo "$scratch"/runs/*.jsonl)
for name in a.jsonl.gz a.JSONL.bak .a.jsonl.Xy12 earlier.tar.xz earlier.zip a.json renamed; do
  cp "$record" "$scratch/runs/$name"
  [[ $name != *z && $name != *.zip ]] || gzip -c "$record" >"$scratch/runs/$name"
  check_expecting 3
  says "INCOMPLETE: .*$name may hold records, and was not read"
  rm "$scratch/runs/$name"
done
touch "$scratch"/runs/{._a.jsonl,a.jsonl.sha256,n1-7.txt.gz,notes.json}
check_expecting 0
says "Z +$(checksum <"$record")"
gzip "$record"
check_expecting 3
expect_exit 2 "$nestmark" report "$scratch/runs"
says 'jsonl.gz may hold records'

# The stand-in's triad moves 192 kB/s, or a third of that.
write_limit() { printf 'device,benchmark,variant,size,unit,min\nStand-in*,ceiling.triad,,,kB/s,%s\n' "$1" >"$limits"; }
write_limit 180
declare -r strict=$(checksum <"$limits")
STAND_IN_SLOW=0 accept_expecting 1 --limits "$limits"
check_expecting 1
says 'judged against the limits that they ran under'

write_limit 50
check_expecting 0 --limits "$limits"
says 'WARN: GPU 0 .*ceiling.triad is .* which failed the limit that it ran under: min 0.00018'
STAND_IN_SLOW=0 retest_expecting 0 --limits "$limits"
for format in text html; do
  check_expecting 0 --limits "$limits" --format "$format"
  says "was SLOW under the limits that it ran with \(SHA-256 ${strict::12}\)"
  says 'WARN: the limit on ceiling.triad of .* was loosened: from min 0.00018 to min 5e-05'
  says "$(checksum <"$limits")"
  says "$(sha256sum "$scratch"/runs/*.jsonl | cut -c-64 | LC_ALL=C sort -u | checksum)"
  for record in "$scratch"/runs/*.jsonl; do says "$(checksum <"$record")"; done
  never_says 'was PASS'
done
STAND_IN_SLOW=0 retest_expecting 0
check_expecting 0
says 'WARN: the limit .* to none'

accept_expecting 0
retest_expecting 0 --limits "$limits"
write_limit 180
check_expecting 0 --limits "$limits"
says 'kept no limits, and by the present ones is PASS'
says 'note: the limit .* was tightened'
says 'note: the limits have changed'
says '^PASS'
write_limit 50.0 # the same limits in another file
check_expecting 0 --limits "$limits"
never_says 'have changed'

accept_expecting 0 --soak 0.05s
check_expecting 3 --soak 4h
says 'INCOMPLETE: it ran a soak of 0.05s, where 4h is required'
check_expecting 2 --soak soon
retest_expecting 0
check_expecting 3
says 'INCOMPLETE: it ran a soak of 0.02s, where 0.05s is required: the longest in the fleet'
check_expecting 0 --soak 0.02s
says 'WARN: it ran a soak of 0.02s, which replaces an attempt of 0.05s'
says 'Required soak: 0.02s'
# As a plain `accept` writes it: a longer load, but no soak.
sed -i 's/"load_s":0.02,"windows":2/"load_s":5.0,"windows":1/' "$scratch"/runs/*.jsonl
check_expecting 3
says 'it ran no soak, where 0.05s is required'

accept_expecting 0
sed -i 's/"windows":2/"windows":1/; s/"started":"..../"started":"2000/' "$scratch"/runs/*.jsonl
expect_exit 0 "$nestmark" run ceiling.read --backend openmp --size 1000 --profile quick --out "$scratch/runs"
check_expecting 3 --gpus-per-node 0
says 'INCOMPLETE: a record of `nestmark run` does not replace'

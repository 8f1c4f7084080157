#!/usr/bin/env bash
# Records and limits that version 0.1.0 wrote, on the stand-in GPUs, a CPU and an H100, open whole and are judged on
# what they hold.
source "$(dirname "$0")/lib.sh"

declare -r old=$(dirname "$0")/0.1.0

expect_exit 0 "$nestmark" check "$old/sound.jsonl" --limits "$old/limits.csv" --gpus-per-node 1 --expect n1
says '^PASS: n1. Of 16 figures, 11 were judged against'
expect_exit 0 "$nestmark" baseline "$old/sound.jsonl"
cmp -s "$scratch/out" "$old/limits.csv" || fail "the record gives other figures than it did"
expect_exit 3 "$nestmark" check "$old/no-telemetry.jsonl"
says 'INCOMPLETE: GPU 0 .*its ECC readings are absent'
expect_exit 1 "$nestmark" check "$old/xid.jsonl"
says 'HARDWARE: GPU 0 .*Xid 79'

sed '/"window":2/s/"pcie_width":16/"pcie_width":4/' "$old/sound.jsonl" >"$scratch/narrowed.jsonl"
expect_exit 1 "$nestmark" check "$scratch/narrowed.jsonl"
says 'x4 of x16'
sed 's/"max_pcie_width":16/"max_pcie_width":8/; s/"pcie_width":16/"pcie_width":8/' "$old/sound.jsonl" >"$scratch/x8.jsonl"
expect_exit 0 "$nestmark" check "$scratch/x8.jsonl"

expect_exit 3 "$nestmark" check "$old/sound.jsonl" --expect-ports 1
says 'INCOMPLETE: its record says nothing of ports'

expect_exit 0 "$nestmark" check "$old/run-h100.jsonl"
says 'not from `nestmark accept`'

# reports_as_before NAME CODE: beside each record of `run` lie these columns of the CSV that 0.1.0 made of it.
reports_as_before() {
  local -r record=$old/run-$1.jsonl
  local format
  expect_exit "$2" "$nestmark" report "$record" --format csv
  cut -d, -f6-19 "$scratch/out" | diff - "$old/run-$1.csv" || fail "$record gives other rows than it did"
  for format in text html; do expect_exit "$2" "$nestmark" report "$record" --format "$format"; done
}

reports_as_before cpu 0
reports_as_before h100 0
reports_as_before wrong 1

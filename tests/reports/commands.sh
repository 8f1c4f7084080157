#!/usr/bin/env bash
# The exit codes and messages of report, plot and compare. Usage: commands.sh NESTMARK
set -euo pipefail
declare -r nestmark=$1
declare folder
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# record ID STATUS SECONDS
record() {
  printf '{"type":"run","format":1,"id":"%s","host":"node1"}\n' "$1"
  printf '{"type":"row","benchmark":"for.triad","variant":"plain","role":"classic","backend":"cuda","device":"G1",'
  printf '"device_id":"a","size":"n=1","status":"%s","unit":"GB/s","bytes":1e9,' "$2"
  printf '"library":{"name":"SomeBLAS 1.2","kernel":"Narrow"},'
  printf '"samples_s":[%s,%s,%s,%s,%s,%s]}\n' "$3" "$3" "$3" "$3" "$3" "$3"
  printf '{"type":"end","rows":1,"exit_code":0}\n'
}

# expect CODE TEXT ARGUMENT...
expect() {
  local -r code=$1 text=$2
  local -i status=0
  "$nestmark" "${@:3}" >output 2>&1 || status=$?
  if ((status != code)) || ! grep -qF -- "$text" output; then
    echo "nestmark ${*:3}: expected exit $code and '$text', got exit $status and:"
    cat output
    exit 1
  fi
}

record 1 pass 0.5 >good.jsonl
record 2 pass 0.55 >slow.jsonl
record 3 wrong 0.5 >wrong.jsonl
head -c -20 good.jsonl >cut.jsonl
: >empty.jsonl

expect 0 'PASS: 1 of 1 row' report good.jsonl
expect 0 ',0.5,0.5,0.5,6,2,GB/s,' report good.jsonl 'for.*' --format csv
expect 0 '\toprule' report good.jsonl --format latex --baseline cuda/plain
expect 0 'libraries were SomeBLAS 1.2, on its Narrow kernels' report good.jsonl --format md
expect 0 '</html>' report good.jsonl --format html
expect 1 'nestmark: WRONG' report wrong.jsonl --format md
expect 3 'nestmark: cut.jsonl:3: the record is cut off' report cut.jsonl
expect 3 ',incomplete,' report cut.jsonl --format csv
expect 2 'empty.jsonl:1: the file is empty' report empty.jsonl
expect 2 'cannot read absent.jsonl' report good.jsonl absent.jsonl
expect 2 "did you mean 'for.triad'" report good.jsonl for.traid
expect 2 "did you mean 'plain'" report good.jsonl --baseline plian
expect 2 "did you mean 'latex'" report good.jsonl --format latx
expect 2 'name a record' report
expect 0 '\label{tab:nestmark-for-1-gpu}' report good.jsonl for --size 1 --format latex --fragment
expect 0 '| GB/s |' report good.jsonl --device g1 --backend cuda --format md
expect 0 'rate &  & time & ' report good.jsonl --format latex --columns rate,time,peer
expect 2 "did you mean 'speedup'" report good.jsonl --columns time,speedpu
expect 2 'need another format' report good.jsonl --fragment --format csv
expect 2 'no selected row has the size 1024' report good.jsonl --size 2^10
expect 2 "no selected row is of the device '3'" plot good.jsonl --device 3
expect 2 "no selected row is of the backend 'openmp'" plot good.jsonl --backend openmp

expect 2 "unknown format 'bitmap'" plot good.jsonl --format bitmap
expect 3 'cannot write to the folder' plot good.jsonl --out good.jsonl/plots
expect 1 'nothing to plot' plot wrong.jsonl
mkdir many
for n in {1..12}; do record "$n" pass 0.5 | sed "s/node1/node$n/" >"many/$n.jsonl"; done
expect 3 'nothing to plot' plot many
sed s/node1/node13/ good.jsonl >many/13.jsonl
expect 2 'at most 12 are plotted' plot many
expect 0 'the page has no plots: the records are of 13 machines' report many --format html

expect 0 'PASS: 1 same' compare good.jsonl good.jsonl
expect 0 'PASS: 1 faster' compare slow.jsonl good.jsonl
expect 1 'slower: for.triad/plain n=1 on cuda, +10%' compare good.jsonl slow.jsonl
expect 0 ',same,' compare good.jsonl slow.jsonl --margin 25% --format csv
expect 3 'no row passed on both sides' compare good.jsonl good.jsonl --backend openmp
expect 3 'INCOMPLETE' compare good.jsonl cut.jsonl
expect 2 'empty.jsonl:1' compare good.jsonl .
expect 2 'such as 5%' compare good.jsonl slow.jsonl --margin 0.05
expect 2 'is a third' compare good.jsonl slow.jsonl wrong.jsonl
expect 1 '<failure type="slower"' compare good.jsonl slow.jsonl --format junit
expect 2 '--budget goes with --programs' compare good.jsonl slow.jsonl --budget 1m
expect 2 'needs OLD and NEW' compare good.jsonl

#!/usr/bin/env bash
# nestmark-screen, on an sbatch that runs each job at once: a test must not submit jobs to a real cluster.
source "$(dirname "$0")/lib.sh"

mkdir -p "$scratch/bin"
cat >"$scratch/bin/sbatch" <<'SBATCH'
#!/usr/bin/env bash
for option; do
  [[ $option == --* ]] || break
  [[ $option != --nodelist=* ]] || export SLURMD_NODENAME=${option#*=}
  [[ $option != --job-name=nestmark-fabric ]] || { echo "$@" >"$FABRIC_JOB" && exec ${FABRIC_RUNS:-false}; }
  [[ $option != --wrap=true ]] || exit 0
  shift
done
[[ -n ${SLURMD_NODENAME:-} ]] || exec bash "$@"
[[ $SLURMD_NODENAME != "${DOWN:-}" ]] || exit 1
SLURM_JOB_ID=$$ bash "$@" &>/dev/null
echo "$$;cluster"
SBATCH
cat >"$scratch/bin/scontrol" <<'SCONTROL'
#!/usr/bin/env bash
if [[ $2 == hostnames ]]; then tr , '\n' <<<"$3"; else echo "$3"; fi
SCONTROL
# The records of a network test between n1 and n3. With CRASH, both ranks die before they meet.
cat >"$scratch/bin/pair" <<'PAIR'
#!/usr/bin/env bash
mkdir -p "$FOLDER/network"
for rank in 0 1; do
  (
    echo "{'type':'run','format':1,'id':'$$-$rank','host':'n$((2 * rank + 1))','started':'$(date -u +%FT%TZ)','fabric':{'task':0}}"
    [[ -z ${CRASH:-} ]] || { echo "{'type':'end','rows':0,'stop':{'cause':'died','signal':11,'reason':'it crashed'}}" && exit; }
    echo "{'type':'launch','id':'$$','rank':$rank,'ranks':2,'place':$rank,'rail':0,'rails':1}"
    for test in latency,ping-pong bandwidth,one-way bandwidth,both-ways; do
      echo "{'type':'row','benchmark':'net.${test%,*}','variant':'${test#*,}','role':'peer','backend':'mpi','device':'C1'," \
        "'device_id':'cpu','size':'bytes=8','round':1,'peer':'$((1 - rank))','status':'pass','unit':'GB/s','bytes':8,'samples_s':[1e-6]}"
    done
    echo "{'type':'end','rows':3}"
  ) | tr \' '"' >"$FOLDER/network/$$-$rank.jsonl"
done
[[ -z ${CRASH:-} ]]
PAIR
chmod +x "$scratch"/bin/{sbatch,scontrol,pair}
export PATH=$scratch/bin:$PATH NESTMARK=$nestmark FABRIC_JOB=$scratch/fabric-job
declare -r folder="$scratch/a b; \$c"
export FOLDER=$folder

# A check by hand, with no options, must always agree with the script.
screen_expecting() {
  expect_exit "$1" "$(dirname "$0")/../../slurm/nestmark-screen" "$2" "$folder" --memory 0.01% "${@:3}"
  (($1 == 2)) || diff <("$nestmark" check "$folder" 2>&1) "$folder/check.txt" || fail "a check by hand differs"
}

has_failed() { [[ $(<"$folder/failed.txt") == "$1" ]] || fail "the list for the retest is $(<"$folder/failed.txt")"; }

screen_expecting 2 n1 --limits /dev/null
says 'there is no header'
screen_expecting 2 n1 --soak soon
says "bad --soak 'soon'"
for bad in --memory=2 --timeout=never --soak=0s --gpus-per-node=all --waive=n1:no-such; do
  screen_expecting 2 n1 "$bad"
  says "${bad##*[=:]}'"
  [[ ! -e $folder ]] || fail "$bad was found only after jobs were submitted"
done

DOWN=n4 STAND_IN_SLOW_HOST=n2 screen_expecting 1 n1,n2,n3,n4 --soak=0.02s
says '^SLOW: 4 nodes \(2 PASS, 1 MISSING, 1 SLOW\)'
has_failed 'n[2,4]'
grep -q 'failures="1" errors="1"' "$folder/check.xml" || fail "the JUnit file is wrong"

sleep 1 # attempts are ordered by the second
screen_expecting 0 n2,n4
says '^PASS: 4 nodes'
says 'The soak is 0.02s'
grep -q 'was SLOW' "$folder/sign-off.html" || fail "the page hides the first attempt"

# A node that is down does not pass on its earlier record.
sleep 1
DOWN=n3 screen_expecting 3 n1,n3
says 'MISSING: it was to be tested again, and has sent no record since'
has_failed n3
expect_exit 3 "$nestmark" check "$scratch" --expect 'n[1-4]'
says '^MISSING: 4 nodes \(3 PASS, 1 MISSING'
# Nor does it if its clock was ahead. A retest by hand counts.
cp -r "$folder" "$scratch/copy"
sed -i 's/"started":"2/"started":"3/' "$scratch"/copy/n3*.jsonl
expect_exit 3 "$nestmark" check "$scratch/copy"
expect_exit 3 "$nestmark" check "$scratch/copy" "$folder"
says '2 folders were screened separately'
echo 'n3 soon' >>"$scratch/copy/nestmark-screen/requests.txt"
expect_exit 2 "$nestmark" check "$scratch/copy"
says 'requests.txt:9: the line must have a time'
sleep 1
SLURMD_NODENAME=n3 expect_exit 0 "$nestmark" accept --soak 0.02s --memory 0.01% --out "$folder"
expect_exit 0 "$nestmark" check "$folder"

printf 'device,benchmark,variant,size,unit,min\n*,ceiling.triad,,,kB/s,100\n' >"$scratch/limits.csv"
screen_expecting 3 n1 --soak 0.03s --limits "$scratch/limits.csv" --system 'Big --iron=1'
says '^INCOMPLETE: 4 nodes \(1 [A-Z]+, 3 INCOMPLETE\)'
grep -q 'ran under the limits of SHA-256' "$folder/sign-off.html" || fail "the jobs were not given the limits"

# The folder can be moved, and an option on the command line replaces the stored one.
rm -r "$scratch"/{copy,limits.csv}
mv "$folder" "$scratch/moved"
expect_exit 0 "$nestmark" check "$scratch/moved" --soak 0.02s --format html
says 'System: Big --iron=1'
says 'Limits: .*moved/nestmark-screen/limits.csv'
echo --sooak=1h >>"$scratch/moved/nestmark-screen/options.txt"
expect_exit 2 "$nestmark" check "$scratch/moved"
says 'options.txt:5: the line must be one option'
screen_expecting 2 n1 --system $'Big\n--waive=no-ecc'
says 'must be on one line'

# `nestmark fabric` looks for its program beside itself.
cp "$nestmark" "$scratch/bin/nestmark"
touch "$scratch/bin/nestmark-fabric"
NESTMARK=$scratch/bin/nestmark
STAND_IN_SLOW_HOST=n2 screen_expecting 1 n1,n2,n3 --soak=0.02s --fabric --ranks-per-node 2
grep -Eq -- '--nodelist=n1,n3 --nodes=2 --ntasks-per-node=2 .* srun .* fabric --out' "$FABRIC_JOB" ||
  fail "the network's job is $(<"$FABRIC_JOB")"
says 'has not been through the network test'
says 'the network test did not run'
has_failed n2
expect_exit 0 "$nestmark" baseline "$folder"
says 'no limits were drafted for the network, because there is no record'

rm -r "$folder"
CRASH=1 FABRIC_RUNS=pair screen_expecting 3 n1,n3 --soak=0.02s --fabric
says 'the network test of .* could not start: no rank stands out'
has_failed ''
expect_exit 3 "$nestmark" baseline "$folder"
says 'no limits were drafted for the network, because no network test finished'

rm -r "$folder"
printf '%s\n' device,benchmark,variant,size,unit,min,max '*,ceiling.triad,,,kB/s,100,' '*,net.latency,,,us,,2' \
  >"$scratch/limits.csv"
FABRIC_RUNS=pair screen_expecting 0 n1,n3 --soak=0.02s --fabric --limits "$scratch/limits.csv"
says 'The network was judged against limits alone'
never_says 'against each other'
sed -i 's/,2$/,3/' "$scratch/limits.csv"
expect_exit 0 "$nestmark" check "$folder" --limits "$scratch/limits.csv"
says 'WARN: the limit on net.latency .* was loosened: from max 2 to max 3'

# A node that is screened again may have been repaired, so its network test no longer counts.
sleep 1
screen_expecting 3 n3 --fabric
says 'the network test did not run'
says '^INCOMPLETE: 2 nodes \(1 PASS, 1 INCOMPLETE\).* The network test is still due for 1 node'
says 'it was screened after its network test'
has_failed ''
expect_exit 0 "$nestmark" baseline "$folder"
says 'net.bandwidth'
never_says 'left out|no limits were drafted'
pair
expect_exit 0 "$nestmark" check "$folder"

# A retest keeps the requirements that it leaves out.
rm -r "$folder"
screen_expecting 1 n1 --soak=0.02s --expect-ports 3 --system Big --limits "$scratch/limits.csv"
screen_expecting 1 n2 --system Bigger
says '^HARDWARE: 2 nodes \(2 HARDWARE\).*judged against .*limits.csv'
grep -q 'System: Bigger' "$folder/sign-off.html" || fail "the stored name was not replaced"

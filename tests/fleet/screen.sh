#!/usr/bin/env bash
# nestmark-screen, on an sbatch that runs each job at once: a test must not submit jobs to a real cluster.
source "$(dirname "$0")/lib.sh"

mkdir -p "$scratch/bin"
cat >"$scratch/bin/sbatch" <<'SBATCH'
#!/usr/bin/env bash
for option; do
  [[ $option == --* ]] || break
  [[ $option != --nodelist=* ]] || export SLURMD_NODENAME=${option#*=}
  [[ $option != --job-name=nestmark-fabric ]] || { echo "$@" >"$FABRIC_JOB" && exit; }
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
chmod +x "$scratch"/bin/{sbatch,scontrol}
export PATH=$scratch/bin:$PATH NESTMARK=$nestmark FABRIC_JOB=$scratch/fabric-job
declare -r folder="$scratch/a b; \$c"

screen_expecting() {
  expect_exit "$1" "$(dirname "$0")/../../slurm/nestmark-screen" "$2" "$folder" --memory 0.01% "${@:3}"
}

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
[[ $(<"$folder/failed.txt") == 'n[2,4]' ]] || fail "the list for the retest is $(<"$folder/failed.txt")"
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
[[ $(<"$folder/failed.txt") == n3 ]] || fail "the list for the retest is $(<"$folder/failed.txt")"

sleep 1
printf 'device,benchmark,variant,size,unit,min\n*,ceiling.triad,,,kB/s,100\n' >"$scratch/limits.csv"
screen_expecting 3 n1 --soak 0.03s --limits "$scratch/limits.csv"
says '^INCOMPLETE: 4 nodes \(1 [A-Z]+, 3 INCOMPLETE\)'
grep -q 'ran under the limits of SHA-256' "$folder/sign-off.html" || fail "the jobs were not given the limits"

# The network test is only submitted here. `nestmark fabric` looks for its program beside itself.
rm -r "$folder"
cp "$nestmark" "$scratch/bin/nestmark"
touch "$scratch/bin/nestmark-fabric"
NESTMARK=$scratch/bin/nestmark STAND_IN_SLOW_HOST=n2 screen_expecting 1 n1,n2,n3 --soak=0.02s --fabric --ranks-per-node 2
grep -Eq -- '--nodelist=n1,n3 --nodes=2 --ntasks-per-node=2 .* srun .* fabric --out' "$FABRIC_JOB" ||
  fail "the network's job is $(<"$FABRIC_JOB")"
says 'has not been through the network test'

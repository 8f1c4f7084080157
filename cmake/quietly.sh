#!/usr/bin/env bash
# Runs a step of the build. Its output goes to a log, and is shown only if it fails; a terminal gets one line of
# progress. Usage: quietly.sh LOG WORD COMMAND...
set -uo pipefail
declare -r log=$1 word=$2
shift 2
[[ -z ${VERBOSE:-} ]] || exec "$@" >&2

show_progress() {
  local line
  while IFS= read -r line; do
    if [[ -t 2 && $line =~ ^\[\ *([0-9]+(%|/[0-9]+))\] ]]; then printf '\r\033[K%s: %s' "$word" "${BASH_REMATCH[1]}" >&2; fi
  done
}

mkdir -p "$(dirname "$log")" || exit
if [[ -t 2 ]]; then printf '%s...' "$word" >&2; else echo "$word (the output is in $log)" >&2; fi
"$@" 2>&1 | tee "$log" | show_progress
declare -ri status=${PIPESTATUS[0]}
[[ ! -t 2 ]] || printf '\r\033[K' >&2
if ((status != 0)); then
  grep -Ev '^\[ *[0-9]+(%|/[0-9]+)\]' "$log" >&2
  exit "$status"
fi
declare -ri warnings=$(grep -ci 'warning[: ]' "$log")
((warnings == 0)) || echo "$word gave warnings: $warnings, in $log" >&2

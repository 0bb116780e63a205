#!/bin/bash
# Usage: test/sanitize.sh [TESTS [CASES]]
# Runs each kernel's cases under compute-sanitizer's three tools, side by side, and fails if any of
# them reports anything. TESTS is meant to be a build of test/smoke.kernels.
set -euo pipefail
export tests=${1:-build/bin/tilewright-tests} cases=${2:-L0_*}
export TILEWRIGHT_REQUIRE_GPU=1

check() {
  local tool=$1 kernel=$2 log
  # The tests' own kernels would take most of the time.
  if log=$(compute-sanitizer --tool "$tool" --error-exitcode 1 --max-connections 256 \
    --kernel-name 'regex=tilewright.(sm[0-9]|helpers)' --racecheck-num-workers 2 \
    --show-backtrace device --print-limit 20 \
    "$tests" --gtest_filter="$kernel.$cases" --gtest_brief=1 2>&1); then
    echo "clean   $tool $kernel ($SECONDS s)"
  else
    printf 'FAILED  %s %s (%s s)\n%s\n' "$tool" "$kernel" "$SECONDS" "$log"
    return 1
  fi
}
export -f check

"$tests" --gtest_list_tests --gtest_filter="sm*.$cases" | grep -o '^sm[^.]*' |
  sed 's/.*/racecheck & memcheck & synccheck &/' |
  xargs -r -n 2 -P "$(nproc)" bash -c 'check "$@"' check

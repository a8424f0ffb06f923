#!/usr/bin/env bash
# Usage: tests/e2e/instructions_test.sh BUILD
# Holds the host's instructions for each op to their target, by callgrind's count.
set -euo pipefail
readonly target=4000 skipped=77

command -v valgrind >/dev/null || exit $skipped
"$(dirname "$0")/../benchmark/host-costs" "$1" instructions | awk -v target=$target '
    { print }
    /host instructions per op/ { rows++; misses += $NF > target || $NF < 100 }
    END { exit misses > 0 || rows == 0 }'

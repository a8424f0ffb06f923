#!/usr/bin/env bash
# Usage: assumptions_test.sh PROGRAM SIMULATOR WAYWARD_DRIVER
# Runs the tests of the assumptions on the simulator, and then on a driver that misbehaves.
set -euo pipefail
program=$1 wayward=$(realpath "$3")
page=$(dirname "$(realpath "$0")")/../../docs/internals/assumptions.md
export LD_LIBRARY_PATH=$2

fail() {
    printf '%s\n%s\n' "$output" "$*" >&2
    exit 1
}

# expect PATTERN...: each must match a whole line of the output.
expect() {
    local pattern
    for pattern; do
        grep -qxE "$pattern" <<<"$output" || fail "no line matches: $pattern"
    done
}

# The simulator differs in one point, as docs/internals/assumptions.md says.
output=$("$program") && fail "a difference gave status 0"
[[ $(grep -o '^[a-z_]*: FAILED' <<<"$output") == "load_by_attribute: FAILED" ]] ||
    fail "the simulator differs in other points"
expect 'unrelaxed_calls: firstnan does not rely on this' \
    ' +seen +cuMemAlloc.* and the capture CUDA_ERROR_STREAM_CAPTURE_INVALIDATED'
while read -r name; do
    grep -qF "\`$name\`" "$page" || fail "docs/internals/assumptions.md does not cite $name"
done < <(grep -x '[a-z_]\+' <<<"$output")

output=$(LD_PRELOAD=$wayward "$program" -t 1 graph_clone sticky_error) && fail "a hang gave status 0"
expect 'graph_clone: FAILED: it did not finish in 1 s' 'sticky_error'

output=$(LD_PRELOAD=$wayward "$program" load_by_resolving library_variables unique_ids kernel_handle \
    relaxed_calls user_objects sticky_error host_memory) && fail "failures gave status 0"
expect 'load_by_resolving: FAILED: it was ended by a signal: .*' \
    ' +seen +cuFuncGetModule.* gives CUDA_ERROR_NOT_SUPPORTED' \
    'library_variables: FAILED: the test could not be set up' \
    " +DIFFERS +the primary context's ID is 7, and 7 after a reset" \
    {unique_ids,kernel_handle,relaxed_calls,user_objects}': FAILED: the driver differs .*' \
    'host_memory: holds' '2 of 8 tests of the driver passed'

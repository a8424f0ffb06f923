#!/usr/bin/env bash
# Usage: pack_test.sh BUILD
# Packs that build, moves the pack, and checks that it stands alone.
set -euo pipefail
build=$(realpath "$1")
packer=$(dirname "$(realpath "$0")")/../pack-hardware-suite
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset CRITERION_OUTPUTS # the cases that run here have been counted already

fail() {
    echo "$*" >&2
    exit 1
}

# expect STATUS TEXT COMMAND...
expect() {
    local expected=$1 text=$2 output status=0
    shift 2
    output=$("$@" 2>&1) || status=$?
    [[ $status == "$expected" && $output =~ $text ]] ||
        fail "expected status $expected and '$text' from $*, got $status and:"$'\n'"$output"
}

mkdir precious && touch precious/file
expect 1 "not an earlier pack" "$packer" --from "$build" precious
[[ -e precious/file ]] || fail "a folder that was no pack lost its contents"

expect 0 "packed [0-9]+ MB" "$packer" --from "$build" first
expect 0 "packed [0-9]+ MB" "$packer" --from "$build" first
mv first moved

# Apart from the C and C++ runtimes, the driver and the math libraries, everything must come from the pack.
outside=$(LD_LIBRARY_PATH=$scratch/moved/lib find moved -type f ! -name run ! -name 'README*' ! -name '*.awk' \
    -exec ldd {} + | grep ' => ' | grep -vF "=> $scratch/moved/lib/" |
    grep -vE '^\s*lib(c|m|dl|rt|pthread|anl|resolv|util|gcc_s|stdc\+\+|cuda|cublas|cublasLt|curand)\.so' ||
    true)
[[ -z $outside ]] || fail "resolved outside the pack:"$'\n'"$outside"
for file in lib/libunwind.so.8 tests/programs/mocks/lib{cuda.so.1,user_preload.so}; do
    [[ -f moved/$file ]] || fail "$file is not in the pack"
done

expect 0 "Passing: [1-9].*passed on: simulator" \
    moved/run --simulator "$build/tests/sim" --filter 'scale/*'
expect 0 "Passing: [1-9]" moved/run --simulator "$build/tests/sim" --filter 'trainer/bug_is_traced*'
expect 0 "say nothing about a GPU.*bandwidth-bound, graph.*of level 1's.*scan, c64 +[0-9]" \
    moved/run --simulator "$build/tests/sim" --benchmark
expect 1 "no usable GPU" env CUDA_VISIBLE_DEVICES= moved/run

# Under a version that no machine has, cuRAND is absent until the test provides it.
if [[ -e $build/tests/sim/libcurand.so.10 ]]; then
    rename='s/libcurand\.so\.10/libcurand.so.99/g'
    curand=(moved/run --simulator "$build/tests/sim" --filter 'curand/*')
    LC_ALL=C sed -i "$rename" moved/tests/programs/random_numbers
    expect 0 "cannot find libcurand.so.99.*Passing: 0.*without the curand suite" "${curand[@]}"
    mkdir -p toolkit/lib64
    LC_ALL=C sed "$rename" "$build/tests/sim/libcurand.so.10" >toolkit/lib64/libcurand.so.99
    expect 0 "Passing: [1-9].*passed on: simulator$" env CUDA_HOME="$scratch/toolkit" "${curand[@]}"
fi

# The tests must have used the pack's own preload, not the build's.
rm moved/inject/libfirstnan.so
expect 1 "FAILED on: simulator" env TMPDIR="$scratch" \
    moved/run --simulator "$build/tests/sim" --filter 'scale/is_clean*'

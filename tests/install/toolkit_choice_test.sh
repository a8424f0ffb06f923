#!/usr/bin/env bash
# toolkit_choice_test.sh SIMULATOR_FOLDER
# Which toolkit tool/setup.sh asks conda for, with the simulator as a driver of several versions.
set -euo pipefail
simulator=$1
setup=$(dirname "$(realpath "$0")")/../../tool/setup.sh
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

# Prints what need_toolkit installs on a machine whose only nvcc, if any, is that in .toolkit.
# shellcheck disable=SC2317 # need_toolkit calls these functions
choice() (
    # shellcheck source=tool/setup.sh
    source "$setup"
    try_nvcc() { [[ $1 == "$toolkit_folder"/* ]]; }
    conda_client() { true; }
    conda_run() { echo "installs $3"; }
    LD_LIBRARY_PATH=$simulator FIRSTNAN_SIM_DRIVER=$1 need_toolkit 2>&1
    echo ready
)

expect() {
    local said
    said=$(choice "$1") || true
    # shellcheck disable=SC2053 # it is a pattern
    [[ $said == $2 ]] || { echo "driver $1: expected '$2', but got '$said'" && exit 1; }
}

own_toolkit_is() {
    mkdir -p .toolkit/cuda/bin
    printf '#!/bin/sh\necho "Cuda compilation tools, release %s, V0"\n' "$1" >.toolkit/cuda/bin/nvcc
    chmod +x .toolkit/cuda/bin/nvcc
}

expect 12040 '*installs cuda-version>=12.4,<=12.4?ready'
expect 12020 '*the driver serves CUDA 12.2, and firstnan needs 12.4; update the driver'
own_toolkit_is 13.1
expect 12040 '*installs cuda-version>=12.4,<=12.4?ready'
own_toolkit_is 12.4
expect 12040 ready

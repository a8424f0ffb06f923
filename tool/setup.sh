# shellcheck shell=bash
# What tool/demo and the test scripts share: installing what is missing, and building.
# Source it from the repository's root.

# shellcheck disable=SC2034 # for the scripts that source this
readonly build_packages=(
    build-essential meson ninja-build pkg-config
    libcjson-dev libdw-dev libiberty-dev libunwind8 libzstd-dev liblz4-dev libxxhash-dev
    uthash-dev
)
readonly toolkit_packages=(
    cuda-nvcc-impl cuda-cudart-dev cuda-driver-dev libcublas-dev cuda-nvtx-dev
)
readonly oldest_toolkit=12.4 newest_toolkit=13.1
readonly toolkit_folder=$PWD/.toolkit

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    say "error: $*"
    exit 1
}

has_command() {
    command -v "$1" >/dev/null
}

# A tool that came from elsewhere, such as pip's Meson, counts as well.
has_package() {
    has_command "${1%-build}" ||
        [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ ^installed ]]
}

need_packages() {
    if ! has_command apt-get; then
        say "there is no apt here, so assuming that the equivalents of these are installed: $*"
        return
    fi
    local package missing=()
    for package; do
        has_package "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    local advice="as root, run: apt-get install ${missing[*]}"
    if ((EUID != 0)); then
        has_command sudo || die "packages are missing and there is no sudo; $advice"
        apt=(sudo "${apt[@]}")
    fi
    say "installing with apt: ${missing[*]}"
    "${apt[@]}" update || say "apt could not update all of its lists; trying with those it has"
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
        die "apt failed; $advice"
}

conda_client() {
    command -v micromamba || command -v mamba || command -v conda
}

# conda_run create|install FOLDER PACKAGE...
conda_run() {
    local action=$1 folder=$2 client log
    shift 2
    need_packages ca-certificates
    client=$(conda_client)
    say "installing from conda-forge into $folder, with ${client##*/}: $*"
    [[ $action == install ]] || rm -rf "$folder" # whatever an interrupted attempt left
    log=$("$client" "$action" --yes --prefix "$folder" --override-channels --channel conda-forge \
        "$@" 2>&1) && return
    echo "$log" >&2
    return 1
}

# Succeeds for an nvcc of 12.4 or later that accepts this machine's gcc and has cuBLAS's headers.
try_nvcc() {
    local nvcc=$1 errors
    [[ -x $nvcc ]] || return 1
    if ! errors=$("$nvcc" -E -x cu -o /dev/null - 2>&1 <<'EOF'
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1204
#error it is older than CUDA 12.4
#endif
#include <cublas_v2.h>
EOF
    ); then
        say "cannot use $nvcc: $(grep -m1 -i error <<<"$errors" || echo "$errors")"
        return 1
    fi
    # Meson looks on the PATH.
    [[ $(command -v nvcc) == "$nvcc" ]] || PATH=${nvcc%/*}:$PATH
}

# The newest CUDA that the driver serves, such as 13.0, or nothing without a driver. Python comes
# with Meson, and unlike nvidia-smi it asks the very library that programs will load.
driver_version() {
    python3 - 2>/dev/null <<'EOF' || true
import ctypes
version = ctypes.c_int()
if ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version)) == 0 and version.value:
    print(f"{version.value // 1000}.{version.value % 1000 // 10}")
EOF
}

is_at_most() {
    printf '%s\n' "$1" "$2" | sort --version-sort --check=quiet
}

nvcc_version() {
    "$1" --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p'
}

need_toolkit() {
    local own_nvcc=$toolkit_folder/cuda/bin/nvcc limit
    if try_nvcc "$(command -v nvcc)" || try_nvcc "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc"; then
        return
    fi
    limit=$(driver_version)
    is_at_most "${limit:=$newest_toolkit}" "$newest_toolkit" || limit=$newest_toolkit
    is_at_most "$oldest_toolkit" "$limit" ||
        die "the driver serves CUDA $limit, and firstnan needs $oldest_toolkit; update the driver"
    if [[ -x $own_nvcc ]] && is_at_most "$(nvcc_version "$own_nvcc")" "$limit" &&
        try_nvcc "$own_nvcc"; then
        return
    fi
    conda_client >/dev/null || die "found no usable nvcc and no conda client. Install either
  - the CUDA Toolkit, 12.4 or later, with cuBLAS, and put its nvcc on the PATH (from NVIDIA's apt
    repository: apt-get install cuda-toolkit); or
  - micromamba, mamba or conda, and run this again: it then fetches the toolkit from conda-forge.
Neither needs a GPU or its driver."
    say "found no usable nvcc; the toolkit takes over 1 GB of disk"
    conda_run create "$toolkit_folder/cuda" "cuda-version>=$oldest_toolkit,<=$limit" \
        "${toolkit_packages[@]}" || die "the toolkit could not be installed"
    try_nvcc "$own_nvcc" || die "the toolkit was installed, but its nvcc does not work"
}

# configure FOLDER [OPTION...]
# Meson remembers what it found and what it did not, so it starts afresh when the tools change.
configure() {
    local folder=$1 tools log
    shift
    tools=$(echo "$PWD $*" && nvcc --version && { command -v nvcc cuobjdump nvdisasm || true; })
    if [[ -f $folder/build.ninja && $(cat "$folder/tools.txt" 2>/dev/null) == "$tools" ]]; then
        return
    fi
    rm -rf "$folder"
    log=$(meson setup "$folder" "$@" 2>&1) || die "meson setup failed:"$'\n'"$log"
    echo "$tools" >"$folder/tools.txt"
}

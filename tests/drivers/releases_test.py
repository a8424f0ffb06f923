#!/usr/bin/python3
"""Usage: releases_test.py BUILD driver RELEASE | BUILD runtime

Holds the hooks against other releases of NVIDIA's software, which tests/run installs. Only their
public look-ups and their headers are used, and neither needs a GPU.
"""

import ctypes
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
SKIPPED = 77
VERSIONS = [2000, 3020, 4000, 4010, 7000, 9000, 10000, 10010, 11000, 11030, 11060, 12000]
VERSIONS += [12030, 12040, 12080, 12090, 13000, 13010, 13020]
MUST_BE_SEEN = re.compile(r"cu(Launch|GraphLaunch|Memset|Memcpy(?!.toA)|MemBatchDecompress)")
LOGGED = re.compile(r"cuGetProcAddress\((\w+), (\d+), (\d)\): (cu\w+)")

# What runtimes ask for beyond the calls of the oldest toolkit that firstnan supports.
NEEDED = {
    "cuIpcOpenMemHandle 4010 0": "cuIpcOpenMemHandle",
    "cuCtxSynchronize 13000 0": "cuCtxSynchronize_v2",
    "cuLaunchHostFunc 13010 2": "cuLaunchHostFunc_v2_ptsz",
    "cuMemcpyWithAttributesAsync 13020 0": "cuMemcpyWithAttributesAsync",
    "cuMemcpy3DWithAttributesAsync 13020 2": "cuMemcpy3DWithAttributesAsync_ptsz",
    "cuStreamBeginRecaptureToGraph 13030 0": "cuStreamBeginRecaptureToGraph",
}


def run(*command: object, text: str = "", **variables: str) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    environment = {**os.environ, **variables}
    return subprocess.run(words, input=text, env=environment, capture_output=True, text=True)


def exports(library: Path) -> set[str]:
    return set(re.findall(r" T (cu[A-Z]\w+)", run("nm", "-D", library).stdout))


def hooks_in(log: str) -> dict[str, str]:
    return {f"{name} {version} {flags}": hook for name, version, flags, hook in LOGGED.findall(log)}


def answers(output: str) -> dict[str, list[str]]:
    return {" ".join(line.split()[:3]): line.split()[3:] for line in output.splitlines()}


def check_driver(build: Path, driver: Path) -> list[str]:
    """Each answer gets the hook of the very symbol that the driver gave, and no other."""
    preload = build / "inject/libfirstnan.so"
    hooked = exports(preload)
    names = sorted({symbol.split("_")[0] for symbol in exports(driver)})
    newest = ctypes.c_int()
    ctypes.CDLL(str(driver)).cuDriverGetVersion(ctypes.byref(newest))
    versions = [version for version in VERSIONS if version <= newest.value]
    requests = "".join(f"{n} {v} {flags}\n" for n in names for v in versions for flags in (0, 2))
    command = [build / "tests/drivers/look_up", driver]
    alone = answers(run(*command, text=requests).stdout)
    under = run(*command, text=requests, LD_PRELOAD=str(preload), FIRSTNAN_LOG="debug")
    given, chosen = answers(under.stdout), hooks_in(under.stderr)
    faults = [] if len(alone) > 5000 else [f"the driver answered only {len(alone)} requests"]
    for request, (_, symbol) in alone.items():
        wanted = symbol if symbol in hooked else None
        if chosen.get(request) != wanted:
            faults.append(f"{request} is {symbol}, but got the hook {chosen.get(request)}")
        is_seen = given[request][0] == preload.name
        if is_seen != bool(wanted or MUST_BE_SEEN.match(request)):
            faults.append(f"{request} leads into {given[request][0]}")
    faults += [
        f"{request} has no hook" for request in NEEDED if request in alone and request not in chosen
    ]
    return faults


def check_runtime(build: Path, runtime: Path) -> list[str]:
    """The hooks have the newest headers' names and signatures, and the newest runtime gets them."""
    preload = build / "inject/libfirstnan.so"
    sources = (SOURCE / "inject/hooks/driver").glob("*.c")
    flags = ["-fsyntax-only", "-D_GNU_SOURCE", f"-I{SOURCE}", f"-isystem{runtime}/include"]
    compiled = run("cc", *flags, *sources)
    faults = [compiled.stderr] if compiled.returncode else []

    header = set(re.findall(r"\bcu[A-Z]\w+", (runtime / "include/cuda.h").read_text()))
    hooked = {re.sub(r"_pt(sz|ds)$", "", symbol) for symbol in exports(preload)}
    faults += [f"cuda.h has no {symbol}" for symbol in sorted(hooked - header)]

    start = f"import ctypes; ctypes.CDLL('{runtime}/lib/libcudart.so.13').cudaFree(None)"
    log = run(
        sys.executable,
        "-c",
        start,
        LD_PRELOAD=str(preload),
        LD_LIBRARY_PATH=str(build / "tests/programs/mocks"),
        FIRSTNAN_LOG="debug",
        FIRSTNAN_OUTPUT="/dev/null",
    ).stderr
    chosen = hooks_in(log)
    faults += [
        f"{request} got {chosen.get(request)}"
        for request, hook in NEEDED.items()
        if chosen.get(request) != hook
    ]
    return faults + re.findall(r"cu\w+ has no hook.*", log)


def main() -> int:
    build, kind = Path(sys.argv[1]), sys.argv[2]
    check: Callable[[Path, Path], list[str]]
    if kind == "driver":
        check, release = check_driver, f"driver-{sys.argv[3]}/cuda-compat/libcuda.so.1"
    else:
        check, release = check_runtime, "newest-runtime/nvidia/cu13"
    path = SOURCE / ".toolkit" / release
    if not path.exists():
        print(f"{path} is not installed")
        return SKIPPED
    faults = check(build, path)
    print("\n".join(faults[:50]))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

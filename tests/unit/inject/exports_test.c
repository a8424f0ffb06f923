// The library's symbols, against those of NVIDIA's own libraries.
#include "tests/unit/support/scratch.h"

static void list_symbols(void) {
    scratch_enter();
    Outcome listed =
        shell("names() { nm -D --defined-only \"$@\" | awk '$2 == \"T\" { sub(/@.*/, "
              "\"\", $3); print $3 }' | sort -u; }\n"
              "names \"$LIBFIRSTNAN\" >hooks\n"
              "(cd \"$CUDA_LIB\" && names stubs/libcuda.so libcublas.so libcublasLt.so "
              "$(find . -name libcurand.so -o -name libcudnn.so -o -name libnccl.so)) >nvidia\n"
              "grep -q ^cudnn nvidia || sed -i /^cudnn/d hooks\n"
              "grep -q ^curand nvidia || sed -i /^curand/d hooks\n"
              "grep -q ^ncclAlltoAll nvidia || sed -i /^nccl/d hooks nvidia");
    cr_assert_str_empty(listed.err);
}

TestSuite(exports, .init = list_symbols, .fini = scratch_leave);

// A misspelt hook would simply never be called. tests/drivers covers the calls that are newer than
// the oldest toolkit.
Test(exports, are_only_entry_points_endings_and_functions_that_nvidia_has) {
    assert_equal(shell("comm -23 hooks nvidia | grep -vE 'cuCtx(Synchronize_v2|RecordEvent)|"
                       "GroupedBatchedEx|BatchAsync_v2|WithAttributes|HostFunc_v2|Recapture|"
                       "cuGraph(AddNode_v3|NodeSetParams_v2)'")
                     .out,
                 "InitializeInjectionNvtx2\n_Exit\n__asan_default_options\n__cxa_finalize\n"
                 "__gmon_start__\n_exit\ndlclose\ndlsym\nexecl\nexecle\nexeclp\n"
                 "execv\nexecve\nexecveat\nexecvp\nexecvpe\nfexecve\npopen\nposix_spawn\nposix_"
                 "spawnp\nsystem\n");
}

Test(exports, include_every_launch_and_every_gemm) {
    const char *wanted = "grep -E '^(cuLaunch|cuGraphLaunch|cublas([SDHCZ]g|G)emm)' nvidia | "
                         "grep -vE 'HostFunc|^cublas[SDCZ]gemm$'";
    assert_contains(shell("%s", wanted).out, "cublasGemmStridedBatchedEx_64\n");
    assert_equal(shell("%s | comm -23 - hooks", wanted).out, "");
}

// The names that end in _v2 have namesakes without, which belong to the old cublas.h.
Test(exports, leave_out_only_known_parts_of_cublas) {
    Outcome left = shell("grep '^cublas[A-Z]' nvidia | grep -v ^cublasLt | comm -23 - hooks >left\n"
                         "sed -n 's/_v2$//p' nvidia | sort | comm -13 - left | grep -vE "
                         "'^cublas(Xt|Get|Set|Logger|Create|Destroy|Migrate|Init|Shutdown|Alloc|"
                         "Free|Xerbla|.bdmm)'");
    assert_equal(left.out, "cublasDrotmg_v2\ncublasRotgEx\ncublasRotmgEx\ncublasSrotmg_v2\n"
                           "cublasUint8gemmBias\n");
}

Test(exports, include_every_generator_of_curand) {
    assert_equal(shell("grep ^curandGenerate nvidia | comm -23 - hooks").out, "");
}

Test(exports, include_every_call_of_nccl_that_moves_data) {
    assert_equal(
        shell("grep -E '^nccl(All|B|Gather|Group|Re[cd][uv]|S[ce])' nvidia | comm -23 - hooks").out,
        "");
}

Test(exports, need_no_library_but_the_c_library) {
    assert_equal(shell("readelf -d \"$LIBFIRSTNAN\" | grep -o 'library: .*' | "
                       "grep -vE 'lib(m|dl|pthread)[.]|ld-linux'")
                     .out,
                 "library: [libc.so.6]\n");
}

// --dump, with NumPy as the judge of its files.
#include <unistd.h>

#include "tests/e2e/harness.h"

static const char PYTHON[] = "/usr/bin/python3";
// Of a long array, it gives the length and the steps between neighbours.
static const char LISTING[] = "import numpy, pathlib, sys\n"
                              "top = pathlib.Path(sys.argv[1])\n"
                              "for path in sorted(top.glob(\"*/*\")):\n"
                              "    array = numpy.load(path)\n"
                              "    shown = array.tolist() if array.size < 20 else (array.size, "
                              "set(numpy.diff(array).tolist()))\n"
                              "    print(path.relative_to(top), array.dtype, shown)\n";

static Run run_dumped(const char *scenario, const char *options) {
    return run_checked(&(Job){.program = "scanned", .args = scenario, .options = options});
}

// A GPU machine need not have NumPy.
static void expect_arrays(const Run *run, const char *folder, const char *expected) {
    if (!on_simulator() &&
        (access(PYTHON, X_OK) != 0 ||
         run_alone(&(Job){.program = PYTHON, .args = "-c 'import numpy'"}).status != 0)) {
        cr_skip_test("needs NumPy");
    }
    Run numpy = run_alone(&(Job){.program = PYTHON,
                                 .args = text("-c '%s' '%s/%s'", LISTING, run->directory, folder)});
    expect_status(&numpy, 0);
    cr_assert_str_eq(numpy.out, expected, "%s\n%s", numpy.out, run_describe(run));
}

Test(dump, matrices_have_their_shape_and_an_input_is_as_it_was_before) {
    Run run = run_dumped("gemm_in_place", "--dump cublasSgemm:1");
    expect_contains(run.err, "firstnan.dump/cublasSgemm.1 (its outputs hold NaN or Inf)");
    expect_arrays(
        &run, "firstnan.dump",
        "cublasSgemm.1/in.A.npy float32 [[2.0, -4.0], [3.0, 0.0]]\n"
        "cublasSgemm.1/in.B.npy float32 [[1.0, 1.7014118346046923e+38, 0.0], [-0.5, 0.0, 7.0]]\n"
        "cublasSgemm.1/in.C.npy float32 [[1.0, 3.0, 5.0], [2.0, 4.0, -6.0]]\n"
        "cublasSgemm.1/out.C.npy float32 [[5.0, inf, -23.0], [5.0, inf, -6.0]]\n");
}

Test(dump, batches_are_the_last_dimension) {
    Run run = run_checked(&(Job){.program = "scanned",
                                 .args = "batches_through_pointers",
                                 .options = "--dump '*Batched:1' -o run.json",
                                 .report = "run.json"});
    expect_arrays(
        &run, "run.dump",
        "cublasSgemmBatched.1/in.A.npy float32 [[[1.0, -3.0]], [[2.0, 1.7014118346046923e+38]]]\n"
        "cublasSgemmBatched.1/in.B.npy float32 [[[4.0, 5.0]]]\n"
        "cublasSgemmBatched.1/out.C.npy float32 [[[4.0, -15.0]], [[8.0, inf]]]\n");
}

Test(dump, triangle_has_zeros_for_the_rest) {
    Run run = run_dumped("upper_triangle", "--dump cublasSsyrk:1");
    expect_clean(&run);
    expect_arrays(&run, "firstnan.dump",
                  "cublasSsyrk.1/in.A.npy float32 [2.0, 3.0]\n"
                  "cublasSsyrk.1/in.C.npy float32 [[1.0, 10.0], [0.0, 20.0]]\n"
                  "cublasSsyrk.1/out.C.npy float32 [[5.0, 16.0], [0.0, 29.0]]\n");
}

Test(dump, narrow_formats_are_widened) {
    Run run = run_dumped("narrow_formats", "--method scan --dump narrow:1");
    expect_clean(&run);
    expect_arrays(&run, "firstnan.dump",
                  "narrow.1/in.arg0.npy float32 [0.0, 0.0, 0.0]\n"
                  "narrow.1/in.arg1.npy float32 [0.0, 0.0, 0.0]\n"
                  "narrow.1/in.arg2.npy float32 [-1.5, 0.001953125, 448.0]\n"
                  "narrow.1/out.arg0.npy float32 [-1.5, 0.001953125, 448.0]\n"
                  "narrow.1/out.arg1.npy float32 [-1.5, 0.001953125, 448.0]\n");
}

Test(dump, long_vector_is_whole) {
    Run run = run_dumped("long_vector", "--method scan --dump spread:1");
    expect_arrays(&run, "firstnan.dump",
                  "spread.1/in.arg0.npy float32 (1049600, {0.0})\n"
                  "spread.1/out.arg0.npy float32 (1049600, {1.0})\n");
}

Test(dump, probed_kernel_gives_what_it_touched_and_its_integers) {
    Run run = run_dumped("gather_from_the_front", "--dump gather:1");
    expect_text(&run, "operators.0.method", "probe");
    expect_arrays(&run, "firstnan.dump",
                  "gather.1/in.arg1.npy float32 [1.0, 2.0, 3.0]\n"
                  "gather.1/in.arg2.npy int32 [2, 1]\n"
                  "gather.1/out.arg0.npy float32 [6.0, 4.0]\n");
}

Test(dump, operators_that_share_a_name_get_a_folder_each_under_a_bare_preload) {
    Run run = run_preloaded(&(Job){.program = "scanned",
                                   .args = "two_call_sites",
                                   .env = "FIRSTNAN_DUMP=spread:1 FIRSTNAN_METHOD=scan"});
    expect_arrays(&run, "firstnan.dump",
                  "spread.1/in.arg0.npy float32 [0.0, 0.0]\n"
                  "spread.1/out.arg0.npy float32 [1.0, 2.0]\n"
                  "spread.1-2/in.arg0.npy float32 [1.0, 2.0]\n"
                  "spread.1-2/out.arg0.npy float32 [5.0, 6.0]\n");
}

Test(dump, says_when_it_matched_no_call) {
    Run misspelt = run_dumped("narrow_formats", "--dump narow:1");
    expect_clean(&misspelt);
    expect_contains(misspelt.err, "saved nothing: no op outside a CUDA graph is named 'narow'");
    Run too_late = run_dumped("narrow_formats", "--dump narrow:2");
    expect_contains(too_late.err, "saved nothing: 'narrow' never got past call 1");
    cr_assert_neq(access(text("%s/firstnan.dump", too_late.directory), F_OK), 0);
}

Test(dump, folder_that_cannot_be_made_costs_only_the_dump) {
    Run run = run_checked(&(Job){.program = "scanned",
                                 .args = "narrow_formats",
                                 .options = "--dump narrow:1",
                                 .env = "FIRSTNAN_DUMP_FOLDER=absent/dumps"});
    expect_clean(&run);
    expect_contains(run.err, "cannot make a folder in absent/dumps: No such file or directory");
}

Test(dump, wrong_request_is_refused) {
    Run run = run_dumped("narrow_formats", "--dump narrow");
    expect_status(&run, 125);
    expect_contains(run.err, "--dump must be an op's name and a call from 1");
}

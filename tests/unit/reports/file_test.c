// Replacing a file: whole or not at all, and with no litter.
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/support/scratch.h"

TestSuite(file, .init = scratch_enter, .fini = scratch_leave);

static void assert_refused(const char *path, int error) {
    cr_assert(!file_can_replace(path) && errno == error, "%s: %s", path, strerror(errno));
    cr_assert(!file_replace(path, "new") && errno == error, "%s: %s", path, strerror(errno));
}

Test(file, a_reader_of_the_old_file_keeps_all_of_it) {
    cr_assert(file_replace("report", "old"));
    int reader = open("report", O_RDONLY);
    cr_assert(file_replace("report", "new"));
    assert_equal(contents_of(text_format("/proc/self/fd/%d", reader)), "old");
    assert_equal(shell("ls -A; cat report").out, "report\nnew");
}

Test(file, a_new_file_obeys_the_umask_and_an_old_one_keeps_its_mode) {
    umask(027);
    shell("touch old; chmod 604 old");
    cr_assert(file_replace("new", "") && file_replace("old", ""));
    assert_equal(shell("stat -c %%a new old").out, "640\n604\n");
}

Test(file, links_are_followed_even_to_a_file_that_is_not_there_yet) {
    shell("mkdir a b; ln -s ../b/second a/first; ln -s target b/second");
    cr_assert(file_replace("a/first", "one") && file_replace("a/first", "two"));
    assert_equal(shell("test -L a/first && test -L b/second && cat b/target").out, "two");
    cr_assert_not(file_is_stream("a/first"));
}

Test(file, a_fifo_is_written_to_and_stays) {
    cr_assert_eq(mkfifo("fifo", 0600), 0);
    cr_assert(file_can_replace("fifo") && file_is_stream("fifo")); // with no reader yet
    int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    cr_assert(file_replace("fifo", "text"));
    char received[8] = {0};
    cr_assert_eq(read(reader, received, sizeof received), 4);
    assert_equal(received, "text");
    cr_assert_eq(shell("test -p fifo").status, 0);
}

Test(file, a_redirected_descriptor_keeps_its_other_output) {
    int log = open("log", O_WRONLY | O_CREAT, 0600);
    const char *path = text_format("/dev/fd/%d", log);
    cr_assert_eq(write(log, "before ", 7), 7);
    cr_assert(file_is_stream(path) && file_replace(path, "report"));
    cr_assert_eq(write(log, " after", 6), 6);
    assert_equal(contents_of("log"), "before report after");
    assert_refused(text_format("/dev/fd/%d", open("log", O_RDONLY)), EBADF);
}

Test(file, checking_changes_nothing) {
    shell("echo kept >old");
    cr_assert(file_can_replace("old") && file_can_replace("new"));
    assert_equal(shell("ls -A; cat old").out, "old\nkept\n");
}

Test(file, impossible_paths_give_their_reasons) {
    shell("mkdir folder; touch plain; ln -s loop loop");
    assert_refused("folder", EISDIR);
    assert_refused("absent/report", ENOENT);
    assert_refused("absent/", ENOENT);
    assert_refused("", ENOENT);
    assert_refused("plain/report", ENOTDIR);
    assert_refused("loop", ELOOP);
    assert_refused(text_format("%300d", 1), ENAMETOOLONG);
    assert_refused(text_format("%5000d", 1), ENAMETOOLONG);
    assert_equal(shell("ls -A").out, "folder\nloop\nplain\n");
}

Test(file, what_is_read_only_is_refused) {
    shell("chmod 777 .; touch locked; mkdir sealed; chmod a-w locked sealed");
    bool is_root = geteuid() == 0; // whom no mode stops
    if (is_root && seteuid(65534) != 0) {
        cr_skip_test("needs a user other than root");
    }
    assert_refused("locked", EACCES);
    assert_refused("sealed/report", EACCES);
    cr_assert(!is_root || seteuid(0) == 0);
}

Test(file, a_failed_write_keeps_the_old_text_and_raises_no_signal) {
    reset_signals();
    cr_assert(file_replace("report", "old"));
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, limit.rlim_max});
    bool too_large = !file_replace("report", "more than four bytes") && errno == EFBIG;
    setrlimit(RLIMIT_FSIZE, &limit);
    cr_assert(too_large);
    assert_equal(shell("ls -A; cat report").out, "report\nold");

    int ends[2];
    cr_assert(pipe(ends) == 0 && close(ends[0]) == 0);
    cr_assert(!file_replace(text_format("/dev/fd/%d", ends[1]), "text") && errno == EPIPE);
}

// Fails each allocation in turn, through the linker's --wrap. The result must then be a refusal or
// a miss, never a crash or a wrong answer.
#include <string.h>

#include "inject/images/twin_cache.h"
#include "tests/unit/images/samples.h"
#include "tests/unit/support/failing_allocators.h"

TestSuite(allocation, .init = scratch_enter, .fini = scratch_leave);

Test(allocation, an_image_refuses) {
    const char *names[] = {"tuned.fatbin", "plain.fatbin", "sample.ptx"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *path = sample_path(names[i]);
        const char *expected = answer_of(image_read_file(path), SAMPLE_ARCH);
        bool failed = true;
        for (long spared = 0; failed; spared++) {
            allocation_fail_after(spared);
            const char *answer = answer_of(image_read_file(path), SAMPLE_ARCH);
            failed = allocation_did_fail();
            assert_equal(answer, failed ? REFUSAL_NO_MEMORY : expected);
            cr_assert(failed || spared > 2);
        }
    }
}

Test(allocation, the_cache_misses) {
    Twin twin = {.ptx = "text",
                 .outputs = {&(TwinOperand){.base = BASE_VARIABLE}, 1, 1},
                 .sites = {&(TwinSite){.file = "a.cu"}, 1, 1},
                 .variables = {(char *[]){"table"}, 1, 1}};
    long misses = 0;
    bool failed = true;
    for (long spared = 0; failed; spared++) {
        allocation_fail_after(spared);
        Cache *cache = cache_open("cache");
        CacheKey key = cache_key(cache);
        cache_key_add_number(&key, spared);
        twin_cache_put(cache, key, &twin);
        Twin copy;
        bool found = twin_cache_get(cache, key, &copy);
        cache_close(cache);
        failed = allocation_did_fail();
        cr_assert(found || failed);
        misses += !found;
        if (found) {
            assert_equal(copy.ptx, "text");
            assert_equal(copy.sites.items[0].file, "a.cu");
            assert_equal(copy.variables.items[0], "table");
        }
        twin_free(&copy);
    }
    cr_assert_gt(misses, 8);
}

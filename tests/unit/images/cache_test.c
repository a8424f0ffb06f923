// The cache of bytes: keys, damage, trust, size and sharing.
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inject/images/cache.h"
#include "tests/unit/support/scratch.h"

#define ENTRIES "cache/*/firstnan-*"

enum {
    CHECKSUM_BYTES = 16
};

TestSuite(cache, .init = scratch_enter, .fini = scratch_leave);

static CacheKey key_of(const Cache *cache, uint64_t number) {
    CacheKey key = cache_key(cache);
    cache_key_add_number(&key, number);
    return key;
}

static CacheKey in_first_shard(uint64_t number) {
    return (CacheKey){.high = number};
}

static bool put(const Cache *cache, CacheKey key, const char *text) {
    return cache_put(cache, key, text, strlen(text) + 1);
}

static const char *get(const Cache *cache, CacheKey key) {
    size_t size;
    const char *text = cache_get(cache, key, &size);
    cr_assert(!text || size == strlen(text) + 1);
    return text ? text : "miss";
}

static void run(const char *script) {
    Outcome outcome = shell("%s", script);
    cr_assert_eq(outcome.status, 0, "%s: %s", script, outcome.err);
}

static Cache *cache_with_entry(void) {
    Cache *cache = cache_open("cache");
    cr_assert(put(cache, in_first_shard(1), "stored"));
    assert_equal(get(cache, in_first_shard(1)), "stored");
    return cache;
}

Test(cache, entries_last_and_can_be_replaced) {
    cache_close(cache_with_entry());
    Cache *cache = cache_open("cache");
    cr_assert_eq(chdir("cache"), 0); // a relative setting keeps its meaning
    assert_equal(get(cache, in_first_shard(1)), "stored");
    assert_equal(get(cache, in_first_shard(2)), "miss");
    cr_assert(cache_put(cache, in_first_shard(1), "", 0));
    size_t size = 1;
    cr_assert(cache_get(cache, in_first_shard(1), &size) && size == 0);
    cr_assert_eq(chdir(".."), 0);
}

Test(cache, keys_keep_the_order_and_bounds_of_their_parts) {
    const char *parts[][3] = {{NULL},      {""},        {"", ""},    {"abc"},
                              {"abc", ""}, {"ab", "c"}, {"a", "bc"}, {"c", "ab"}};
    CacheKey keys[sizeof parts / sizeof *parts];
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        keys[i] = cache_key(cache_open("off"));
        for (const char **part = parts[i]; *part; part++) {
            cache_key_add_string(&keys[i], *part);
        }
        for (size_t j = 0; j < i; j++) {
            cr_assert(keys[i].low != keys[j].low && keys[i].high != keys[j].high);
        }
    }
}

Test(cache, keys_start_from_the_build_id) {
    const char *id =
        shell("readelf -n /proc/%d/exe | awk '/Build ID/ { printf \"%%s\", $3 }'", getpid()).out;
    cr_assert_str_not_empty(id);
    CacheKey expected = {0};
    cache_key_add_string(&expected, id);
    CacheKey actual = cache_key(cache_open("cache"));
    cr_assert(actual.low == expected.low && actual.high == expected.high);
}

Test(cache, the_default_folder_follows_xdg_and_is_private) {
    const char *here = realpath(".", NULL);
    umask(0);
    setenv("HOME", text_format("%s/home", here), 1);
    setenv("XDG_CACHE_HOME", text_format("%s/xdg", here), 1);
    cr_assert(put(cache_open(NULL), in_first_shard(1), "x"));
    setenv("XDG_CACHE_HOME", "relative", 1);
    cr_assert(cache_is_on(cache_open(NULL)));
    assert_equal(shell("stat -c %%a home/.cache/firstnan xdg/firstnan xdg/*/00 xdg/*/00/*").out,
                 "700\n700\n700\n600\n");
    unsetenv("HOME");
    cr_assert_not(cache_is_on(cache_open(NULL)));
}

Test(cache, off_or_unusable_simply_misses) {
    run("touch file && mkdir -m 770 group && mkdir -m 1777 world");
    const char *settings[] = {"off", "file", "file/below", "group", "world"};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        Cache *cache = cache_open(settings[i]);
        cr_assert_not(cache_is_on(cache), "%s", settings[i]);
        cr_assert_not(put(cache, key_of(cache, 1), "x"));
        assert_equal(get(cache, key_of(cache, 1)), "miss");
        cache_close(cache);
    }
    run("test ! -e off && rmdir group world");
}

Test(cache, what_others_could_write_is_not_trusted) {
    const char *changes[] = {
        "chmod g+w cache",
        "chmod o+w cache/00",
        "chmod g+w " ENTRIES,
        "mv cache/00 cache/moved && ln -s moved cache/00",
        "f=$(echo " ENTRIES ") && mv $f cache/moved && ln -s ../moved $f",
        "f=$(echo " ENTRIES ") && rm $f && mkfifo -m 600 $f",
    };
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        Cache *cache = cache_with_entry();
        run(changes[i]);
        cr_assert_str_eq(get(cache, in_first_shard(1)), "miss", "%s", changes[i]);
        run("rm -r cache");
    }
}

Test(cache, what_another_user_owns_is_not_trusted) {
    Cache *cache = cache_with_entry();
    if (shell("chown %u " ENTRIES, geteuid() + 1).status != 0) {
        cr_skip_test("only root can give a file away");
    }
    assert_equal(get(cache, in_first_shard(1)), "miss");
    cr_assert_eq(chown("cache", geteuid() + 1, -1), 0);
    cr_assert_not(cache_is_on(cache_open("cache")));
}

Test(cache, any_damage_is_a_miss_until_rebuilt) {
    Cache *cache = cache_with_entry();
    const char *path = shell("printf %%s " ENTRIES).out;
    const off_t size = CHECKSUM_BYTES + sizeof "stored";
    for (off_t at = 0; at < size; at++) {
        int descriptor = open(path, O_RDWR);
        char byte = 0;
        cr_assert_eq(pread(descriptor, &byte, 1, at), 1);
        byte ^= 1;
        cr_assert_eq(pwrite(descriptor, &byte, 1, at), 1);
        close(descriptor);
        assert_equal(get(cache, in_first_shard(1)), "miss");

        cache_with_entry();
        cr_assert_eq(truncate(path, at), 0);
        assert_equal(get(cache, in_first_shard(1)), "miss");

        cache_with_entry();
        cr_assert_eq(truncate(path, size + 1 + at), 0);
        assert_equal(get(cache, in_first_shard(1)), "miss");
        cache_with_entry();
    }
}

Test(cache, an_entry_is_valid_under_its_own_key_alone) {
    Cache *cache = cache_with_entry();
    cr_assert(put(cache, in_first_shard(2), "other"));
    run("cp " ENTRIES);
    assert_equal(get(cache, in_first_shard(2)), "miss");
}

Test(cache, the_entry_used_longest_ago_goes_first) {
    Cache *cache = cache_open_sized("cache", (CHECKSUM_BYTES + sizeof "x") * 3 * CACHE_SHARDS);
    for (uint64_t i = 1; i <= 3; i++) {
        cr_assert(put(cache, in_first_shard(i), "x"));
    }
    run("cd cache/00 && echo left > firstnan-0.tmp && echo mine > notes && touch -d @1 notes &&"
        "t=1000 && for f in firstnan-0.tmp firstnan-00*; do touch -d @$((t += 1)) $f; done");
    assert_equal(get(cache, in_first_shard(1)), "x");
    cr_assert(put(cache, in_first_shard(4), "x"));
    for (uint64_t i = 1; i <= 4; i++) {
        assert_equal(get(cache, in_first_shard(i)), i == 2 ? "miss" : "x");
    }
    run("test -e cache/00/notes && test ! -e cache/00/firstnan-0.tmp");
}

Test(cache, the_size_stays_bounded) {
    static const char zeros[1200];
    const size_t shard_bytes = 1000;
    Cache *cache = cache_open_sized("cache", shard_bytes * CACHE_SHARDS);
    unsigned seed = 1;
    for (uint64_t i = 0; i < 1000; i++) {
        size_t size = rand_r(&seed) % sizeof zeros;
        bool fits = CHECKSUM_BYTES + size <= shard_bytes;
        cr_assert_eq(cache_put(cache, key_of(cache, i), zeros, size), fits);
        cr_assert_eq(cache_get(cache, key_of(cache, i), &size) != NULL, fits);
    }
    size_t total = strtoul(shell("cat " ENTRIES " | wc -c").out, NULL, 10);
    cr_assert(total <= shard_bytes * CACHE_SHARDS && total > shard_bytes * CACHE_SHARDS / 3);
}

Test(cache, a_limit_on_file_size_raises_no_signal) {
    Cache *cache = cache_open("cache");
    pid_t child = fork();
    if (child == 0) {
        reset_signals();
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
        _exit(put(cache, in_first_shard(1), "x"));
    }
    int status;
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
}

// A value is one byte repeated, and its length follows from that byte, so a torn one shows.
static bool work_as_rank(unsigned seed, uint64_t max_bytes, bool may_miss) {
    enum {
        KEYS = 4,
        UNIT = 64
    };
    static unsigned char value[UCHAR_MAX * UNIT];
    Cache *cache = cache_open_sized("cache", max_bytes);
    bool sound = true;
    for (int round = 0; round < 300 && sound; round++) {
        CacheKey key = in_first_shard(rand_r(&seed) % KEYS);
        size_t size = 1 + rand_r(&seed) % UCHAR_MAX;
        memset(value, (int)size, size * UNIT);
        cache_put(cache, key, value, size * UNIT);
        unsigned char *got = cache_get(cache, key, &size);
        sound = got ? size == (size_t)got[0] * UNIT && !memcmp(got, got + 1, size - 1) : may_miss;
        free(got);
    }
    return sound;
}

static void run_ranks(uint64_t max_bytes, bool may_miss) {
    const unsigned ranks = 6;
    for (unsigned rank = 0; rank < ranks; rank++) {
        if (fork() == 0) {
            _exit(!work_as_rank(rank, max_bytes, may_miss));
        }
    }
    for (unsigned rank = 0; rank < ranks; rank++) {
        int status;
        cr_assert(wait(&status) > 0 && status == 0);
    }
    assert_equal(shell("find cache -name '*.tmp'").out, "");
}

Test(cache, ranks_that_replace_an_entry_never_hide_or_tear_it) {
    run_ranks(CACHE_DEFAULT_BYTES, false);
}

Test(cache, ranks_that_evict_each_other_never_tear_an_entry) {
    run_ranks(20000UL * CACHE_SHARDS, true);
}

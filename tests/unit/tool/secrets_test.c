// No output holds a secret of the command line, or anything that a CI runner would obey.
#include <string.h>

#include "reports/render/render.h"
#include "tests/unit/reports/samples.h"
#include "tests/unit/tool/command.h"

TestSuite(secrets, .init = command_set_up, .fini = scratch_leave, .timeout = 60);

static const char *shown(const char *words) {
    shell("firstnan true %s", words);
    return shell("firstnan report firstnan.json | sed -n 's/^command: true //p' | tr -d \"'\\n\"")
        .out;
}

Test(secrets, what_is_plainly_harmless_stays) {
    const char *words =
        "--lr 3e-4 -n 4 -j8 -np 2 --size=224x224 GPUS=0,1 model.lr=-0.5 -- sh "
        "--max-tokens 512 --tokenizer leave --data=./bad.json --amp True "
        "--lr=0.0003421876234987 --lr -3.421876234987e-05 --betas 0.900000000001,0.999000000001 "
        "--use-auth-token --lr 3e-4 --no-cookies -n 4";
    assert_equal(shown(words), words);
}

Test(secrets, the_rest_is_masked) {
    static const char *const cases[][2] = {
        {"--api-key 1234 --lr 1", "--api-key *** --lr 1"},
        {"--password leave --hfToken=77", "--password *** --hfToken=***"},
        {"--use-token --secret 5 6", "--use-token --secret *** ***"},
        {"--api-keys 111111 222222 -n 3 --keys=1 2 leave 5",
         "--api-keys *** *** -n 3 --keys=*** *** leave 5"},
        {"--key --aB3x_Q --pin -1234 -token 1 2", "--key *** --pin *** *** *** ***"},
        {"-amypassword -tmysecret -a_b-c=1", "*** *** ***"},
        {"--dataset monkeys --lr 3e-4 --out runs/session1 --beta1 0.9",
         "--dataset *** --lr 3e-4 --out *** --beta1 0.9"},
        {"HF_TOKEN=1234 db.passwd=5 NAME=abc", "HF_TOKEN=*** db.passwd=*** NAME=***"},
        {"-phunter -p1234 -p 1234 -uBob7", "*** *** -p *** ***"},
        {"hf_abc c2VjcmV0= abcd== 4111111111111111", "*** *** *** ***"},
        {"https://me:xy@host/a --from=s3://a?sig=1", "*** --from=***"},
        {"-c 'train --key 12' password 1234", "-c *** *** ***"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_equal(shown(cases[i][0]), cases[i][1]);
    }
}

Test(secrets, a_path_stays_readable_where_its_file_is_absent) {
    shell("touch data.bin; firstnan rm data.bin");
    assert_contains(shell("firstnan report firstnan.json").out, "command: rm data.bin\n");
}

Test(secrets, none_reaches_a_file_or_a_message) {
    Report unmasked = bad_report();
    strings_add(&unmasked.process.command, "--key=hunter2");
    save(unmasked, "../old.json");
    Outcome outcome = shell(
        "exec 2>log; firstnan --html a.html sh -c 'until test -s firstnan.json; do sleep .01; "
        "done; cp firstnan.json interim; ./leave bad' hunter2\n"
        "firstnan KEY=hunter2 true; firstnan --key=hunter2 true; firstnan 'true --key hunter2'\n"
        "firstnan merge ../old.json -o merged.json\n"
        "for kind in txt html xml md; do firstnan report ../old.json -o old.$kind; done\n"
        "grep -l -e '--key=[*]' *; grep -l hunter2 *");
    assert_equal(outcome.out, "merged.json\nold.html\nold.txt\n");
}

static void assert_inert(const char *output) {
    const char *commands[] = {"##[", "##vso[", "##teamcity[", "\r"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        cr_assert_null(strstr(output, commands[i]), "%s", output);
    }
    for (const char *line = output; line; line = strchr(line + 1, '\n')) {
        cr_assert_neq(strncmp(line + strspn(line, u8"\n \u2003"), "::", 2), 0, "%s", output);
    }
}

Test(secrets, no_name_acts_as_a_command_however_it_is_wrapped) {
    const char *name = u8"::error::a ###[error]b ::add-mask::c ##vso[task.x]d \u2003::stop::e "
                       "##teamcity[f] \r\x1b[0K";
    Report report = bad_report();
    report.operators.items[1].name = report.operators.items[1].label = strdup(name);
    report_add_problem(&report, name);
    for (unsigned columns = 0; columns < 120; columns++) {
        RenderOptions options = {.columns = columns, .report_path = name};
        assert_inert(render_summary(&report, &options));
        assert_inert(render_text(&report, &options));
    }
    report.operators.items[1].label = strdup(name);
    save(report, "named.json");
    Outcome outcome = shell("exec 2>&1; firstnan -o /dev/stdout ./leave named; firstnan gate "
                            "named.json; for format in html junit markdown; do firstnan report "
                            "named.json --format $format; done");
    assert_inert(outcome.out);
    assert_contains(outcome.out, "#\\x23#[error]b");
    assert_equal(load("named.json").operators.items[1].name, name);
}

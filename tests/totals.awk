# Sums up Meson's testlog.json, which has one line for each executable. One that printed TAP counts
# as its cases, and any other as a single case. Fails if a case failed or none passed.
{
    skips = gsub(/\\nok [^\\]*# SKIP/, "")
    passes = gsub(/\\nok /, "")
    failures = gsub(/\\nnot ok /, "")
    silent = skips + passes + failures == 0

    if (/"result": "OK"/) {
        passes += silent
    } else if (/"result": "SKIP"/) {
        skips += silent
    } else if (failures == 0) {
        failures = 1 # it crashed or timed out before it could say so
    }
    passed += passes
    failed += failures
    skipped += skips
}

END {
    printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
    exit failed > 0 || passed == 0
}

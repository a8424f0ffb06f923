# Makes the benchmark's table. A line has, with tabs between: a kind, a workload, a variant, and then
# microseconds with the trainer's last loss or the bytes moved; or else no time, with the reason.
# A workload's first line is its baseline.
function row(workload, variant, time, ratio, note) {
    printf "%-23s %-24s %12s %8s  %s\n", workload, variant, time, ratio, note
}

function share_of(level, added) {
    return level in added_by && added_by[level] > 0 ? \
        sprintf(", %.2f of level %d's", added / added_by[level], level) : ""
}

function trainer_note(added, note) {
    if ($3 == "alone") {
        return "last loss " $5
    }
    added = $4 - baseline
    note = sprintf("adds %.1f us", added)
    if ($3 ~ /^level/) {
        added_by[substr($3, length("level ") + 1, 1)] = added
    } else {
        note = note share_of(0, added) share_of(1, added)
    }
    has_other_loss = has_other_loss || $5 "" != baseline_figure ""
    return note ($5 "" == baseline_figure "" ? "" : "; ANOTHER LOSS: " $5)
}

function reduction_note(note) {
    note = sprintf("%.4g GB/s", $5 / $4 / 1000)
    return $3 == "copy" ? note ", read and written" : \
        note sprintf(", %.0f%% of the copy's", 100 * ($5 / $4) / (baseline_figure / baseline))
}

BEGIN {
    FS = "\t"
    row("Workload", "Variant", "Time, us", "x first", "Note")
}

{
    is_first = $2 != workload
    if (is_first) {
        workload = $2
        baseline = $4
        baseline_figure = $5
        split("", added_by)
    }
    if ($4 == "") {
        row(is_first ? $2 : "", $3, "-", "-", $5)
    } else {
        row(is_first ? $2 : "", $3, sprintf("%.1f", $4), sprintf("%.3f", $4 / baseline),
            $1 == "trainer" ? trainer_note() : reduction_note())
    }
}

END {
    exit has_other_loss
}

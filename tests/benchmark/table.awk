# Makes one of the benchmark's tables, and exits with 1 if a row cannot be trusted. With `round` set,
# it prints only one line of the times so far.
# Each input line is a key and its value. `row` begins a run of that row, and the first row is the
# baseline. The keys that end in a colon are those of firstnan's report.

# Keeps each row's values of one kind in order.
function insert(kind, number, i) {
    for (i = ++count[row, kind]; i > 1 && values[row, kind, i - 1] > number; i--) {
        values[row, kind, i] = values[row, kind, i - 1]
    }
    values[row, kind, i] = number
}

function median(name, kind, n) {
    n = count[name, kind]
    return (values[name, kind, int((n + 1) / 2)] + values[name, kind, int(n / 2) + 1]) / 2
}

function is_timed(name) {
    return count[name, "time"] > 0 && !(name in failure)
}

function added(name) {
    return median(name, "time") - median(baseline, "time")
}

function share_of(name, level, other) {
    other = "level " level ", re-implemented"
    return is_timed(other) && added(other) > 0 ? \
        sprintf(", %.2f of level %d's", added(name) / added(other), level) : ""
}

function bandwidth(name) {
    return bytes[name] / median(name, "time") / 1000
}

function note(name) {
    if (name == baseline) {
        return name in bytes ? sprintf("%.4g GB/s, read and written", bandwidth(name)) : \
            "the loss went from " first_loss " to " loss
    }
    if (!is_timed(baseline)) {
        return "it has no baseline"
    }
    if (name in bytes) {
        return sprintf("%.4g GB/s, %.0f%% of the copy's", bandwidth(name),
                       100 * bandwidth(name) / bandwidth(baseline))
    }
    return sprintf("adds %.1f us", added(name)) \
        (name ~ /^firstnan/ ? share_of(name, 0) share_of(name, 1) : "")
}

function line(name, time, least, most, ratio, rounds, start, text) {
    printf "%-24s %10s %10s %10s %7s %6s %8s  %s\n", name, time, least, most, ratio, rounds, start, text
}

function print_times(name) {
    line(name, sprintf("%.1f", median(name, "time")), sprintf("%.1f", values[name, "time", 1]),
         sprintf("%.1f", values[name, "time", count[name, "time"]]),
         is_timed(baseline) ? sprintf("%.3f", median(name, "time") / median(baseline, "time")) : "-",
         runs[name], count[name, "start"] ? sprintf("%.2f", median(name, "start")) : "-", note(name))
}

function is_unclean(name) {
    return name ~ /^firstnan/ && (reports[name] < runs[name] || verdict[name] != "clean")
}

function distrust(name, why) {
    printf "    %s\n%s", why, said[name]
    status = 1
}

function print_row(name) {
    if (is_timed(name)) {
        print_times(name)
    } else {
        line(name, "-", "-", "-", "-", "-", "-", name in skipped ? skipped[name] : "no time")
    }
    if (reports[name]) {
        printf "    %s; checked %d of %d ops, %d by probes, and left out %d\n", verdict[name],
            checked[name], ops[name], probed[name], excluded[name]
    }
    if (name in fallback) {
        print "    a kernel had no probes: " fallback[name]
    }
    if (name in failure) {
        distrust(name, "FAILED in round " runs[name] ": " failure[name])
    } else if (is_unclean(name)) {
        distrust(name, "NOT CLEAN AND FULLY CHECKED, so its time may mislead")
    } else if (name in other_loss) {
        distrust(name, "ANOTHER LOSS: " other_loss[name])
    }
}

function print_progress(i, name) {
    printf "After round %d, in ms:", round
    for (i = 1; i <= rows; i++) {
        name = names[i]
        printf " %s %s%s%s", name,
            (is_timed(name) ? sprintf("%.1f", median(name, "time") / 1000) : "failed"),
            (is_unclean(name) ? " (not clean)" : ""), (i < rows ? ";" : "\n")
    }
}

{
    key = $1
    value = $0
    sub(/^ *[^ ]+ ?/, "", value)
}

key == "row" {
    row = value
    if (!runs[row]++) {
        names[++rows] = row
    }
    baseline = names[1]
    # A row shows the report of its first run that was not clean, or else of its last.
    keeps_report = reports[row] && verdict[row] != "clean"
    if (!keeps_report) {
        said[row] = ""
    }
}

key == "began" { began = value }
key == "ready" { insert("start", value - began) }
key == "time" { insert("time", value + 0) }
key == "bytes" { bytes[row] = value }
key == "skipped" { skipped[row] = value }
key == "failed" { failure[row] = value }
key == "first_loss" && first_loss == "" { first_loss = value }
key == "loss" && loss == "" { loss = value }
key == "loss" && value "" != loss "" { other_loss[row] = value }
key == "verdict:" { reports[row]++ }

keeps_report { next }
key == "said" { said[row] = said[row] "    | " value "\n" }
key == "verdict:" { verdict[row] = value; probed[row] = 0 }
key == "ops:" { ops[row] = value }
key == "checked:" { checked[row] = value }
key == "excluded:" { excluded[row] = value }
key == "method:" { method = value }
key == "checked_calls:" && method == "probe" { probed[row] += value }
key == "fallback_reason:" && value != "null" { fallback[row] = value }

END {
    if (round) {
        print_progress()
        exit
    }
    line("", "Time, us", "Least", "Most", "x first", "Rounds", "Start, s", "Note")
    for (i = 1; i <= rows; i++) {
        print_row(names[i])
    }
    exit status
}

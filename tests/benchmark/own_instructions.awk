# Reads callgrind's uncompressed output. Prints the instructions of libfirstnan.so and of all that
# it calls, short of the simulator's libraries; how many of them read results; and how many calls
# it made into those libraries.
/^ob=/ { is_own = /libfirstnan\.so/ }
/^cob=/ { callee = $0 }
/^cfn=/ { is_reading = /=pending_collect(\.|$)/ }
/^calls=/ {
    calls = substr($1, length("calls=") + 1)
    getline # the cost of those calls, with everything below them
    if (is_own && callee ~ /tests\/sim\//) {
        driver_calls += calls
    } else if (is_own && callee != "" && callee !~ /libfirstnan\.so/) {
        instructions += $2
    }
    reading += is_reading ? $2 : 0
    callee = ""
    next
}
/^[0-9]/ && is_own { instructions += $2 }
END { printf "%.0f %.0f %.0f\n", instructions, reading, driver_calls }

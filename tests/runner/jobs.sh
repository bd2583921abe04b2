# Limits how many background jobs run at once, and ends them when the run is interrupted.
# shellcheck disable=SC2154 # the variables are shared with tests/run

# Descriptor 9 is a pipe with a line for each free slot, as in make's job server. A shell that starts
# a job hands over its own slot and awaits another, so with one slot nothing runs beside a job.
open_slots() {
    mkfifo "$work/slots" && exec 9<>"$work/slots" && seq 2 "$1" >&9
}

await_slot() {
    read -r _ <&9
}

free_slot() {
    echo >&9
}

# end_children PID: a signal to the process group would miss timeout, which makes a group of its
# own. Each child is stopped first, so that it starts nothing more.
end_children() {
    # shellcheck disable=SC2013 # the lines are numbers
    for child in $(grep -ls "^PPid:.$1\$" /proc/[0-9]*/status | cut -d/ -f3); do
        kill -STOP "$child" && (end_children "$child")
        kill -TERM "$child" && kill -CONT "$child"
    done 2>/dev/null
}

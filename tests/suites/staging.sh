# When copies are staged, by how many threads, and when the slots and the threads go.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" case-programs
check_cases staging pooled pooled

# Beside the other checks the workers would give way, and leave most copies to the driver.
on_idle_cores() {
    stock LD_PRELOAD="$library:$programs/idle_host.so" "$@"
}
is_staged() {
    on_idle_cores "$@" && says 'uploads: .*; staged ' 'downloads: .*; staged '
}
check "random copies on one thread" is_staged "$programs/copy_stress" 5 1 100
check "random copies on three threads" is_staged "$programs/copy_stress" 6 3 25
for case in $(cases_of contract | listed grep ^copies_); do
    check "$case, idle cores" on_idle_cores "$programs/contract" "$case"
done

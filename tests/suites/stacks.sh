# Taking stacks in coroutines and generated code, and naming libraries that have moved or gone.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/stacks/checks.sh
. tests/stacks/checks.sh

build_for_sim "$root" sim-programs

# The real driver needs 6 KiB for a free, and 13 KiB for an allocation.
a_refusal_needs_little_stack() {
    pooled "$programs/stacks/callers" refused && says 'out of memory' && [ "$(cat "$out")" -le 6144 ]
}

a_bad_free_needs_little_more_stack_than_a_good_one() {
    pooled LD_BIND_NOW=1 "$programs/stacks/callers" good-free && usual=$(cat "$out") &&
        pooled "$programs/stacks/callers" bad-free && says 'double free' &&
        [ "$(cat "$out")" -le $((usual + 5120)) ]
}

check_odd_frames
check_plugins
check a_refusal_needs_little_stack
check a_bad_free_needs_little_more_stack_than_a_good_one

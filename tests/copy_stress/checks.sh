# The stress test of copies, on either driver.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# copies_as_the_driver_does SEED THREADS ROUNDS: some borderline copies must work, and some fail.
copies_as_the_driver_does() {
    stock "$programs/copy_stress" "$@" && cp "$out" "$scratch/expected" &&
        grep -q '^result 0,' "$out" && grep -q '^result 1,' "$out" &&
        pooled "$programs/copy_stress" "$@" && diff "$scratch/expected" "$out"
}

# What was written against an earlier release still works. tests/released has a folder for each.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/command/checks.sh
. tests/command/checks.sh
# shellcheck source=tests/released/checks.sh
. tests/released/checks.sh

build_for_sim "$root" sim-programs
steps=$programs/steps faults=$programs/faults

set_up() {
    json=$scratch/report.json trace=$scratch/trace.csv
}

for file in $(listed ls tests/released/*/*.sh); do
    release=$PWD/${file%/*}
    # shellcheck source=/dev/null
    . "$file"
done

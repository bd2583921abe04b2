# How a check builds and runs programs, and what it can say about their output.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# Older sanitizer runtimes cannot start under the address randomisation of newer kernels.
fixed_layout=$(setarch -R echo setarch -R 2>/dev/null)

# A check may change its working directory.
sources_folder=$PWD

# use_build FOLDER [sim]: later commands run that build, on the real driver unless told otherwise.
use_build() {
    build=$1 library=$1/libgpupool.so
    programs=$1/tests
    driver_path=${2:+$1/$2:}$root/deps/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# run_make ARGUMENTS...: on every core, unless the user gave make a -j of their own.
run_make() {
    case ${MAKEFLAGS:-} in *-j*) ;; *) set -- -j"$(nproc)" "$@" ;; esac
    ${MAKE:-make} -s "$@"
}

# build_for_sim FOLDER TARGET [MAKE ARGUMENTS...]: suites share builds and dependencies, so they take
# turns, and a run makes each target once. After one build has failed, the others would only repeat
# its errors.
build_for_sim() {
    use_build "$1" sim
    shift
    {
        flock 8
        [ ! -e "$work/build.failed" ] || exit 1
        ! grep -qsxF -- "$build $*" "$work/built" || return 0
        run_make BUILD="${build#"$PWD"/}" "$@" 8>&- || { touch "$work/build.failed" && exit 1; }
        echo "$build $*" >>"$work/built"
    } 8>"$work/build.lock"
}

# stock [VARIABLE=value...] COMMAND...: output goes to $out and $err.
stock() {
    timeout -k 10 "${time_limit:-300}" env LD_LIBRARY_PATH="$driver_path" "$@" \
        >"$out" 2>"$err" </dev/null
}

pooled() {
    stock LD_PRELOAD="$library" "$@"
}

# has_status STATUS COMMAND...
has_status() {
    expected=$1
    shift
    "$@"
    [ $? -eq "$expected" ] || { echo "not status $expected: $*" && return 1; }
}

# ends_with STATUS ARGUMENTS...: run with the pool.
ends_with() {
    expected=$1
    shift
    has_status "$expected" pooled "$@"
}

# with_module MODULE COMMAND...: skips if Python lacks the module.
with_module() {
    python3 tests/runner/has_module.py "$1" || skip_because "Python has no module $1"
    shift
    "$@"
}

# checked RUNNER ARGUMENTS...: with every checking option on.
checked() {
    command=$1 guard=64
    shift
    # Guards take memory, of which this case leaves none.
    case $* in *a_peak_of_98_percent_fits) guard=0 ;; esac
    "$command" GPUPOOL_STACKS=16 GPUPOOL_QUARANTINE=8M GPUPOOL_GUARD=$guard GPUPOOL_FILL=poison "$@"
}

# in_every_mode RUNNER ARGUMENTS...: with every opt-in mode on, and a trace.
in_every_mode() {
    command=$1
    shift
    "$command" GPUPOOL_FREE=defer GPUPOOL_DEVICE_ARENA=32M GPUPOOL_PINNED_ARENA=16M \
        GPUPOOL_ARRAY_CACHE_LIMIT=auto GPUPOOL_MANAGED_CACHE_LIMIT=auto GPUPOOL_MANAGED_MIN_SIZE=0 \
        GPUPOOL_STREAM_POOL=4 GPUPOOL_TRACE="$scratch/trace.%p.csv" "$@"
}

# says PATTERN...: each matches a line on stderr.
says() {
    for pattern; do
        grep -qE -- "$pattern" "$err" || { echo "missing: $pattern" && return 1; }
    done
}

# lines COUNT PATTERN: so many lines on stderr match. "lines 0 ." means that there is none.
lines() {
    [ "$1" -gt 0 ] || [ "$2" = . ] || { echo "use never_says for: $2" && return 1; }
    [ "$(grep -cE -- "$2" "$err")" -eq "$1" ] || { echo "not $1 times: $2" && return 1; }
}

known_messages() {
    grep '^[a-z]' "$sources_folder/tests/runner/messages.txt"
}

# never_says PATTERN...: none matches a line on stderr. The messages suite must see each of them.
never_says() {
    for pattern; do
        known_messages | sed 's/^[a-z_]* *//' | grep -qxF -- "$pattern" ||
            { echo "not in tests/runner/messages.txt: $pattern" && return 1; }
        ! grep -E -- "$pattern" "$err" || return
    done
}

# same_output COMMAND...: prints the same without and with the pool, which had hits,
# or was at least reached if $may_miss is set.
same_output() {
    stock "$@" && cp "$out" "$scratch/expected" && pooled "$@" && diff "$scratch/expected" "$out" &&
        says " [${may_miss:+0}1-9][0-9]* hits? " && never_says 'nothing.* pooled' &&
        sed -n "s/^gpupool\\(: .* hit.*\\)/    $name\\1/p" "$err" >>"$summary"
}

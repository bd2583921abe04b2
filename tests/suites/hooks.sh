# Getting between a program and the driver, at each optimisation level.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/hooks/checks.sh
. tests/hooks/checks.sh

exports_only_the_hooks_and_the_api() {
    nm -D --defined-only "$library" | sed -n 's/^[0-9a-f]* [^A] \([^@]*\).*/\1/p' | sort -u >"$out"
    { printf '%s\n' dlsym _exit _Exit __gmon_start__ && grep -o 'gpupool_export_\w*' include/gpupool.h &&
        grep -oh 'gpupool_python_\w*' command/frameworks/*.py &&
        scripts/list-calls HOOKED RETRIED; } | sort | diff - "$out"
}

needs_only_the_c_library() {
    readelf -d "$library" | grep NEEDED >"$out" && ! grep -vE 'lib(c|dl|pthread)\.so|ld-linux' "$out"
}

build_for_sim "$root/O0" hook-programs CFLAGS="-O0 -g"
check_hooks -O0
build_for_sim "$root" hook-programs
check_hooks optimised
check exports_only_the_hooks_and_the_api
check needs_only_the_c_library

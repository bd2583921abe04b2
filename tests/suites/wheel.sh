# make wheel and pip install, into environments outside the checkout.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/faults/checks.sh
. tests/faults/checks.sh
# shellcheck source=tests/install/checks.sh
. tests/install/checks.sh

if ! python3 -m ensurepip --version >/dev/null 2>&1 || ! command -v micromamba >/dev/null; then
    skip "install python3-venv and micromamba"
    exit
fi
build_for_sim "$root" sim-programs
faults=$programs/faults
release=$("$build/gpupool" --version | tr ' ' -)
wheel=$folder/dist/$release-py3-none-manylinux_2_28_$(uname -m).whl
unset PYTHONPATH

# The pip of the tools, so that an environment under test has nothing in it but gpupool.
pip() {
    "$root/deps/wheel-tools/bin/python" -m pip --quiet "$@"
}

# pip_in_a_venv ARGUMENTS...
pip_in_a_venv() {
    python3 -m venv --without-pip "$scratch/venv" && pip --python "$scratch/venv/bin/python" "$@"
}

# works_from PREFIX: with no compiler, addr2line or Python in PATH.
works_from() {
    prefix=$1 source=tests/faults/plugin.c
    set -- "$programs/steps" device:4M free device:4M free
    stock PATH="$prefix/bin" gpupool run -- "$@" && says ' 1 hit ' &&
        stock PATH="$prefix/bin" gpupool library && library=$(cat "$out") &&
        [ "${library#"$prefix"/}" != "$library" ] && pooled "$@" && says ' 1 hit ' &&
        has_status 1 stock PATH="$prefix/bin" gpupool check "$faults/host" "$grow" stay "$faults/plugin.so" &&
        says 'leak: device 0: 2 KiB' && cmp include/gpupool.h "$prefix/include/gpupool.h" &&
        cmp command/completion.bash "$prefix/share/bash-completion/completions/gpupool" &&
        cmp command/completion.zsh "$prefix/share/zsh/site-functions/_gpupool" &&
        has_the_manual "$prefix" && readelf -h "$prefix/bin/gpupool" >/dev/null
}

names_lines_from() {
    works_from "$1" && names leak: LEAKED 'image::Buffer::grow\(unsigned long\)'
}

# plots_with PYTHON: the message of a Python that lacks matplotlib names it.
plots_with() {
    echo 'raise ImportError' >"$scratch/matplotlib.py" &&
        has_status 1 stock PATH="$prefix/bin" PYTHONPATH="$scratch" gpupool plot \
            tests/traces/rmm.csv -o "$scratch/a.png" && says "\\($1[0-9.]* -m pip install matplotlib"
}

in_a_venv_and_out_again() {
    pip_in_a_venv install --no-index "$wheel" && names_lines_from "$scratch/venv" &&
        plots_with "$scratch/venv/bin/python" &&
        find "$scratch/venv" -name NOTICES | grep -q . && pip_in_a_venv uninstall -y gpupool &&
        ! find "$scratch/venv" ! -type d | grep gpupool
}

for_one_user() {
    python3 -m venv --without-pip --system-site-packages "$scratch/venv" &&
        PYTHONUSERBASE=$scratch/user pip --python "$scratch/venv/bin/python" install --user \
            --no-index "$wheel" && names_lines_from "$scratch/user" &&
        plots_with "$scratch/venv/bin/python"
}

in_a_target_folder() {
    pip install --no-index --target "$scratch/target" "$wheel" && names_lines_from "$scratch/target"
}

it_needs_only_glibc_2_28() {
    stock "$root/deps/wheel-tools/bin/auditwheel" show "$wheel" &&
        tr '\n' ' ' <"$out" | grep -qE 'platform tag: +"manylinux_2_(17|2[0-8])_' &&
        readelf -d "$unpacked"/* >"$out" && ! grep -E 'RPATH|RUNPATH' "$out" &&
        ! grep NEEDED "$out" | grep -vE '\[(libc|libm|libdl|libpthread|ld-linux.*)\.so'
}

# exports LIBRARY
exports() {
    nm -D --defined-only "$1" | sed -n 's/^[0-9a-f]* [^A] //p' | sort
}

it_exports_what_a_plain_build_does() {
    exports "$library" >"$out" && [ -s "$out" ] &&
        exports "$unpacked/libgpupool.so" | diff "$out" -
}

# The optimiser would take most of the time, and the wheel tests its work.
from_a_git_url() {
    [ -e .git ] || skip_because "this is no git checkout"
    CFLAGS=-O0 CPPFLAGS=-I$root/deps/include pip_in_a_venv install "git+file://$PWD" &&
        works_from "$scratch/venv"
}

run_make wheel BUILD="$folder" DEPS="$root/deps" >"$folder/log" 2>&1 ||
    { fail "make wheel" "$folder/log" && exit; }
python3 -m zipfile -e "$wheel" "$folder/files"
unpacked=$(echo "$folder"/files/*.data/scripts)
check from_a_git_url
check in_a_venv_and_out_again
check for_one_user
check in_a_target_folder
check it_exports_what_a_plain_build_does
check it_needs_only_glibc_2_28
check "the sdist" test -s "$folder/dist/$release.tar.gz"

# The wheel's libgcc was built for an old glibc, and left to itself takes the loader's lock.
library=$unpacked/libgpupool.so
check_reporting_cases

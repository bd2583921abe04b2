# Python frames, against each interpreter's own view of its stack.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs
script=$PWD/tests/profile/frames.py

# with_python VERSION FUNCTION ARGUMENTS...: sets $python. .ci/run puts each into the build folder.
with_python() {
    for python in "$root/pythons/$1/bin/python$1" "python$1" none; do
        "$python" -c '' 2>/dev/null && break
    done
    [ "$python" != none ] || return 77
    shift
    "$@"
}

stacks_agree() {
    pooled GPUPOOL_STACKS=256 GPUPOOL_VERBOSITY=quiet GPUPOOL_JSON="$scratch/json" "$python" "$script" "$1" &&
        "$python" "$script" compare "$scratch/json" <"$out"
}

misuse_names_its_lines() {
    line=$(grep -n 'cuMemAlloc_v2(ctypes.byref(block), 100)$' "$script" | cut -d: -f1)
    pooled GPUPOOL_STACKS=1 "$python" "$script" double_free && sed -n 's/^gpupool:  *#[0-9]* //p' "$err" >"$out" &&
        printf "double_free $script:%d\n" "$line" $((line + 1)) $((line + 2)) | diff - "$out"
}

daemons_may_allocate_during_exit() {
    for _ in 1 2 3; do
        pooled GPUPOOL_PROFILE="$scratch/p" PYTHONMALLOC=debug "$python" "$script" daemons &&
            says 'churn frames.py:' || return
    done
}

a_deep_stack_keeps_its_innermost_frames() {
    pooled GPUPOOL_STACKS=16 "$python" "$script" deep && lines 1 "#[0-9]+ leak $script:" &&
        lines 15 "#[0-9]+ deep $script:" &&
        pooled GPUPOOL_PROFILE="$scratch/p" "$python" "$script" deep && says 'leak frames.py:[0-9]+ < deep'
}

# in_library FUNCTION [VARIABLE=value...]
in_library() {
    function=$1
    shift
    pooled "$@" "$python" tests/stacks/hosting.py "$programs/stacks/hosted.so" "$function"
}

odd_frames_lie_below_the_scripts() {
    in_library odd_frames && says 'out of memory' && in_library odd_frames GPUPOOL_STACKS=16 &&
        says '#0 allocate ' '#[0-9]+ odd_frames .*hosting.py:' && lines 0 0xdead
}

a_coroutine_may_run_python() {
    in_library in_coroutine GPUPOOL_STACKS=16 && says '#[0-9]+ .*<lambda> .*hosting.py:'
}

# The frames of the other thread must not show, and would often be gone while they were read.
another_thread_may_run_the_state() {
    in_library "$1" GPUPOOL_STACKS=16 GPUPOOL_VERBOSITY=warnings &&
        says '#0 allocate ' && lines 0 'climb|borrower'
}

# The library's calls of this function stand for the stacks that it takes.
only_some_settings_take_stacks() {
    getconf GNU_LIBC_VERSION | grep -qE ' 2\.(3[5-9]|[4-9].)' || return 77
    echo 'void _dl_find_object(void) { __builtin_trap(); }' |
        ${CC:-cc} -x c -shared -fPIC -o "$scratch/trap.so" - && library=$library:$scratch/trap.so &&
        pooled GPUPOOL_TRACE=/dev/null "$python" "$script" hot && says 'leak: device 0: 1 B' || return
    for setting in STACKS=1 EXITCODE=1 JSON=/dev/null SWEPT=fail SUPPRESSIONS=/dev/null \
        PROFILE="$scratch/p"; do
        pooled "GPUPOOL_$setting" "$python" "$script" hot
        [ $? -gt 128 ] || { echo "no stack with $setting" && return 1; }
    done
}

# beside FRAMEWORKS [VARIABLE=value...]: the script leaks a byte, and each framework keeps 2 KiB.
beside() {
    modules=$1
    shift
    for module in $modules; do
        mkdir -p "$(dirname "$scratch/$module")" &&
            cp "$programs/faults/plugin.so" "$scratch/$module" || return
    done
    # shellcheck disable=SC2086 # a list
    pooled "$@" "$python" tests/stacks/frameworks.py "$scratch" $modules
}

without_stacks_a_framework_is_presumed() {
    beside libc10_cuda.so && lines 0 'leak:|summary' &&
        says "PyTorch's cache: device 0: 2 KiB in 2 blocks" 'not checked: .*GPUPOOL_STACKS=16' &&
        beside "cupy/cuda/memory.so libc10_cuda.so libtorch_cuda.so" && says ": PyTorch or CuPy's cache" &&
        beside numba/cuda/cext/_helperlib.so && says "Numba's cache" &&
        beside libvendor.so && lines 2 leak: && lines 0 'cache|not checked'
}

a_verdict_tells_a_leak_from_a_cache() {
    has_status 42 beside libc10_cuda.so GPUPOOL_EXITCODE=42 && lines 0 'not checked|#' &&
        says "PyTorch's cache: device 0: 2 KiB in 1 block" 'leak: device 0: 1 B in 1 block' &&
        mkdir -p "$scratch/numba/cuda/cudadrv" && cp "$script" "$scratch/numba/cuda/cudadrv" &&
        pooled GPUPOOL_EXITCODE=42 "$python" "$scratch/numba/cuda/cudadrv/frames.py" hot &&
        says "Numba's cache"
}

gets_native_frames_and_one_note() {
    pooled GPUPOOL_STACKS=64 "$python" "$script" variety && lines 1 'only native frames' &&
        lines 0 frames.py && says '#0.*\[Python\]' &&
        pooled GPUPOOL_JSON=/dev/null "$python" "$script" hot && lines 0 native
}

for version in 3.10 3.11 3.12 3.13 3.14 3.15; do
    check "$version: all sorts of frames" with_python $version stacks_agree variety
    check "$version: specialised calls" with_python $version stacks_agree hot
    check "$version: misuse" with_python $version misuse_names_its_lines
    check "$version: exit" with_python $version daemons_may_allocate_during_exit
    check "$version: a deep stack" with_python $version a_deep_stack_keeps_its_innermost_frames
    check "$version: odd frames" with_python $version odd_frames_lie_below_the_scripts
    check "$version: in a coroutine" with_python $version a_coroutine_may_run_python
    check "$version: a lent state" with_python $version another_thread_may_run_the_state lend
    check "$version: a lent state, from native code" \
        with_python $version another_thread_may_run_the_state lend_from_native_thread
done
for name in only_some_settings_take_stacks without_stacks_a_framework_is_presumed \
    a_verdict_tells_a_leak_from_a_cache; do
    check $name with_python 3.12 $name
done
for version in 3.9 3.14t; do
    check "$version" with_python $version gets_native_frames_and_one_note
done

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

gets_native_frames_and_one_note() {
    pooled GPUPOOL_STACKS=64 "$python" "$script" variety && lines 1 'only native frames' &&
        lines 0 frames.py && says '#0.*\[Python\]' && pooled "$python" "$script" hot && lines 0 native
}

for version in 3.10 3.11 3.12 3.13 3.14; do
    check "$version: all sorts of frames" with_python $version stacks_agree variety
    check "$version: specialised calls" with_python $version stacks_agree hot
    check "$version: misuse" with_python $version misuse_names_its_lines
    check "$version: exit" with_python $version daemons_may_allocate_during_exit
done
for version in 3.9 3.14t; do
    check "$version" with_python $version gets_native_frames_and_one_note
done

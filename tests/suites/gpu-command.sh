# The command and gpupool.h on the real driver, and under NVIDIA's tools.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/command/checks.sh
. tests/command/checks.sh
bugs=$programs/gpu/bugs shows_figures=1

compare_sees_the_same_output() {
    gpupool compare -n 2 "$programs/gpu/runtime-static" && prints '^Allocation' 'The same in all 4'
}

check_finds_what_a_kernel_wrote() {
    gpupool check "$bugs" && fails_with 1 check "$bugs" overflow && says 'overflow: ' &&
        fails_with 1 check "$bugs" use-after-free && says 'write after free: '
}

# pytorch_passes_check JOB [VARIABLE=value...]
pytorch_passes_check() {
    job=$1
    shift
    gpupool check env "$@" python3 tests/gpu/frameworks.py "$job" && never_says 'not .*checked' leak:
}

# sanitize TOOL [BUG]
sanitize() {
    stock compute-sanitizer --tool "$1" --error-exitcode 9 "$build/gpupool" run --pooling=off -- \
        "$bugs" ${2:+"$2"}
}

compute_sanitizer_sees_every_bug_with_pooling_off() {
    needs compute-sanitizer
    sanitize memcheck && says 'device 0: 2 allocations' && sanitize initcheck &&
        ! sanitize memcheck overflow && prints 'Invalid __global__ write' &&
        ! sanitize memcheck use-after-free && prints 'Invalid __global__ write' &&
        ! sanitize initcheck uninitialised && prints 'Uninitialized __global__ memory read' &&
        stock compute-sanitizer --error-exitcode 9 "$build/gpupool" run "$bugs" && says ' 1 hit '
}

# profile PROGRAM...: with these sections each kernel is replayed, and its memory restored.
profile() {
    needs ncu
    stock "$@" && cp "$out" "$scratch/expected" || return
    for pooling in on off; do
        stock ncu --section SpeedOfLight --launch-count 3 --log-file "$scratch/profile" \
            "$build/gpupool" run --pooling=$pooling -- "$@" && diff "$scratch/expected" "$out" &&
            says 'device 0: everything was freed' && never_says 'unknown version' || return
    done
}

check_cases api pooled pooled
check each_rank_has_its_pool
check compare_sees_the_same_output
check_pytest tests/reports/test_copies.py -k 'not simulated'
check check_finds_what_a_kernel_wrote
check "PyTorch's forked loaders" with_module torch pytorch_passes_check torch_training
check "PyTorch's graphs" with_module torch pytorch_passes_check torch_graphs
check "PyTorch's graphs that allocate" with_module torch pytorch_passes_check torch_graphs \
    PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync
check other_kinds_of_memory_are_named
check a_lost_preload_is_named
check compute_sanitizer_sees_every_bug_with_pooling_off
for program in gpu/bugs gpu/runtime-shared hooks/linked; do
    check "$program under Nsight Compute" profile "$programs/$program"
done
check "PyTorch pools for itself" with_module torch little_to_gain PyTorch \
    python3 tests/gpu/frameworks.py torch_repeating

check "tune, a budget" advice_holds "$plain_advice" '--budget 110M' -- "$programs/traces/churn"
check "tune, without IPC" advice_holds "$bold_advice" '--budget 110M' -- "$programs/traces/churn"
check "tune, cuBLAS" advice_holds "$plain_advice" '' -- "$programs/gpu/libraries"
check "tune, CuPy" with_module cupy advice_holds "$plain_advice" '--budget 38M' -- \
    python3 tests/gpu/frameworks.py cupy_arrays
check "tune, PyTorch" with_module torch advice_holds "$plain_advice" '' -- \
    env PYTORCH_NO_CUDA_MEMORY_CACHING=1 python3 tests/gpu/frameworks.py torch_training

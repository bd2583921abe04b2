# Profiles on the real driver, of programs whose lines hold known amounts.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/profile/checks.sh
. tests/profile/checks.sh

# job JOB [EXPRESSION...]
job() {
    job=$1
    shift
    profile python3 tests/gpu/holders.py "$job" && page_has tests/gpu/holders.py "$job holds" "$@"
}

thrust_is_folded() {
    profile "$programs/gpu/leaks" && says 'sort_some leaks.cu:[0-9]+ < main leaks.cu:[0-9]+ \[Thrust\]' \
        'No allocation explains another [0-9.]+ MiB' &&
        page_has 'total("peak_bytes", line=14) == 10 * 640 * 480 * 4' \
            'total("allocations", library="Thrust") == 2 * 1000 + 1'
}

check_profiles
check thrust_is_folded
check CuPy with_module cupy job cupy_job
check Numba with_module numba job numba_job
check PyTorch with_module torch job torch_job 'total("peak_bytes", library="NCCL") > 100 * MIB' \
    'total("peak_bytes", library="cuBLAS") > MIB'

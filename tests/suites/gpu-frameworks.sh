# Python frameworks on the real driver. Those that are not installed are skipped.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# job MODULE JOB [VARIABLE=value...] [LAUNCHER...]
job() {
    module=$1 job=$2
    shift 2
    with_module "$module" same_output "$@" python3 tests/gpu/frameworks.py "$job"
}

torch_job() {
    job torch torch_training PYTORCH_NO_CUDA_MEMORY_CACHING=1 "$@"
}

cupy_job() {
    job cupy cupy_arrays "$@"
}

check "PyTorch, own allocator off" torch_job
check "PyTorch, CUDA graphs" job torch torch_graphs
check "PyTorch, a shared tensor" job torch torch_sharing
check CuPy cupy_job
check "CuPy, every mode" in_every_mode cupy_job
check "PyTorch, every mode" in_every_mode torch_job
check Numba job numba numba_kernels
check "two MPI ranks" job mpi4py mpi_ranks OMPI_ALLOW_RUN_AS_ROOT=1 \
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun -n 2
check "PyTorch, an emptied cache" job torch torch_emptying

# The launcher's status tells of the rank that was killed.
ranks_take_turns() {
    pooled OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun -n 4 --oversubscribe \
        --enable-recovery python3 tests/gpu/frameworks.py mpi_turns
    grep -q 'every turn fitted' "$out"
}
check "four MPI ranks, one killed" with_module mpi4py ranks_take_turns

# These pool for themselves.
may_miss=1
check "PyTorch, own allocator on" job torch torch_training
check JAX job jax jax_arrays
may_miss=

# Leaks of every kind on the real driver, and what the real libraries and frameworks keep.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/leaks/checks.sh
. tests/leaks/checks.sh
# shellcheck source=tests/stacks/checks.sh
. tests/stacks/checks.sh

# This is why there is no built-in suppression.
keeps_nothing() {
    gpupool check python3 tests/gpu/handles.py "$1" destroy || return
    never_says leak possibly cache
}

handles_leak() {
    keeps_nothing "$1" || return
    fails_with 1 check python3 tests/gpu/handles.py "$1" leave && says "\[$2\]"
}

# is_clean FRAMEWORK JOB
is_clean() {
    set -- "$1" python3 tests/gpu/holders.py "$2"
    framework=$1
    shift
    gpupool check "$@" && says "$framework's cache" || return
    pooled "$@" && says "$framework.*'s cache" && never_says leak: summary &&
        pooled GPUPOOL_EXITCODE=42 "$@" && says "$framework's cache"
}

a_scripts_own_leak_is_not_the_frameworks() {
    fails_with 1 check python3 tests/gpu/holders.py cupy_leak && lines 1 leak: &&
        says "CuPy's cache: device 0: 8 MiB" 'leak: device 0: 6 MiB' '#[0-9]+ cupy_leak .*holders.py:'
}

check_leaks
check_odd_frames
for name in cuBLAS cuFFT cuRAND cuSOLVER cuDNN NCCL nvJPEG; do
    check $name handles_leak "$(echo $name | tr '[:upper:]' '[:lower:]')" $name
done
for name in cusparse npp; do
    check $name keeps_nothing $name
done
check PyTorch with_module torch is_clean PyTorch torch_job
check CuPy with_module cupy is_clean CuPy cupy_job
check JAX with_module jax is_clean JAX jax_job
check Numba with_module numba is_clean Numba numba_job
check "a leak beside CuPy" with_module cupy a_scripts_own_leak_is_not_the_frameworks

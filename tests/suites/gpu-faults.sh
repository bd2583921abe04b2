# The reports on the real driver and runtime, for programs built with plain nvcc -g.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

# shellcheck source=tests/faults/checks.sh
. tests/faults/checks.sh

cxx_leaks_name_their_lines() {
    source=tests/gpu/leaks.cu
    pooled GPUPOOL_STACKS=32 "$programs/gpu/leaks" && lines 4 leak: &&
        names 'leak: .* in 10 blocks' PLANE 'image::Plane<float>::Plane\(unsigned long\)' &&
        names 'leak: pinned' STAGING && names 'leak: .* 100 KiB' ROWS &&
        says " main .*$(line_of VECTOR)"
}

check_faults "$programs/gpu-faults"
check_pytest tests/gpu/test_sanitizer.py
check cxx_leaks_name_their_lines
check "cuBLAS, cuFFT and cuSOLVER do not leak" is_quiet "$programs/gpu/libraries"
check "nor do they misuse" checked is_quiet "$programs/gpu/libraries"

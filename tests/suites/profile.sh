# gpupool profile and GPUPOOL_PROFILE, on the simulated driver; and the real readers of their files.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

build_for_sim "$root" sim-programs
check_pytest tests/profile/page
check_pytest tests/profile/test_profile.py
check_pytest tests/profile/test_ending.py
check_pytest tests/profile/test_lines.py
check_pytest tests/profile/test_report.py
check_pytest tests/profile/test_cupy_jax.py
check_pytest tests/profile/test_planted.py tests/profile/test_copying.py
check_cases contract profiled pooled GPUPOOL_PROFILE="$folder/p.%p"
check_profiled_checkpoints

# Profiles on the real driver, of programs whose lines hold known amounts.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

check_pytest tests/profile/test_ending.py tests/profile/test_lines.py tests/gpu/test_stopped_jobs.py
check_pytest tests/profile/test_planted.py tests/profile/test_copying.py tests/gpu/test_profile.py
check_profiled_checkpoints

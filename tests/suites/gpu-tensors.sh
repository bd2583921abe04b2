# Profiles of the memory inside PyTorch, CuPy and JAX, and their out-of-memory errors.
# shellcheck disable=SC2154,SC2034 # the variables are shared with tests/run

check_pytest tests/gpu/test_tensors.py tests/gpu/test_out_of_memory.py

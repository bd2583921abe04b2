"""frameworks.py FOLDER MODULE...: has copies of tests/faults/plugin.c allocate, and then leaks."""

import ctypes
import sys

driver = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert driver.cuCtxSetCurrent(context) == 0
assert driver.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), 1) == 0
for module in sys.argv[2:]:
    ctypes.CDLL(f"{sys.argv[1]}/{module}")["_ZN5image6Buffer4growEm"]()

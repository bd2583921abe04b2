"""A job that runs each line of its input as Python, and answers with its process ID."""

import ctypes
import os
import sys
import threading
import time

cuda = ctypes.CDLL("libcuda.so.1")
blocks = {}


def use_gpu(number):
    context = ctypes.c_void_p()
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), number) == 0
    assert cuda.cuCtxSetCurrent(context) == 0


def allocate(call, mib):
    block = ctypes.c_uint64()
    assert call(ctypes.byref(block), ctypes.c_size_t(int(mib * 2**20))) == 0
    return block


def descend(depth, action):
    return descend(depth - 1, action) if depth else action()


def hold(name, mib, call=cuda.cuMemAlloc_v2, depth=0):
    """Allocates through the wrapper above, from a function of that name."""

    def function():
        return allocate(call, mib)

    fields = [field for field in ("co_name", "co_qualname") if hasattr(function.__code__, field)]
    function.__code__ = function.__code__.replace(**dict.fromkeys(fields, name))
    blocks.setdefault(name, []).append(descend(depth, function))


def release(name):
    for block in blocks.pop(name):
        assert cuda.cuMemFree_v2(block) == 0


def leak(name):
    def repeat():
        use_gpu(0)
        while True:
            hold(name, 1 / 32)
            time.sleep(0.02)

    threading.Thread(target=repeat, daemon=True).start()


def serve():
    assert cuda.cuInit(0) == 0
    use_gpu(0)
    for line in sys.stdin:
        exec(line)
        print(os.getpid(), flush=True)


serve()

"""hosting.py LIBRARY CASE: has hosted.c use CUDA while the interpreter is in an unusual state."""

import ctypes
import sys

library = ctypes.CDLL(sys.argv[1])


def odd_frames():
    library.use_cuda_from_odd_frames()


def in_coroutine():
    library.call_on_another_stack(ctypes.CFUNCTYPE(None)(lambda: library.use_cuda() and None))


def borrower():
    """Makes and frees code, and enough frames for the interpreter to map and unmap memory."""
    names = {}
    exec("def climb(n): return n and climb(n - 1)", names)
    names["climb"](600)
    names.clear()


def lend():
    library.lend(ctypes.py_object(borrower))


def lend_from_native_thread():
    library.lend_from_native_thread(ctypes.py_object(borrower))


globals()[sys.argv[2]]()

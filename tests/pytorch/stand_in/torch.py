"""The stand-in's Python side. The build installs it as site-packages/torch/__init__.py."""

import ctypes
from ctypes import POINTER, c_bool, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

Hook = ctypes.CFUNCTYPE(None)


class Settings(ctypes.Structure):
    _fields_ = [
        ("limit", c_size_t),
        ("is_expandable", c_bool),
        ("skips_reporting", c_bool),
        ("reports_late", c_bool),
    ]


class Totals(ctypes.Structure):
    _fields_ = [(name, c_size_t) for name in ("allocated", "reserved", "most_reserved")]


class Reports(ctypes.Structure):
    _fields_ = [(name, c_int64) for name in "allocations frees bytes failures failed_bytes".split()]


class Step(ctypes.Structure):
    _fields_ = [("hook", Hook), ("size", c_size_t), ("gradient", c_void_p)]


class OutOfMemoryError(RuntimeError):
    pass


library = ctypes.CDLL(Path(__file__).parent / "lib/libtorch_python.so")


def bind(name, result, *arguments):
    return ctypes.CFUNCTYPE(result, *arguments)((name, library))


new_tensor = bind("new_tensor", c_void_p, c_size_t, c_int, c_bool)
run_backward = bind("run_backward", c_size_t, POINTER(Step), c_size_t, c_bool)
settings = bind("settings", POINTER(Settings))().contents
totals = bind("totals", Totals, c_int)
empty_cache = bind("empty_cache", None, c_int)
reports = bind("reports", Reports)
new_communicator = bind("new_communicator", c_int, c_size_t)
waiting_nodes = bind("waiting_nodes", c_size_t)


class Tensor:
    delete = bind("delete_tensor", None, c_void_p)

    def __init__(self, handle):
        self.handle = handle

    def __del__(self):
        self.delete(self.handle)

    def abandon(self):
        """Leaves the tensor live for good. Python frees the others before the process exits."""
        self.handle = None


def empty(size, device=0, pin_memory=False):
    handle = new_tensor(size, device, pin_memory)
    if not handle:
        raise OutOfMemoryError(size)
    return Tensor(handle)


def backward(*nodes, on_cpu=False):
    """Each node is a function to call, or the size of a gradient to make. Returns the gradients."""
    steps = [Step(hook=Hook(node)) if callable(node) else Step(size=node) for node in nodes]
    steps = (Step * len(steps))(*steps)
    nodes_run = run_backward(steps, len(steps), on_cpu)
    gradients = [Tensor(step.gradient) for step in steps if step.gradient]
    if not nodes_run:
        raise OutOfMemoryError
    assert nodes_run == len(nodes)
    return gradients

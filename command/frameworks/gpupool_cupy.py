"""Tells the library of each block that CuPy's default pool hands out and takes back.

The pool stays on, since without it every free would synchronise, and used_bytes(), set_limit() and
graph captures would stop working. The library knows the pool's retries by this file's name in
their innermost Python frame, so the name must stay, and a function here must call the pool itself.
"""

from collections.abc import Callable
from ctypes import PyDLL, c_int, c_size_t, c_uint64
from functools import partial
from typing import Any

MESSAGE = (
    "CuPy allocates through a wrapper of its default pool, so that each array shows at its own "
    "line; --keep-allocators leaves CuPy alone"
)


def declare(library: PyDLL, name: str, *parameters: Any) -> Callable[..., None]:
    function = library[name]
    function.argtypes, function.restype = parameters, None
    return function


def make_block_class(base: type) -> type:
    class Block(base):  # type: ignore[misc]
        """Owns a PooledMemory, which has no weak references to tell of its end."""

        # Each block's __del__ is a native call that reports the free. A method in Python would run
        # pending signal handlers, and Python ignores their exceptions there, such as a Ctrl-C's.
        __slots__ = ("pooled", "__del__", "__dict__")
        pooled: Any
        __del__: Callable[[], object]

        def __getattr__(self, name: str) -> object:
            return getattr(object.__getattribute__(self, "pooled"), name)

        def free(self) -> None:
            self.ptr = 0
            report_free, self.__del__ = self.__del__, tuple  # tuple() does nothing
            report_free()
            self.pooled.free()

    return Block


def make_allocator(cuda: Any, pool: Any, library: PyDLL) -> Callable[[int], object]:
    allocated = declare(library, "gpupool_python_cupy_allocated", c_uint64, c_size_t)
    freed = declare(library, "gpupool_python_cupy_freed", c_uint64)
    gave_up = declare(library, "gpupool_python_cupy_gave_up", c_size_t, c_int)
    block_class, pointer_class = make_block_class(cuda.memory.BaseMemory), cuda.memory.MemoryPointer
    malloc, out_of_memory, device = pool.malloc, cuda.memory.OutOfMemoryError, cuda.get_device_id

    def allocate(size: int) -> object:
        try:
            pointer = malloc(size)
        except out_of_memory:
            gave_up(int(size), device())
            raise
        if not size:
            return pointer
        block = block_class()
        block.pooled = pooled = pointer.mem
        block.ptr = address = pooled.ptr
        block.size = rounded_size = pooled.size
        block.device_id = pooled.device_id
        block.__del__ = partial(freed, address)
        allocated(address, rounded_size)
        return pointer_class(block, 0)

    # A program can reach the current pool as get_allocator().__self__.
    allocate.__self__ = pool  # type: ignore[attr-defined]
    return allocate


def follow(cupy: Any, library: PyDLL, announce: Callable[[str, str], None]) -> None:
    pool = cupy.get_default_memory_pool()
    if cupy.cuda.get_allocator() == pool.malloc:
        cupy.cuda.set_allocator(make_allocator(cupy.cuda, pool, library))
        announce("CuPy", MESSAGE)

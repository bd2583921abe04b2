"""array_leaks.py cupy|jax: a loop that leaks memory which an earlier line has freed.

A comment such as "cupy keeps 256" gives the mebibytes that a line has at the end.
"""

import sys
import time

from planting import MIB, end_with, paced

FLOATS = 32 * MIB // 4
STEPS = 24


def leak_in_cupy():
    import cupy

    start = time.monotonic()
    table = cupy.ones((8, FLOATS), cupy.float32)  # cupy keeps 256
    batch = table * 2  # cupy keeps 0
    del batch
    results = []
    for step in paced(STEPS, start):
        scratch = table[0] * step  # cupy keeps 0
        address = scratch.data.ptr
        del scratch
        results.append(table[1] + step)  # cupy keeps 768
        assert results[-1].data.ptr == address
    unused = table * 3  # cupy keeps 0
    del unused
    pool = cupy.get_default_memory_pool()
    end_with(allocated=pool.used_bytes(), reserved=pool.total_bytes())


def leak_in_jax():
    import jax

    (device,) = jax.devices("gpu")
    start = time.monotonic()
    table = jax.numpy.ones(FLOATS).block_until_ready()  # jax keeps 32
    jax.numpy.ones(8 * FLOATS).block_until_ready()  # jax keeps 0
    results = []
    for step in paced(STEPS, start):
        (table * step).block_until_ready()  # jax keeps 0
        results.append((table + step).block_until_ready())  # jax keeps 768
    time.sleep(0.1)  # JAX frees the inputs of a computation on another thread
    end_with(allocated=(device.memory_stats() or {}).get("bytes_in_use"))


{"cupy": leak_in_cupy, "jax": leak_in_jax}[sys.argv[1]]()

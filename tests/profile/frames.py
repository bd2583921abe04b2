"""frames.py CASE: allocates through ctypes, which releases the GIL, from all sorts of frames.

Each leak prints its size and the interpreter's own view of its stack, as a line of JSON.
"""

import asyncio
import ctypes
import json
import os
import random
import sys
import threading
import time

driver = None
context = ctypes.c_void_p()
sizes = iter(range(1, 1 << 20))


def start():
    global driver
    driver = ctypes.CDLL("libcuda.so.1")
    assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0


def stack_of(frame):
    code = frame.f_code
    name = getattr(code, "co_qualname", code.co_name)
    file = os.fsencode(code.co_filename).decode(errors="replace")
    return [[name, file, frame.f_lineno], *(stack_of(frame.f_back) if frame.f_back else [])]


def leak(*_):
    """Each block has its own size, by which the two stacks are matched."""
    block, size = ctypes.byref(ctypes.c_uint64()), next(sizes)
    driver.cuCtxSetCurrent(context)
    stack, status = stack_of(sys._getframe()), driver.cuMemAlloc_v2(block, size)
    print(json.dumps([size, stack]))
    return status


class Größe:
    def __init__(self):
        leak()

    @property
    def 量(self):
        return leak()


def numbers():
    try:
        yield leak()
    except KeyError:
        yield leak()


async def later():
    await asyncio.sleep(0)
    return [leak() for _ in range(1)]


def generated(seed):
    """Long jumps between lines, forwards and back, in code that takes the place of freed code."""
    chance = random.Random(seed)
    gaps = ["\n" * chance.choice([1, 2, 3, 70, 300, 5000]) for _ in range(3)]
    padding = "x = 1; " * chance.randrange(100)
    source = f"{padding}{gaps[0]}leak({gaps[1]}leak(),{gaps[2]}2)"
    exec(compile(source, f"/é€😀\udcff/{seed}.py", "exec"), {"leak": leak})


def variety():
    assert Größe().量 == 0
    generator = numbers()
    next(generator)
    generator.throw(KeyError)
    sorted([1], key=leak)
    asyncio.run(later())
    thread = threading.Thread(target=leak)
    thread.start()
    thread.join()
    for seed in range(200):
        generated(seed)


def hot():
    """The interpreter specialises calls, and inlines some, once they have run often."""

    class Sometimes:
        def __init__(self, now):
            self.status = now and leak()

    for count in range(3001):
        Sometimes(count == 3000)


def deep(levels=300):
    """More frames than a stack keeps, all in one native call of the interpreter."""
    return deep(levels - 1) if levels else leak()


def double_free():
    block = ctypes.c_uint64()
    driver.cuCtxSetCurrent(context)
    driver.cuMemAlloc_v2(ctypes.byref(block), 100)
    driver.cuMemFree_v2(block)
    driver.cuMemFree_v2(block)


def churn():
    block = ctypes.c_uint64()
    driver.cuCtxSetCurrent(context)
    while driver.cuMemAlloc_v2(ctypes.byref(block), 100) == 0:
        driver.cuMemFree_v2(block)


def daemons():
    for _ in range(4):
        threading.Thread(target=churn, daemon=True).start()
    time.sleep(0.1)


if __name__ == "__main__":
    start()
    globals()[sys.argv[1]]()

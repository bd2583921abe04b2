"""What the scripts with planted leaks and errors share."""

import faulthandler
import json
import os
import time

MIB = 1 << 20
GIB = 1 << 30

# A script that hangs says where, and gives up the GPU.
faulthandler.dump_traceback_later(120, exit=True)


def paced(steps, first_allocation):
    """Spreads the steps over half of the run or more, as the verdict of growth needs a quarter."""
    yield 0  # the first step may compile kernels, and so belongs to the warm-up
    seconds = max(3, time.monotonic() - first_allocation)
    for step in range(1, steps):
        time.sleep(seconds / steps)
        yield step


def end_with(**figures):
    """Prints the figures. No destructor runs, so the profile's last instant is the same one."""
    print(json.dumps(figures), flush=True)
    os._exit(0)

"""Python runs this file as it starts, because gpupool profile puts its folder in PYTHONPATH.

Every interpreter of the job gets it, so it must parse under any version, including 2.7.
"""

import os
import sys

# The library reads no frames of an older or a free-threaded Python, and so has no lines to correct.
if sys.version_info >= (3, 10) and "t" not in sys.abiflags:
    try:
        __import__("gpupool_imports")
        del sys.modules["gpupool_imports"]
    except Exception:
        pass

folder = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != folder]
sys.path_importer_cache.pop(folder, None)

# Python 2 clears the globals of a module that has no reference left.
this_module = sys.modules.pop("sitecustomize")
# This import finds the file that ours has hidden. Its errors, including the one for there being no
# such file, go to the module `site`, which treats them as it always does.
__import__("sitecustomize")

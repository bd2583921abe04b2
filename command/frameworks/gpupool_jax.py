"""Has JAX take each array from the driver's stream-ordered pool, where the library sees it.

JAX's own allocator takes most of the GPU at once, and exports no function to hook. The allocator
"platform" would show the arrays too, but is slower and turns memory_stats() off.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

ALLOCATOR = "XLA_PYTHON_CLIENT_ALLOCATOR"
PREALLOCATE = "XLA_PYTHON_CLIENT_PREALLOCATE"
SETTINGS = {ALLOCATOR: "cuda_async", PREALLOCATE: "false"}
MESSAGE = (
    "JAX uses its allocator cuda_async and does not preallocate, so that each array shows at its "
    "own line; --keep-allocators leaves JAX alone"
)


def user_has_chosen() -> bool:
    """Each variable is read as JAX or XLA reads it."""
    return (
        ALLOCATOR in os.environ
        or bool(os.getenv("XLA_CLIENT_MEM_FRACTION") or os.getenv("XLA_PYTHON_CLIENT_MEM_FRACTION"))
        or os.getenv(PREALLOCATE, "") not in ("", "false", "False", "0")
        or os.getenv("TF_FORCE_UNIFIED_MEMORY", "").lower() in ("1", "true")
    )


@contextmanager
def our_settings() -> Iterator[None]:
    """The variables do not stay, because a child process would take them for the user's."""
    earlier = {name: os.environ[name] for name in SETTINGS if name in os.environ}
    os.environ.update(SETTINGS)
    try:
        yield
    finally:
        for name in SETTINGS:
            os.environ.pop(name, None)
        os.environ.update(earlier)


def follow(plugin: Any, _: object, announce: Callable[[str, str | None], None]) -> None:
    """The plug-in reads the variables in initialize(), which JAX calls as its backends start."""
    original = plugin.initialize

    def initialize() -> None:
        plugin.initialize = original
        if user_has_chosen():
            original()
            if os.getenv(ALLOCATOR, "").lower() in ("platform", "cuda_async"):
                announce("JAX", None)
        else:
            with our_settings():
                original()
            announce("JAX", MESSAGE)

    plugin.initialize = initialize

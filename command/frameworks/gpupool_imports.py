"""Runs gpupool_cupy.py or gpupool_jax.py once the program has imported that framework.

This file runs at the start of every Python process, so it imports only what is loaded already.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

announced: set[str] = set()


def follower_of(module_name: str) -> str | None:
    if module_name == "cupy":
        return "gpupool_cupy"
    if module_name.startswith("jax_plugins.xla_cuda") and module_name.count(".") == 1:
        return "gpupool_jax"
    return None


def load(name: str) -> "dict[str, Any]":
    """Returns the globals of a file in this folder, which is no longer in sys.path."""
    path = os.path.join(os.path.dirname(__file__), name + ".py")
    names = {"__name__": name, "__file__": path}
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), names)
    return names


def follow(follower: str, module: "ModuleType") -> None:
    """The framework stays as it is if the library is not loaded, or anything else is missing."""
    try:
        import ctypes

        # Unlike CDLL, PyDLL keeps the GIL, so a call lets no other thread run.
        library = ctypes.PyDLL(None)
        tell_library = library.gpupool_python_follow
        tell_library.argtypes, tell_library.restype = [ctypes.c_char_p, ctypes.c_char_p], None

        def announce(framework: str, message: str | None) -> None:
            if framework not in announced:
                announced.add(framework)
                tell_library(framework.encode(), message and message.encode())

        load(follower)["follow"](module, library, announce)
    except Exception:
        pass


class Loader:
    """Stands in for a module's loader until the module's code is about to run."""

    def __init__(self, original: "Any", follower: str) -> None:
        self._original, self._follower = original, follower

    def __getattr__(self, name: str) -> "Any":
        return getattr(object.__getattribute__(self, "_original"), name)

    def exec_module(self, module: "ModuleType") -> None:
        if module.__loader__ is self:
            module.__loader__ = self._original
        spec: Any = module.__spec__
        if spec and spec.loader is self:
            spec.loader = self._original
        self._original.exec_module(module)
        follow(self._follower, module)


class Finder:
    # Another hook may ask all finders in its turn. The import lock guards this flag.
    is_searching = False

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        follower = follower_of(name)
        if not follower or self.is_searching:
            return None
        spec = self.ask_others(name, path, target)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = Loader(spec.loader, follower)  # type: ignore[assignment]
        return spec

    def ask_others(self, name: str, path: "Any", target: "Any") -> "ModuleSpec | None":
        self.is_searching = True
        try:
            for finder in list(sys.meta_path):
                if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                    return spec
            return None
        finally:
            self.is_searching = False


# A profile inside another has two copies of this file.
if not any(type(finder).__module__ == __name__ for finder in sys.meta_path):
    sys.meta_path.insert(0, Finder())
    # A .pth file runs earlier than this one, and may have imported CuPy.
    if "cupy" in sys.modules:
        follow("gpupool_cupy", sys.modules["cupy"])

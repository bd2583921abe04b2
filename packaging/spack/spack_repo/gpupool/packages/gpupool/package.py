"""The Spack package, which builds the last commit of the checkout that it is in."""

from pathlib import Path

from spack.package import depends_on, license, requires, version
from spack_repo.builtin.build_systems.makefile import MakefilePackage


class Gpupool(MakefilePackage):  # type: ignore[misc]
    """Makes allocation and copies cheap in an unmodified CUDA program, and finds its leaks."""

    git = Path(__file__).resolve().parents[6].as_uri()

    license("MIT")

    version("main", branch="main")

    requires("platform=linux", msg="gpupool runs only on Linux")

    depends_on("c", type="build")
    # Only for libsupc++.a, which has the demangler.
    depends_on("cxx", type="build")
    # Only for cuda.h, which make finds through the CUDA_HOME that this package sets.
    depends_on("cuda@12.5:", type="build")
    # A link dependency, as only those are on the include path of Spack's compiler wrapper.
    depends_on("uthash@2.1:")
    # Its archive goes into a shared library.
    depends_on("libbacktrace@master cflags=-fPIC")

    @property
    def install_targets(self) -> "list[str]":  # noqa: UP037 (Spack runs on Python 3.6)
        return ["install", f"PREFIX={self.prefix}", "LDCONFIG=true"]

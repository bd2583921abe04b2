# GCC 14 has libbacktrace, and 2.28 is the oldest glibc that gpupool supports.
c_compiler: [gcc]
c_compiler_version: ["14"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]

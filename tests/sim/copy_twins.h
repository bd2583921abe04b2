/* The copies' twins for the per-thread stream, which cuda.h does not declare. */
#pragma once

#include "tests/support/functions.h"

#define COPY_TWINS(X)                                   \
    X(Memcpy, cuMemcpy, _ptds)                          \
    X(MemcpyAsync, cuMemcpyAsync, _ptsz)                \
    X(Memcpy2D, cuMemcpy2D_v2, _ptds)                   \
    X(Memcpy2DAsync, cuMemcpy2DAsync_v2, _ptsz)         \
    X(Memcpy2DUnaligned, cuMemcpy2DUnaligned_v2, _ptds) \
    X(Memcpy3D, cuMemcpy3D_v2, _ptds)                   \
    X(Memcpy3DAsync, cuMemcpy3DAsync_v2, _ptsz)         \
    X(MemcpyAtoH, cuMemcpyAtoH_v2, _ptds)               \
    X(MemcpyAtoHAsync, cuMemcpyAtoHAsync_v2, _ptsz)     \
    X(MemcpyDtoH, cuMemcpyDtoH_v2, _ptds)               \
    X(MemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, _ptsz)     \
    X(MemcpyHtoA, cuMemcpyHtoA_v2, _ptds)               \
    X(MemcpyHtoAAsync, cuMemcpyHtoAAsync_v2, _ptsz)     \
    X(MemcpyHtoD, cuMemcpyHtoD_v2, _ptds)               \
    X(MemcpyHtoDAsync, cuMemcpyHtoDAsync_v2, _ptsz)

#define DECLARE_COPY_TWIN(called, symbol, suffix) __typeof__(symbol) symbol##suffix;
COPY_TWINS(DECLARE_COPY_TWIN)

"""handles.py LIBRARY ENDING: works with one of NVIDIA's libraries, through its own handles.

The ending is destroy or leave. Status 77 says that the library is not installed.
"""

import ctypes
import glob
import sys
import sysconfig
from ctypes import byref, c_double, c_float, c_int, c_int64, c_size_t, c_void_p

N = 512
ONE = byref(c_float(1))
undoings = []


def load(name):
    """A copy from a wheel comes first, as it is the one that the frameworks use."""
    wheels = glob.glob(f"{sysconfig.get_path('purelib')}/nvidia/*/lib/lib{name}.so.*")
    for path in [*wheels, f"lib{name}.so"]:
        try:
            return ctypes.CDLL(path)
        except OSError:
            pass
    print(f"skipped: lib{name} is not installed", file=sys.stderr)
    sys.exit(77)


def ok(status):
    assert status == 0, status


def make(create, destroy, *arguments, kind=c_void_p):
    handle = kind()
    ok(create(byref(handle), *arguments))
    undoings.append(lambda: ok(destroy(handle)))
    return handle


def cublas(a, b):
    lib = load("cublas")
    handle = make(lib.cublasCreate_v2, lib.cublasDestroy_v2)
    ok(lib.cublasSgemm_v2(handle, 0, 1, N, N, N, ONE, a, N, a, N, ONE, b, N))
    ok(lib.cublasSnrm2_v2(handle, N * N, a, 1, byref(c_float())))
    ok(lib.cublasStrsm_v2(handle, 0, 0, 0, 1, N, N, ONE, a, N, b, N))


def cufft(a, b):
    lib = load("cufft")
    for size in (4096, 10007):
        plan = make(lib.cufftPlan1d, lib.cufftDestroy, size, 0x29, 4, kind=c_int)
        ok(lib.cufftExecC2C(plan, a, b, -1))
    plan = make(lib.cufftPlan2d, lib.cufftDestroy, 500, 250, 0x2A, kind=c_int)
    ok(lib.cufftExecR2C(plan, a, b))


def curand(a, _):
    lib = load("curand")
    for method in (100, 121, 141, 142, 161, 201, 202, 203):
        generator = make(lib.curandCreateGenerator, lib.curandDestroyGenerator, method)
        if method == 203:
            ok(lib.curandGenerateUniformDouble(generator, a, c_size_t(1024)))
        else:
            ok(lib.curandGenerateUniform(generator, a, c_size_t(1024)))
            ok(lib.curandGeneratePoisson(generator, a, c_size_t(1024), c_double(4)))


def cusolver(a, b):
    lib = load("cusolver")
    handle = make(lib.cusolverDnCreate, lib.cusolverDnDestroy)
    pivots, status = (c_void_p(b.value + 4 * N * N + 4096 * i) for i in range(2))
    ok(lib.cusolverDnSgetrf(handle, N, N, a, N, b, pivots, status))


def cusparse(a, b):
    lib = load("cusparse")
    handle = make(lib.cusparseCreate, lib.cusparseDestroy)
    rows = c_int64(N)
    shape = (rows, rows, c_int64(0), a, a, a, 2, 2, 0, 0)
    matrix = make(lib.cusparseCreateCsr, lib.cusparseDestroySpMat, *shape)
    vector = make(lib.cusparseCreateDnVec, lib.cusparseDestroyDnVec, rows, b, 0)
    ok(lib.cusparseSpMV(handle, 0, ONE, matrix, vector, ONE, vector, 0, 0, b))


def cudnn(a, b):
    lib = load("cudnn")
    handle = make(lib.cudnnCreate, lib.cudnnDestroy)
    image = make(lib.cudnnCreateTensorDescriptor, lib.cudnnDestroyTensorDescriptor)
    weights = make(lib.cudnnCreateFilterDescriptor, lib.cudnnDestroyFilterDescriptor)
    how = make(lib.cudnnCreateConvolutionDescriptor, lib.cudnnDestroyConvolutionDescriptor)
    ok(lib.cudnnSetTensor4dDescriptor(image, 0, 0, 4, 16, 32, 32))
    ok(lib.cudnnSetFilter4dDescriptor(weights, 0, 0, 16, 16, 3, 3))
    ok(lib.cudnnSetConvolution2dDescriptor(how, 1, 1, 1, 1, 1, 1, 1, 0))
    inputs = (image, a, weights, a, how, 0, None, c_size_t(0))
    ok(lib.cudnnConvolutionForward(handle, ONE, *inputs, ONE, image, b))


def nccl(a, b):
    lib = load("nccl")
    communicator = make(lib.ncclCommInitAll, lib.ncclCommDestroy, 1, None)
    ok(lib.ncclAllReduce(a, b, c_size_t(N), 7, 0, communicator, None))


def nvjpeg(a, _):
    lib = load("nvjpeg")
    handle = make(lib.nvjpegCreateSimple, lib.nvjpegDestroy)
    state, parameters = (
        make(lambda out, create=create: create(handle, out, None), destroy)
        for create, destroy in [
            (lib.nvjpegEncoderStateCreate, lib.nvjpegEncoderStateDestroy),
            (lib.nvjpegEncoderParamsCreate, lib.nvjpegEncoderParamsDestroy),
        ]
    )
    image = (c_size_t * 8)(a.value, 0, 0, 0, 3 * N)
    ok(lib.nvjpegEncoderParamsSetSamplingFactors(parameters, 0, None))
    ok(lib.nvjpegEncodeImage(handle, state, parameters, image, 5, N, N, None))


def npp(a, b):
    class Context(ctypes.Structure):
        _fields_ = (
            ("stream", c_void_p),
            ("sizes", c_int * 4),
            ("shared", c_size_t),
            ("rest", c_int * 4),
        )

    load("nppc")
    context = Context(None, (0, 132, 2048, 1024), 49152, (9, 0, 0, 0))
    size = c_int64(256 << 32 | 256)
    ok(
        load("nppif").nppiFilterGauss_8u_C1R_Ctx(
            c_void_p(a.value + 8 * N), N, b, N, size, 201, context
        )
    )
    ok(load("nppicc").nppiGammaFwd_8u_C3R_Ctx(a, 3 * N, b, 3 * N, size, context))
    ok(load("nppicc").nppiRGBToHSV_8u_C3R_Ctx(a, 3 * N, b, 3 * N, size, context))


def main(library, ending):
    runtime = load("cudart")
    blocks = [c_void_p(), c_void_p()]
    for block in blocks:
        ok(runtime.cudaMalloc(byref(block), c_size_t(8 << 20)))
        ok(runtime.cudaMemset(block, 0, c_size_t(8 << 20)))
    globals()[library](*blocks)
    ok(runtime.cudaDeviceSynchronize())
    while ending == "destroy" and undoings:
        undoings.pop()()
    for block in blocks:
        ok(runtime.cudaFree(block))


if __name__ == "__main__":
    main(*sys.argv[1:])

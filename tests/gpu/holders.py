"""holders.py JOB: clean scripts whose lines hold known amounts at the peak.

A comment such as "JOB holds 64" gives a line's mebibytes. What is dropped before the peak holds 0.
"""

import gc
import sys

import numpy as np

MIB = 1 << 20


def cupy_job():
    import cupy

    def make_table():
        return cupy.zeros(192 * MIB, cupy.uint8)  # cupy_job holds 192

    early = cupy.ones(100 * MIB, cupy.uint8)  # cupy_job holds 0
    del early
    cupy.get_default_memory_pool().free_all_blocks()
    table = make_table()
    double = table + table  # cupy_job holds 192
    staging = cupy.cuda.alloc_pinned_memory(32 * MIB)  # cupy_job holds 32
    matrix = cupy.random.rand(64, 64)
    assert cupy.isfinite(cupy.linalg.solve(matrix @ matrix, cupy.fft.fft(matrix).real)).all()
    return table, double, staging


def cupy_leak():
    import cupy

    cupy.zeros(MIB)
    cupy.cuda.runtime.malloc(6 * MIB)  # cupy_leak holds 6


def numba_job():
    np.row_stack = np.vstack  # numba-cuda still names it, but newer NumPy has dropped it
    from numba import cuda

    early = cuda.device_array(100 * MIB, np.uint8)  # numba_job holds 0
    del early
    gc.collect()
    cuda.current_context().memory_manager.deallocations.clear()
    grid = cuda.device_array(160 * MIB, np.uint8)  # numba_job holds 160
    copy = cuda.to_device(np.zeros(48 * MIB, np.uint8))  # numba_job holds 48
    shared = cuda.managed_array(8 * MIB, np.uint8)  # numba_job holds 8
    staging = cuda.pinned_array(16 * MIB, np.uint8)  # numba_job holds 16
    return grid, copy, shared, staging


def torch_job():
    import torch

    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.convolve = torch.nn.Conv2d(3, 8, 3).cuda()
            self.wide = torch.nn.Linear(4096, 8192, False, gpu)  # torch_job holds 128

        def forward(self, images):
            self.cache = torch.zeros(320 * MIB // 4, device="cuda")  # torch_job holds 320
            return self.wide(self.convolve(images).flatten(1)[:, :4096])

    early = torch.ones(100 * MIB // 4, device="cuda")  # torch_job holds 0
    del early
    torch.cuda.empty_cache()
    gpu = torch.device("cuda", 0)
    store = torch.distributed.HashStore()
    torch.distributed.init_process_group("nccl", store=store, rank=0, world_size=1, device_id=gpu)
    model = Model()
    staging = torch.empty(64 * MIB // 4, pin_memory=True)  # torch_job holds 64
    loss = model(torch.ones(8, 3, 32, 32, device="cuda")).sum()
    loss.backward()
    torch.distributed.all_reduce(loss.detach())
    torch.cuda.synchronize()
    torch.distributed.destroy_process_group()
    return model, staging


def jax_job():
    import jax

    values = jax.numpy.ones((512, 512))
    return np.asarray(jax.numpy.linalg.qr(values @ values)[0])


if __name__ == "__main__":
    kept = globals()[sys.argv[1]]()

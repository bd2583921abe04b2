"""frameworks.py JOB: runs one job and prints digests of its results, which must not vary."""

import hashlib
import os
import signal
import subprocess
import sys
import time

import numpy as np

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # for deterministic results


def show(name, array):
    print(name, hashlib.sha256(np.ascontiguousarray(array).tobytes()).hexdigest(), flush=True)


def seeded_torch():
    import torch

    torch.manual_seed(0)
    torch.use_deterministic_algorithms(True)
    return torch


def torch_repeating():
    """One size again and again, which PyTorch's own cache serves."""
    import torch

    for _ in range(9):
        torch.ones(9 << 20, device="cuda").sum()


def torch_training():
    """Convolutions through cuDNN, fed by forked loaders through pinned memory."""
    torch = seeded_torch()
    nn = torch.nn
    model = nn.Sequential(
        nn.Conv2d(3, 32, 3), nn.BatchNorm2d(32), nn.ReLU(), nn.Flatten(), nn.Linear(28800, 10)
    ).cuda()
    assert torch.backends.cudnn.is_acceptable(model[0].weight)
    data = torch.utils.data.TensorDataset(torch.randn(500, 3, 32, 32), torch.randn(500, 10))
    loader = torch.utils.data.DataLoader(
        data, batch_size=32, num_workers=2, pin_memory=True, multiprocessing_context="fork"
    )
    optimiser = torch.optim.Adam(model.parameters())
    for _ in range(3):
        for images, targets in loader:
            optimiser.zero_grad()
            output = model(images.cuda(non_blocking=True))
            (output - targets.cuda(non_blocking=True)).square().mean().backward()
            optimiser.step()
        torch.cuda.empty_cache()
    for name, parameter in model.named_parameters():
        show(name, parameter.detach().cpu().numpy())


def torch_graphs():
    torch = seeded_torch()
    for mode in ("global", "thread_local", "relaxed"):
        matrix = torch.randn(512, 512, device="cuda")
        (matrix @ matrix).relu()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, capture_error_mode=mode):
            result = (matrix @ matrix).relu()
        for _ in range(3):
            matrix.add_(1)
            graph.replay()
        show(mode, result.cpu().numpy())
        del graph, result, matrix
        torch.cuda.empty_cache()


def double_in_place(inbox, outbox):
    import torch

    while (tensor := inbox.get()) is not None:
        tensor.mul_(2)
        torch.cuda.synchronize()
        del tensor
        outbox.put("done")


def torch_sharing():
    torch = seeded_torch()
    os.environ.pop("LD_PRELOAD", None)  # the importer has no pool
    context = torch.multiprocessing.get_context("spawn")
    inbox, outbox = context.Queue(), context.Queue()
    child = context.Process(target=double_in_place, args=(inbox, outbox), daemon=True)
    child.start()
    for step in range(4):
        torch.empty(6 << 20, device="cuda")
        torch.cuda.empty_cache()
        tensor = torch.full((4 << 20,), step + 1.0, device="cuda")
        torch.cuda.synchronize()
        inbox.put(tensor)
        outbox.get(timeout=60)
        assert tensor.cpu().eq(2 * (step + 1)).all()
        show("shared", tensor.cpu().numpy())
        del tensor
        torch.cuda.ipc_collect()
        torch.cuda.empty_cache()
    inbox.put(None)
    child.join()


def plain_cupy():
    import cupy

    cupy.cuda.set_allocator(None)
    cupy.cuda.set_pinned_memory_allocator(None)
    return cupy


def cupy_arrays():
    cupy = plain_cupy()
    random = np.random.default_rng(0)
    for step in range(30):
        values = cupy.asarray(random.random(100_000 + 30_000 * (step % 5)))
        show("cupy", cupy.sort(cupy.abs(cupy.fft.fft(values))).get())


def numba_kernels():
    np.row_stack = np.vstack  # numba-cuda still names it, but newer NumPy has dropped it
    from numba import cuda

    @cuda.jit
    def square(values):
        i = cuda.grid(1)
        if i < values.size:
            values[i] *= values[i]

    for step in range(60):
        host = cuda.pinned_array(100_000, np.int64)
        host[:] = np.arange(host.size) + step
        device = cuda.to_device(host)
        square[400, 256](device)
        show("numba", device.copy_to_host())


def jax_arrays():
    os.environ["XLA_PYTHON_CLIENT_ALLOCATOR"] = "platform"
    import jax

    assert jax.default_backend() == "gpu"
    step = jax.jit(lambda values: jax.numpy.sort(values * 7919 % 10007))
    values = jax.numpy.arange(500_000)
    for _ in range(30):
        values = step(values)
        show("jax", np.asarray(values))


def mpi_ranks():
    """Each rank reads the other's block through IPC."""
    from mpi4py import MPI

    cupy = plain_cupy()
    runtime = cupy.cuda.runtime
    world = MPI.COMM_WORLD
    other = 1 - world.rank
    for step in range(10):
        mine = cupy.arange(300_000) * (world.rank + 2) + step
        runtime.deviceSynchronize()
        handle = world.sendrecv(runtime.ipcGetMemHandle(mine.data.ptr), other, source=other)
        theirs = runtime.ipcOpenMemHandle(handle)
        copy = np.empty(mine.shape, mine.dtype)
        runtime.memcpy(copy.ctypes.data, theirs, copy.nbytes, runtime.memcpyDeviceToHost)
        runtime.ipcCloseMemHandle(theirs)
        assert (copy == np.arange(300_000) * (other + 2) + step).all()
        copies = world.allgather(copy)
        if world.rank == 0:
            show("mpi", np.stack(copies))


def torch_emptying():
    """What PyTorch's allocator gives up shows on the card within two seconds."""
    import torch

    def used_mib():
        query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
        return int(subprocess.check_output(query, env={"PATH": os.environ["PATH"]}).split()[0])

    torch.ones(1, device="cuda")
    before = used_mib()
    for _ in range(3):  # the second round earns the cache, and the third hits
        tensors = [torch.ones(64 << 20, device="cuda") for _ in range(24)]
        del tensors
        torch.cuda.empty_cache()
    time.sleep(2)
    after = used_mib()
    print(f"{before} MiB before, {after} MiB after", file=sys.stderr)
    assert after <= before + 64


def mpi_turns():
    """Ranks take turns at most of the card. The last is killed while it holds its cache."""
    from mpi4py import MPI

    runtime = plain_cupy().cuda.runtime
    world = MPI.COMM_WORLD
    count = runtime.memGetInfo()[1] * 85 // 100 >> 28
    processes = world.allgather(os.getpid())

    def take_turn():
        for block in [runtime.malloc(256 << 20) for _ in range(count)]:
            runtime.free(block)

    for turn in range(2 * world.size):
        if turn % world.size == world.rank:
            take_turn()
        world.Barrier()
    if world.rank == 0:
        os.kill(processes[-1], signal.SIGKILL)
        take_turn()
        print("every turn fitted", flush=True)
    time.sleep(3)  # without the last rank, there can be no barrier and no MPI_Finalize
    os._exit(0)


if __name__ == "__main__":
    globals()[sys.argv[1]]()

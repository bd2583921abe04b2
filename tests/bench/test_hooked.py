"""bench/hooked, which must have a row for each family of hooks."""

import re

import page_tables
import plan
import pytest
import targets

from programs import BUILD, SOURCES, pooled, stock

HOOKED = BUILD / "bench/hooked"
POOLS = {
    "default pool": "cuMemAllocAsync",
    "threshold set": "cuMemAllocAsync",
    "created pool": "cuMemAllocFromPoolAsync",
}
# Each row, and a hooked function that it times.
ROWS = {
    "cuMemGetInfo beside 8 idle processes": "cuMemGetInfo_v2",
    "refused allocation beside 8 idle processes": "cuMemAlloc_v2",
    "cuMemGetInfo beside 8 caching processes": "cuMemGetInfo_v2",
    "refused allocation beside 8 caching processes": "cuMemAlloc_v2",
    "cuMemGetInfo": "cuMemGetInfo_v2",
    "refused allocation": "cuMemAlloc_v2",
    "kernel launch": "cuLaunchKernel",
    "kernel launch, unhooked": None,
    "kernel launch after a pinned free": "cuLaunchKernel",
    "kernel launch after a pinned free, unhooked": None,
    "instantiating and destroying a graph": "cuGraphInstantiateWithFlags",
    "graph launch": "cuGraphLaunch",
    "queuing a pinned 4 KiB upload": "cuMemcpyHtoDAsync_v2",
    "queuing a pageable 4 KiB upload": "cuMemcpyAsync",
    "pageable 4 KiB download": "cuMemcpyDtoH_v2",
    "queuing a memset": "cuMemsetD8Async",
    "recording an event": "cuEventRecord",
    "synchronising an idle stream": "cuStreamSynchronize",
    "synchronising an idle context": "cuCtxSynchronize",
    **{
        f"stream-ordered {pattern}, {pool}": function
        for pool, function in POOLS.items()
        for pattern in ["pair", "mixed sizes", "pair in 16 threads"]
    },
    "freeing a null pointer": "cuMemFree_v2",
    "cuPointerGetAttributes": "cuPointerGetAttributes",
    "cuMemGetAddressRange": "cuMemGetAddressRange_v2",
    "array pair": "cuArrayCreate_v2",
    "untouched managed pair": "cuMemAllocManaged",
    "virtual pair with its mapping": "cuMemMap",
    "importing and releasing memory": "cuMemImportFromShareableHandle",
    "cuCtxGetCurrent": "cuCtxGetCurrent",
    "retaining and releasing a context": "cuDevicePrimaryCtxRetain",
    "creating and destroying a stream": "cuStreamCreate",
    "creating and destroying an event": "cuEventCreate",
    "empty capture": "cuStreamBeginCapture_v2",
    "cuGetProcAddress": "cuGetProcAddress_v2",
    "dlsym of a hooked function": "dlsym",
    "dlsym of another function": "dlsym",
    "registering 16 MiB beside 40,000 mappings": "cuMemHostRegister_v2",
    "registering 2 GiB of shared memory": "cuMemHostRegister_v2",
    "locking and unlocking for a checkpoint": "cuCheckpointProcessLock",
}


def rows_of(result):
    return dict(line.split("\t") for line in result.out.splitlines())


def hooks_in(source):
    compiled = BUILD / "obj" / source.relative_to(SOURCES).with_suffix(".o")
    symbols = stock("nm", "--defined-only", compiled).out
    return set(re.findall(r" [TW] (cu[A-Z]\w*|dlsym)\b", symbols))


@pytest.mark.parametrize("run", [stock, pooled])
def test_every_row_has_a_time(run, tmp_path):
    rows = rows_of(run(HOOKED, SIM_CARD=tmp_path / "card"))
    assert list(rows) == list(ROWS)
    assert all(0 < float(time) < float("inf") for time in rows.values())


def test_each_file_of_hooks_has_a_row():
    families = {file.name: hooks_in(file) for file in SOURCES.glob("interpose/hooks/*.[cS]")}
    assert set().union(*families.values()) >= set(ROWS.values()) - {None}
    untimed = [name for name, hooks in families.items() if hooks and not hooks & {*ROWS.values()}]
    assert untimed == []


def test_the_targets_and_the_page_name_rows_that_exist():
    assert {*targets.TAXES, *targets.UNHOOKED.values()} <= set(ROWS)
    assert {row.figure for row in page_tables.HOOKED.rows} <= set(ROWS)


def test_a_group_runs_alone():
    rows = rows_of(stock(HOOKED, "capacity"))
    assert list(rows) == ["cuMemGetInfo", "refused allocation"]


def test_an_unknown_group_is_refused():
    result = stock(HOOKED, "capacity", "pairs", status=2)
    result.says(f"no group pairs. The groups are: {plan.HOOKED_GROUPS}$")


def test_a_call_that_fails_is_not_timed():
    result = stock(HOOKED, "capacity", status=1, SIM_FAIL="cuMemGetInfo_v2,999,5")
    result.says("MemGetInfo.* is 999")
    assert result.out == ""

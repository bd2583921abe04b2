"""Programs that were built with this release's gpupool.h, of which this folder has a copy."""

from pathlib import Path

from programs import BUILD, CC, LIBRARY, MIB, pooled, read_json, stock


def build_user(folder, *flags):
    source, program = Path(__file__).with_name("user.c"), folder / "user"
    common = "-std=gnu11 -Wall -Wextra -Werror -I.".split()
    stock(CC, common, *flags, source, "-o", program, f"-L{BUILD}/sim", "-lcudart", "-ldl")
    return program


def test_the_soname_and_the_symbols_remain():
    stock("readelf", "-d", LIBRARY).prints(r"SONAME.*\[libgpupool\.so\.1\]")
    stock("nm", "-D", "--defined-only", LIBRARY).prints(
        " T gpupool_export_stats$", " T gpupool_export_trim$", " T gpupool_export_report$"
    )


def test_a_program_built_with_the_header_works(tmp_path, json_path):
    user = build_user(tmp_path)
    stock(user).prints("^absent$")
    pooled(user, GPUPOOL_JSON=json_path).prints("^loaded$")
    report = read_json(json_path)
    assert not report["at_exit"]
    assert report["live"]["bytes"] == 11 * MIB


def test_its_source_builds_with_the_present_header(tmp_path):
    """With the present header included first, the guard of the copy leaves the copy out."""
    pooled(build_user(tmp_path, "-include", "include/gpupool.h")).prints("^loaded$")

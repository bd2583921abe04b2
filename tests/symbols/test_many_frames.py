"""The lines of a profile with thousands of different frames."""

from profiles import Profile
from programs import BUILD, CC, pooled, stock


def test_thousands_of_frames_have_their_lines(tmp_path, prefix):
    source, program = tmp_path / "made.c", tmp_path / "made"
    calls = "cudaMalloc(&p, 1);\n" * 5000
    declarations = "int cudaMalloc(void **, unsigned long); static void *p;"
    source.write_text(f"{declarations}\nint main(void) {{\n{calls}}}\n")
    stock(CC, "-g", "-o", program, source, BUILD / "sim/libcudart.so")
    pooled(program, GPUPOOL_PROFILE=prefix)
    frames = Profile(f"{prefix}.html")["frames"]
    assert len({frame["line"] for frame in frames if frame["name"] == "main"}) == 5000

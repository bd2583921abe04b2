"""fetch_libraries.py VERSION FOLDER: puts the smaller libraries of PyTorch's wheel in the folder.

Only they are downloaded, which is about 10 MB of 500 or more. This needs remotezip, and a pip that
is recent enough to find a wheel's address without downloading it.
"""

import json
import subprocess
import sys
from pathlib import Path

from remotezip import RemoteZip

LIBRARIES = ["libc10.so", "libc10_cuda.so", "libtorch.so", "libtorch_python.so"]
FIND = """-m pip install --quiet --dry-run --report=- --use-feature=fast-deps --ignore-installed
    --no-deps --python-version=3.11 --platform=manylinux1_x86_64 --platform=manylinux_2_28_x86_64"""


def main(version, folder):
    report = subprocess.check_output([sys.executable, *FIND.split(), f"torch=={version}"])
    with RemoteZip(json.loads(report)["install"][0]["download_info"]["url"], timeout=120) as wheel:
        contents = {name: wheel.read(f"torch/lib/{name}") for name in LIBRARIES}
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        Path(folder, name).write_bytes(content)


if __name__ == "__main__":
    main(*sys.argv[1:])

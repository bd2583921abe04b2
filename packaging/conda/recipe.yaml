# rattler-build build --experimental --recipe packaging/conda, from a checkout.
# The flag is for load_from_file.

context:
  version: >-
    ${{ load_from_file("../../include/gpupool.h") | split('GPUPOOL_VERSION "') | last | split('"') | first }}

package:
  name: gpupool
  version: ${{ version }}

source:
  - path: ../..
  - url: https://github.com/troydhanson/uthash/archive/refs/tags/v2.3.0.tar.gz
    sha256: e10382ab75518bad8319eb922ad04f907cb20cccb451a3aa980c9d005e661acc
    target_directory: uthash

build:
  number: 0
  skip: not linux
  script:
    - export CPPFLAGS="$CPPFLAGS -isystem $SRC_DIR/uthash/src"
    - export CUDA_HOME="$(echo "$PREFIX"/targets/*)"
    - make -j"$CPU_COUNT" install PREFIX="$PREFIX" LDCONFIG=true

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - make
  host:
    - cuda-cudart-dev >=12.5
  # The library is preloaded into programs of other environments, and links only with glibc.
  ignore_run_exports:
    from_package:
      - ${{ compiler("c") }}
      - cuda-cudart-dev

tests:
  - script:
      - test "$(gpupool --version)" = "gpupool ${{ version }}"
      - GPUPOOL_HELP=1 LD_PRELOAD="$(gpupool library)" env true 2>&1 | grep GPUPOOL_STACKS
  - package_contents:
      include:
        - gpupool.h

about:
  summary: Makes allocation and copies cheap in an unmodified CUDA program, and finds its leaks
  license: MIT AND BSD-3-Clause
  license_file:
    - LICENSE
    - packaging/NOTICES

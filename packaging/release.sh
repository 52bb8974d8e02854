#!/usr/bin/env bash
# Builds the wheel and the tarball into dist/, on a machine that scripts/setup has prepared.
set -euo pipefail
cd "$(dirname "$0")/.."

work=build-release
python3 -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet wheel
"$work/venv/bin/pip" wheel --no-deps --wheel-dir dist --config-settings=build-dir="$work/tree" .

# The wheel's tag promises the newest glibc that its binaries ask for. Z3 also needs the system's libstdc++.
glibc=$(objdump -T "$work/tree/bin/gpuadvise" "$work/tree/lib/gpuadvise/libgpuadvise_recorder.so" \
  "$work/tree/lib/gpuadvise/libz3.so" |
  grep -o 'GLIBC_2\.[0-9]*' | cut -d. -f2 | sort -n | tail -1)
"$work/venv/bin/wheel" tags --remove --platform-tag "manylinux_2_${glibc}_$(uname -m)" dist/gpuadvise-*-linux_*.whl

# The tarball has the same program, with the CMake package and the occupancy library.
cmake -S . -B "$work/tree" -DSKBUILD= -DCMAKE_MAKE_PROGRAM="$(command -v ninja)"
cmake --build "$work/tree" --target gpuadvise
cpack --config "$work/tree/CPackConfig.cmake" -B "$work"
mv "$work"/gpuadvise-*.tar.xz dist/

if [[ -n $(find dist -name '*.whl' -size +100000000c) ]]; then
  echo "the wheel is over PyPI's limit of 100 MB" >&2
  exit 1
fi

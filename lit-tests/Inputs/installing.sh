#!/usr/bin/env bash
# Installs the checkout $1 in each of the four ways, outside it, and uses each result.
set -euo pipefail
root=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$root/examples/kernels/saxpy.cl" .

"$root/scripts/package" --output packages >&2
tar -xzf packages/*.tar.gz
mv devmap-* unpacked
read -ra flags < <(unpacked/bin/devmap flags --llvm 19)
[[ ${flags[1]} == "-fplugin=$(realpath "$work")/"* ]]
echo "from the tarball: $(clang "${flags[@]}" -Rpass=devmap -target spir64 -emit-llvm -c saxpy.cl 2>&1)"

dpkg-deb --field packages/*.deb
dpkg-deb --extract packages/*.deb system
test -s system/usr/share/man/man1/devmap.1.gz
bash -n system/usr/share/bash-completion/completions/devmap
cp -r system/usr/share/doc/devmap/examples/host project
cmake -S project -B build -DCMAKE_PREFIX_PATH="$work/system/usr" >&2
cmake --build build >&2
build/by_header 1000
export DEVMAP_MACHINE=ryzen-7-3700x+rtx-2080
# No devmap is on this path: the library finds the command that came with it.
PATH=/usr/bin:/bin build/host 1000
PYTHONPATH=system/usr/lib/python3/dist-packages XDG_CACHE_HOME=$work/cache \
  /usr/bin/python3 system/usr/share/doc/devmap/examples/pyopencl/pipeline.py 64

python3 -m venv fresh
fresh/bin/pip install --quiet --no-index packages/*.whl >&2
unpacked/bin/devmap formulas saxpy.cl -o saxpy.json
launch='kernel("saxpy")((4096,), None, None, None, 2.0, 4096).predict().device.name'
PATH=/nowhere fresh/bin/python -c "import devmap; print('from the wheel:', devmap.Machine().load('saxpy.json').$launch)"
PATH=$work/unpacked/bin:$PATH fresh/bin/python -c \
  "import devmap; print('from source:', devmap.Machine().compile(open('saxpy.cl').read()).$launch)"

# A repository of the files as they are now. Cargo reuses the dependencies that it has built.
mkdir repository
tar -C "$root" --exclude=./target --exclude=./.git --exclude='./.*_cache' -cf - . | tar -C repository -xf -
git -C repository init --quiet
git -C repository add --all
git -C repository -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit --quiet -m test
cargo install --quiet --locked --root cargo --git "file://$work/repository" devmap
rm -rf repository
cargo/bin/devmap annotate saxpy.cl -o saxpy.bc
echo "from cargo install: $(cargo/bin/devmap predict saxpy.bc)"

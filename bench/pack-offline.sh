#!/usr/bin/env bash
# Packs the dependencies of `./dev check-gpu` for an offline host that has only PyTorch, nvcc, CMake
# and ninja. The archive holds Debian 12's builds of the libraries that Reverie uses, and TorchRL
# for that host's Python version. This script does not need root.
# usage: ./dev pack-offline [PYTHON_VERSION]
set -euo pipefail

kit=$1
python_version=${2:-3.12}
libraries=(libcli11-dev libgif-dev libgif7 libgmock-dev libgtest-dev libhwy-dev libhwy1 liblz4-1
  liblz4-dev libpng-dev libpng16-16 libturbojpeg0 libturbojpeg0-dev libyaml-cpp-dev libyaml-cpp0.7
  libzip-dev libzip4 nlohmann-json3-dev zlib1g zlib1g-dev)
# TorchRL and its dependencies, except for NumPy, PyTorch and PyTorch's own requirements.
peer=('torchrl==0.15.*' 'tensordict==0.15.*' 'pyvers==0.2.*' hoptorch 'hydra-core==1.3.*'
  'omegaconf==2.3.*' 'gymnasium==1.2.*' cloudpickle farama-notifications packaging pyyaml)

if ! grep -qx 'VERSION_CODENAME=bookworm' /etc/os-release; then
  echo "pack-offline: this takes its libraries from apt, so run it on Debian 12" >&2 && exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial kit

apt=(apt-get -qq -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update
"${apt[@]}" download "${libraries[@]}"
for package in *.deb; do dpkg-deb --extract "$package" kit; done
# Debian keeps zlib in /lib and links to it by an absolute path, which would break when unpacked.
folder=kit/usr/lib/$(uname -m)-linux-gnu
mv kit/lib/*/libz.so.* "$folder" && ln -sf libz.so.1 "$folder/libz.so"

pip=(python3 -m pip install --quiet --no-deps --no-compile --disable-pip-version-check
  --root-user-action=ignore --target kit/python)
"${pip[@]}" --python-version "$python_version" --only-binary :all: \
  --platform "manylinux_2_28_$(uname -m)" --platform "manylinux2014_$(uname -m)" "${peer[@]}"
"${pip[@]}" --upgrade 'antlr4-python3-runtime==4.9.*' # Pure Python, but has no wheel.

tar -czf "$kit" -C kit usr python
echo "$kit has $(du -m "$kit" | cut -f 1) MB, for Python $python_version. Copy it with the checkout."

#!/usr/bin/env bash
# Runs docs/install.md outside the checkout, on the last commit, and trains CartPole with each result.
# usage: ./dev check-install [conda] [venv]
set -eo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'if (($? == 0)); then rm -rf "$work"; else echo "check-install: failed in $work" >&2; fi' EXIT
unset PYTHONPATH CONDA_PREFIX
# The routes share a compiler's cache, which needs the same paths from each build to its sources.
export CCACHE_BASEDIR=$work CCACHE_NOHASHDIR=1 SKBUILD_BUILD_DIR=build
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
export CMAKE_CXX_COMPILER_LAUNCHER=$(type -P ccache) CMAKE_BUILD_PARALLEL_LEVEL=${REVERIE_JOBS:-$(nproc)}
export OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0 # Threads that spin would crawl on a busy machine.
mkdir "$work/tools" && ln -s "$(type -P micromamba)" "$work/tools"
export PATH=$work/tools:/usr/bin:/bin

# sample HEADING: runs the commands under it.
sample() {
  echo "== $1"
  eval "$(sed -n "/^## $1\$/,/^## /p" "$root/docs/install.md" | sed -n '/^```sh$/,/^```$/{/^```/d;p}')" >&2
}

start_in() {
  mkdir "$work/$1" && cd "$work/$1"
  export TMPDIR=$PWD # pip clones into it, and so beside the checkout.
  git clone --quiet "$root" reverie && git -C reverie checkout --quiet -B main
}

command_learns() {
  "$1" train CartPole-v1 --preset quick stop.eval_return=150 stop.env_steps=40000 --json |
    grep '"stopped_by":"eval_return"'
}

# From another folder, since Python would take the checkout for the package.
package_works() (
  cd "$(mktemp -d)"
  command_learns reverie
  python "$root/tests/install/use_package.py"
)

pip_routes() {
  sample "$1"
  package_works
  pip uninstall --yes reverie >&2
  sample "A wheel"
  package_works
}

example_learns() {
  sample "$1" 2> >(tee log >&2)
  wait $!
  grep -E 'mean return is [1-5][0-9]{2}' log
}

refuses() {
  local status=0 message
  message=$("$@" 2>&1) || status=$?
  [[ $status == 1 ]] && tail -n 1 <<<"$message" | grep 'was built for'
}

conda() (
  start_in conda
  eval "$(micromamba shell hook --shell bash)"
  pip_routes "In a conda environment"
  rm -rf reverie/build
  sample "For C++"
  command_learns installed/bin/reverie
  example_learns "The C++ example"
  example_learns "With FetchContent"

  echo "== Another libtorch"
  micromamba install --yes --quiet --channel conda-forge --override-channels 'pytorch <2.13 cpu_mkl*' >&2
  cd "$(mktemp -d)"
  refuses python -c 'from reverie import Trainer'
  refuses reverie presets
  refuses "$work/conda/example/balance"
)

venv() (
  start_in venv
  pip_routes "In a virtual environment"
  python -c 'import pyarrow, torch; print("with torch", torch.__version__, "and pyarrow", pyarrow.__version__)'
)

for route in ${@:-conda venv}; do
  case $route in
    conda | venv) "$route" ;;
    *) echo "check-install: got '$route'; expected conda or venv" >&2 && exit 2 ;;
  esac
done
echo "All of it works."

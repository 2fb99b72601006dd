# Everything that building, testing and linting need. ./dev creates it.
name: reverie
channels:
  - conda-forge
dependencies:
  # Build
  - cxx-compiler=2.0
  - cmake=4
  - ninja=1.13
  - ccache=4
  # Libraries
  - pytorch=2.13=cpu_mkl*
  - libhwy=1.4
  - cli11=2.7
  - yaml-cpp=0.8
  - nlohmann_json=3.12
  - fmt=12.1
  # Environments. Mesa renders DeepMind Control without a display or a GPU.
  - python=3.12
  - gymnasium=1.2
  - mesa-llvmpipe=26
  - libegl-devel
  - pip
  # Tests
  - gtest=1.18
  - pytest=9
  - safetensors=0.8
  - pyyaml=6
  # Linters
  - clang=22
  - clang-tools=22
  - ruff=0.16
  - mypy=1.20
  # The benchmark suites. A dm-control release works with one MuJoCo only, so pin them together.
  - pip:
      - ale-py==0.11.2
      - dm-control==1.0.37
      - gymnasium-robotics==1.4.2
      - mujoco==3.5.0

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
  # Tests
  - python=3.12
  - gtest=1.18
  - pytest=9
  - gymnasium=1.2
  - safetensors=0.8
  - pyyaml=6
  # Linters
  - clang=22
  - clang-tools=22
  - ruff=0.16
  - mypy=1.20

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
  - pybind11=3.0
  - scikit-build-core=1.1
  # Libraries
  - pytorch=2.13=cpu_mkl*
  - libhwy=1.4
  - cli11=2.7
  - yaml-cpp=0.8
  - nlohmann_json=3.12
  - fmt=12.1
  - zlib=1.3
  - libpng=1.6
  - giflib=6.1
  - mpich=5.0
  # Data sets
  - libarrow=25
  - libparquet=25
  - hdf5=1.14
  - lz4-c=1.10
  - libzip=1.12
  - libjpeg-turbo=3.2
  # Environments. Mesa renders DeepMind Control without a display or a GPU.
  - python=3.12
  - gymnasium=1.2
  - mesa-llvmpipe=26
  - libegl-devel
  - pip
  # Tests
  - gtest=1.18
  - pytest=9
  - pytest-xdist=3
  - safetensors=0.8
  - pyyaml=6
  - compiler-rt=22
  - pyarrow=25
  - h5py=3.16
  - pillow=12
  - pandas=2
  - pydantic=2
  - lz4=4
  # Benchmarks
  - matplotlib-base=3
  # The manual
  - mkdocs=1.6
  - mkdocs-material=9.7
  # Linters
  - clang=22
  - clang-tools=22
  - ruff=0.16
  - mypy=1.20
  - pip:
      # The benchmark suites. A dm-control release works with one MuJoCo only, so pin them together.
      - ale-py==0.11.2
      - crafter==1.8.3
      - dm-control==1.0.37
      - gymnasium-robotics==1.4.2
      - mujoco==3.5.0
      # The tests open what we write with these projects' own readers.
      - minari==0.5.4
      - msgpack-numpy==0.4.8
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - ray==2.54.0
      - tensorboard==2.20.0
      # And run the examples that use these.
      - mlflow-skinny==3.19.0
      - optuna==5.1.0

# RLlib as a peer: for ./dev bench, and for recording the parity fixtures.
# Ray 2.54 cannot share an environment with a newer PyTorch.
name: reverie-rllib
channels:
  - conda-forge
dependencies:
  - python=3.11
  - ray-core=2.54
  - pytorch=2.10=cpu_mkl*
  - gymnasium=1.2
  - dm-tree
  - lz4
  - scipy
  - pyarrow
  - pandas
  - pydantic
  - pillow
  - safetensors

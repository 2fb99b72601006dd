# What the author's code of 2023 needs, as a peer for ./dev bench. ./dev adds that code itself,
# without the packages that it asks for, since their gym no longer installs.
name: reverie-author
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - cloudpickle
      - gymnasium==1.2.2
      - jax==0.4.26
      - jaxlib==0.4.26
      - numpy<2
      - optax==0.2.2
      - rich
      - ruamel.yaml<0.18
      - scipy<1.13
      - tensorflow-probability==0.23

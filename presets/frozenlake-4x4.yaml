# RLlib's example of a nano model on a lake that is not slippery.
env: FrozenLake-v1
env_config: {map_name: 4x4, is_slippery: false}
model_size: nano

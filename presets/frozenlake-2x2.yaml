# RLlib's smallest example: a lake of four cells.
env: FrozenLake-v1
env_config: {desc: [SF, HG], is_slippery: false}

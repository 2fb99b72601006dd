# The 2025 recipe on DeepMind Control's states, on walker walk unless another task is named.
recipe: 2025
env: DMC/walker/walk
action_repeat: 1
model_size: 1m
training_ratio: 1024
num_envs: 16
stop:
  env_steps: 1.1e6

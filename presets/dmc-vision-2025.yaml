# The 2025 recipe on DeepMind Control's pixels, on walker walk unless another task is named.
recipe: 2025
env: DMC/walker/walk
env_config: {from_pixels: true}
action_repeat: 1
training_ratio: 256
num_envs: 16
precision: bfloat16
stop:
  env_steps: 1.1e6

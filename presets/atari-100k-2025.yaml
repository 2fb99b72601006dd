# The 2025 recipe on Atari 100k, on Pong unless another game is named.
recipe: 2025
env: ALE/Pong-v5
env_config: {resize: bilinear, most_noops: 30}
training_ratio: 256
precision: bfloat16
evaluation_interval: 10000
stop:
  env_steps: 1.1e5

# The Atari 100k benchmark with recipe 2025. The default game is Pong.
recipe: 2025
env: ALE/Pong-v5
env_config: {resize: bilinear, most_noops: 30}
training_ratio: 256
precision: bfloat16
evaluation_interval: 10000
stop:
  env_steps: 1.1e5

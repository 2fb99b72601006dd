# The Atari 200M benchmark (sticky actions) with recipe 2025. The default game is Pong.
recipe: 2025
env: ALE/Pong-v5
env_config:
  side: 96
  resize: bilinear
  most_noops: 30
  obs_type: grayscale
  full_action_space: true
  repeat_action_probability: 0.25
training_ratio: 32
num_envs: 16
precision: bfloat16
evaluation_interval: 10000
stop:
  env_steps: 5.1e7

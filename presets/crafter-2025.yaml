# The Crafter benchmark with recipe 2025.
recipe: 2025
env: CrafterReward-v1
training_ratio: 512
precision: bfloat16
evaluation_interval: 10000
stop:
  env_steps: 1.1e6

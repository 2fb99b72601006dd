# DeepMind Control from state vectors with recipe 2025. The default task is walker walk.
recipe: 2025
env: DMC/walker/walk
action_repeat: 1
model_size: 1m
training_ratio: 1024
num_envs: 16
stop:
  env_steps: 1.1e6

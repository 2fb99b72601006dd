# DeepMind Control from pixels with recipe 2025. The default task is walker walk.
recipe: 2025
env: DMC/walker/walk
env_config: {from_pixels: true}
action_repeat: 1
training_ratio: 256
num_envs: 16
precision: bfloat16
stop:
  env_steps: 1.1e6

# DeepMind Control's states on a CPU, on cartpole swingup unless another task is named.
recipe: 2025
env: DMC/cartpole/swingup
model_size: 1m
model:
  recurrent_units: 128
  layers: 2
  categoricals: 8
  classes: 8
batch_length_T: 16
training_ratio: 32
num_envs: 4
prefill_steps: 2000
world_model_lr: 1.0e-3
critic_lr: 1.0e-3
actor_lr: 3.0e-4
warmup_updates: 100
gamma: 0.99
standardize_obs: true
evaluation_interval: 5000
evaluation_duration: 4
metrics_num_episodes_for_smoothing: 10
stop:
  env_steps: 100000

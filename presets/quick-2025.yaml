# As `quick`, with the 2025 recipe.
recipe: 2025
model_size: 1m
model:
  recurrent_units: 128
  layers: 2
  categoricals: 8
  classes: 8
batch_length_T: 16
training_ratio: 64
num_envs: 4
prefill_steps: 1000
world_model_lr: 1.0e-3
critic_lr: 1.0e-3
actor_lr: 3.0e-4
warmup_updates: 100
gamma: 0.99
entropy_scale: 0.003
standardize_obs: true
evaluation_explore: false
evaluation_interval: 250
evaluation_duration: 100
metrics_num_episodes_for_smoothing: 10
stop:
  eval_return: solved
  env_steps: 40000

# A small model that learns the built-in tasks in minutes on a laptop's CPU.
model_size: mini
model:
  categoricals: 8
  classes: 8
batch_length_T: 16
training_ratio: 64
num_envs: 4
prefill_steps: 1000
world_model_lr: 1.0e-3
critic_lr: 1.0e-3
actor_lr: 1.0e-4
gamma: 0.99
entropy_scale: 0.01
standardize_obs: true
soft_continues: true
evaluation_interval: 250
evaluation_duration: 100
metrics_num_episodes_for_smoothing: 10
stop:
  eval_return: solved
  env_steps: 40000

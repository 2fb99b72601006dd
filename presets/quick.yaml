# A small model that learns the built-in tasks in minutes on a laptop's CPU.
model_size: mini
model:
  categoricals: 8
  classes: 8
batch_length_T: 8
horizon_H: 10
training_ratio: 64
num_envs: 4
prefill_steps: 1000
world_model_lr: 2.0e-3
critic_lr: 2.0e-3
actor_lr: 3.0e-4
gamma: 0.99
entropy_scale: 0.01
standardize_obs: true
soft_continues: true
replay_value_scale: 0.3
evaluation_interval: 125
evaluation_duration: 100
metrics_num_episodes_for_smoothing: 10
stop:
  eval_return: solved
  env_steps: 40000

# A small agent that learns most tasks with vector observations in a minute or two on a laptop CPU.
model_size: mini
model:
  categoricals: 8
  classes: 8
least_image_values: 2048
standardize_obs: true
num_envs: 4
prefill_steps: 1000
hindsight_share: 0.5
world_model_lr: 2.0e-3
critic_lr: 2.0e-3
curiosity_lr: 2.0e-3
evaluation_interval: 125
evaluation_duration: auto
metrics_num_episodes_for_smoothing: 10
stop:
  eval_return: solved
  env_steps: 100000

# These apply when the agent learns in imagination, as it does if you set horizon_H above 0.
batch_length_T: 8
horizon_H: 10
training_ratio: 64
gamma: 0.99
actor_lr: 3.0e-4
entropy_scale: 0.01
soft_continues: true
replay_value_scale: 0.3

# The default for vector observations: these override the settings above.
without_dreams:
  horizon_H: 0
  model:
    recurrent_units: 32
    dense_units: 32
    categoricals: 8
    classes: 8
  batch_size_B: 64
  batch_length_T: 9
  training_ratio: 72
  gamma: auto
  gae_lambda: 0.8
  actor_lr: 2.0e-3
  critic_lr: 2.0e-3
  entropy_scale: 1.0e-4

# These apply if the observation has an image. With horizon_H=0, without_dreams overrides them.
with_images:
  model:
    recurrent_units: 128
    dense_units: 128
    categoricals: 16
    classes: 16
  brighten_images: true
  batch_length_T: 16
  horizon_H: 6
  training_ratio: 48
  gamma: 0.97
  actor_lr: 1.0e-3
  critic_lr: 1.0e-3
  entropy_scale: 0.003
  replay_value_scale: 0

# An hour of Atari on a CPU, on Boxing unless another game is named.
env: ALE/Boxing-v5
model_size: mini
model:
  recurrent_units: 256
  dense_units: 128
  categoricals: 16
  classes: 16
batch_length_T: 16
horizon_H: 10
training_ratio: 64
num_envs: 4
prefill_steps: 4000
world_model_lr: 1.0e-3
critic_lr: 3.0e-4
actor_lr: 3.0e-4
gamma: 0.98
entropy_scale: 0.003
precision: bfloat16
replay_buffer_config:
  capacity: 200000
evaluation_interval: 0
metrics_num_episodes_for_smoothing: 4
stop:
  seconds: 3600

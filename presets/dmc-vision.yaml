# DeepMind Control from pixels, on cartpole swingup unless another task is named.
env: DMC/cartpole/swingup
env_config: {from_pixels: true}
model_size: S
training_ratio: 512
num_envs: 4
stop:
  eval_return: 800
  env_steps: 1e6

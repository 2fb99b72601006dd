# DeepMind Control from pixels with recipe 2023. The default task is cartpole swingup.
env: DMC/cartpole/swingup
env_config: {from_pixels: true}
model_size: S
training_ratio: 512
num_envs: 4
stop:
  eval_return: 800
  env_steps: 1e6
times_learners: [batch_size_B, num_envs]
times_root_of_learners: [world_model_lr, actor_lr, critic_lr]

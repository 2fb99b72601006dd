# The Atari 200M benchmark (sticky actions) with recipe 2023. The default game is Pong.
env: ALE/Pong-v5
env_config: {repeat_action_probability: 0.25}
model_size: XL
training_ratio: 64
num_envs: 8
stop:
  eval_return: 20
  env_steps: 1e6
times_learners: [batch_size_B, num_envs]
times_root_of_learners: [world_model_lr, actor_lr, critic_lr]

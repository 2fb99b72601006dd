# The Atari 100k benchmark with recipe 2023. The default game is Pong.
env: ALE/Pong-v5
model_size: S
stop:
  eval_return: 20
  env_steps: 1e5
times_learners: [batch_size_B, num_envs, world_model_lr, actor_lr, critic_lr]

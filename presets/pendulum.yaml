# RLlib's Pendulum example.
env: Pendulum-v1
model_size: S
stop:
  eval_return: -200
  env_steps: 1e5
times_learners: [batch_size_B, num_envs, world_model_lr, actor_lr, critic_lr]

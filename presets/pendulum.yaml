# RLlib's Pendulum example.
env: Pendulum-v1
model_size: S
stop:
  eval_return: -200
  env_steps: 1e5

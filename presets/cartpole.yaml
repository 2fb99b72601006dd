# RLlib's CartPole example.
env: CartPole-v1
stop:
  eval_return: 450
  env_steps: 1e7

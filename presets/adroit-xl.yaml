# RLlib's robot hand example, AdroitHandHammer at size XL. Run it with num_learners=4.
env: AdroitHandHammer-v1
model_size: XL
training_ratio: 64
num_envs: 8
# The learning rates are 0.4 times the defaults until step 50,000, and then rise to 3 times.
world_model_lr: [[0, 4.0e-5], [50000, 4.0e-5], [100000, 3.0e-4]]
actor_lr: [[0, 1.2e-5], [50000, 1.2e-5], [100000, 9.0e-5]]
critic_lr: [[0, 1.2e-5], [50000, 1.2e-5], [100000, 9.0e-5]]
times_learners: [batch_size_B, num_envs, metrics_num_episodes_for_smoothing]

# RLlib's robotics example, which is run with num_learners=4.
env: AdroitHandHammer-v1
model_size: XL
training_ratio: 64
num_envs: 8
# 0.4 times the default rates up to step 50,000, then rising to 3 times.
world_model_lr: [[0, 4.0e-5], [50000, 4.0e-5], [100000, 3.0e-4]]
actor_lr: [[0, 1.2e-5], [50000, 1.2e-5], [100000, 9.0e-5]]
critic_lr: [[0, 1.2e-5], [50000, 1.2e-5], [100000, 9.0e-5]]
times_learners: [batch_size_B, num_envs, metrics_num_episodes_for_smoothing]

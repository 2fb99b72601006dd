# Behaviour cloning that fits a small data set in seconds.
algorithm: bc
train_batch_size_per_learner: 1024
lr: 8.0e-4
fcnet_activation: relu
dataset_num_iters_per_learner: 100
evaluation_interval: 5
evaluation_duration: 50
stop:
  updates: 2000

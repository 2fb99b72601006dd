# Behaviour cloning that trains on a small data set in under a minute.
algorithm: bc
fcnet_hiddens: [256, 256, 256]
fcnet_activation: relu
train_batch_size_per_learner: 256
lr: 2.0e-3
average_weights: true
dataset_num_iters_per_learner: 100
evaluation_interval: 80
evaluation_duration: 50
stop:
  updates: 8000

# RLlib's behaviour cloning example on Pendulum, for its data set pendulum-v1_large.
env: Pendulum-v1
algorithm: bc
fcnet_hiddens: [256, 256]
train_batch_size_per_learner: 1024
lr: 8.0e-4
times_root_of_learners: [lr]
dataset_num_iters_per_learner: 1
evaluation_interval: 3
evaluation_duration: 5
evaluation_explore: false
evaluation_parallel_to_training: true
stop:
  eval_return: -200
  iterations: 350
# In that data set, the torques were never clipped, and the observations were standardized with
# statistics that it does not include. The scale and offset below were fitted so that the
# observations lie on the unit circle and follow the dynamics.
data:
  action_units: env
  obs_scale: [0.60157, 0.37370, 2.12381]
  obs_offset: [0.70540, 0.03046, -0.06332]

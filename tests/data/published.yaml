# What RLlib 2.54's decoders, Minari's loader and h5py find in the published data sets, with files
# read in name order and sums in float64. The sum of observations leaves the final ones out.
rllib-parquet-rows/cartpole-v1_large:
  steps: 4137
  episodes: 21
  terminations: 21
  truncations: 0
  mean_return: 197
  sum_observations: -825.4275560362
  sum_actions: 2063
  action_range: [0, 1]
  first_step:
    observation: [-0.0006970267277211, -0.04615158215165, -0.01929764263332, -0.04534097760916]
    action: 0
    reward: 1
rllib-parquet-rows/pendulum-v1_enormous:
  steps: 16231
  episodes: 82
  terminations: 0
  truncations: 0
  mean_return: -142.9524447263
  sum_observations: 13398.25049819
  sum_actions: 583.6462188064
  action_range: [-0.9999405145645, 0.9999031424522]
  first_step:
    observation: [0.9990746378899, 0.04301033914089, 0.0924444720149]
    action: [-0.6019047498703]
    reward: -0.004154786467552
rllib-parquet-rows/pendulum-v1_large:
  steps: 6000
  episodes: 30
  terminations: 30
  truncations: 0
  mean_return: -209.7294769759
  sum_observations: 759.98282481
  sum_actions: 31553.06980866
  action_range: [-7810.596191406, 8995.267578125]
  first_step:
    observation: [0.1086270362139, 1.623546123505, -0.3899803757668]
    action: [-3.6588368416]
    reward: -0.5607423782
rllib-json-rows/cartpole-v1.json:
  steps: 102
  episodes: 3
  terminations: 3
  truncations: 0
  mean_return: 34
  sum_observations: 4.1151387763
  sum_actions: 53
  action_range: [0, 1]
  first_step:
    observation: [0.040251147, -0.0094470019, 0.0473547354, -0.0012375333]
    action: 0
    reward: 1
rllib-samplebatch-json/cartpole-large.json:
  steps: 4137
  episodes: 21
  terminations: 21
  truncations: 0
  mean_return: 197
  sum_observations: -825.4275560362
  sum_actions: 2063
  action_range: [0, 1]
  first_step:
    observation: [-0.0006970267277211, -0.04615158215165, -0.01929764263332, -0.04534097760916]
    action: 0
    reward: 1
rllib-samplebatch-json/cartpole-small.json:
  steps: 102
  episodes: 3
  terminations: 3
  truncations: 0
  mean_return: 34
  sum_observations: 4.115138776921
  sum_actions: 53
  action_range: [0, 1]
  first_step:
    observation: [0.04025114700198, -0.009447001852095, 0.04735473543406, -0.001237533288077]
    action: 0
    reward: 1
rllib-samplebatch-json/pendulum-large.json:
  steps: 6000
  episodes: 30
  terminations: 30
  truncations: 0
  mean_return: -209.7294769759
  sum_observations: 759.98282481
  sum_actions: 31553.06980866
  action_range: [-7810.596191406, 8995.267578125]
  first_step:
    observation: [0.1086270362139, 1.623546123505, -0.3899803757668]
    action: [-3.6588368416]
    reward: -0.5607423782
rllib-samplebatch-json/pendulum-small.json:
  steps: 40
  episodes: 1
  terminations: 0
  truncations: 0
  mean_return: -306.3747267723
  sum_observations: -21.96643028385
  sum_actions: -0.8855491280556
  action_range: [-0.9770012497902, 0.9754830598831]
  first_step:
    observation: [-0.7203484177589, 0.6936123967171, -0.2179122567177]
    action: [-0.3287242650986]
    reward: -5.646285057068
rllib-samplebatch-json/pendulum_expert_sac_50eps.json:
  steps: 10000
  episodes: 50
  terminations: 0
  truncations: 0
  mean_return: -174.733965741
  sum_observations: 7834.090374561
  sum_actions: 625.2476260066
  action_range: [-0.999679505825, 0.999685049057]
  first_step:
    observation: [-0.2919065356255, 0.956446826458, -0.1282462328672]
    action: [0.4465234279633]
    reward: -3.48819065094
rllib-samplebatch-json/pendulum_medium_sac_50eps.zip:
  steps: 10000
  episodes: 50
  terminations: 0
  truncations: 0
  mean_return: -524.303389392
  sum_observations: 15514.70404816
  sum_actions: 580.5422258973
  action_range: [-0.9979131221771, 0.9974073171616]
  first_step:
    observation: [-0.8230764269829, 0.5679305791855, -0.2011613845825]
    action: [-0.5449524521828]
    reward: -6.444664478302
rllib-samplebatch-json/pendulum_replay_first400.json:
  steps: 400
  episodes: 3
  terminations: 2
  truncations: 0
  mean_return: -651.2276503406
  sum_observations: 74.91351789352
  sum_actions: -18.3426339614
  action_range: [-1.9937362671, 1.9950554371]
  first_step:
    observation: [0.2633115947247, -0.9647108316422, -0.6407825350761]
    action: [1.5321280956]
    reward: -1.7447183132
minari/D4RL/door/human-v2:
  steps: 6729
  episodes: 25
  terminations: 0
  truncations: 25
  mean_return: 802.8132320103
  sum_observations: 53477.17059734
  sum_actions: -18479.72226437
  action_range: [-1, 1]
  first_step:
    observation: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
      0, 0, -0.006920358476268, -0.1999603333711, 0.1503870940555, 0.1404319936037,
      0.09359799921513, 0.3562530040741, -0.14735235208, -0.2935583325863, -0.2058659100186, -1]
    action: [-0.2685908973217, -0.005160007625818, -0.03811038658023, -0.2280532866716,
      0.9395480155945, -0.1106003373861, -0.1171386763453, 0.03869408369064, -0.7716472744942,
      -0.9807268977165, 0.178832679987, -0.1028346121311, -0.45754134655, -0.6294919252396,
      -0.04954123497009, -0.5129085183144, -0.4361586868763, -0.4560475647449, -0.4721701741219,
      -0.4065503180027, -0.6432682871819, -0.06046949326992, -0.2159831523895, 0.2456437498331,
      0.3136540055275, 0.9587275385857, -0.9083527326584, 0.4961469471455]
    reward: -0.2098497321271
d4rl-flat/pendulum_v1.1.0.h5:
  steps: 99500
  episodes: 500
  terminations: 0
  truncations: 500
  mean_return: -180.480792125
  sum_observations: 71921.80488133
  sum_actions: 23933.77237594
  action_range: [-1.999997138977, 2]
  first_step:
    observation: [0.2633115947247, -0.9647108316422, -0.6407825350761]
    action: [1.532128095627]
    reward: -1.744718313217

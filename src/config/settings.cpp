#include "config/settings.h"

#include <array>
#include <tuple>
#include <utility>

#include "config/bindings.h"

namespace reverie {
namespace {

constexpr int64_t kMostUnits = 65536;

}  // namespace

std::vector<Setting> settings_of(Config& config) {
  using namespace kind;
  using namespace trait;
  Config& c = config;
  // clang-format off
  return {
    {"env", text(c.env), kAlways,
     "Names the environment: a Gymnasium id, module:Class or file.py:Class. An ENV on the "
     "command line overrides this setting."},
    {"env_config", env_arguments(c.env_config), kEnv | kPlayable,
     "Passes keyword arguments to the environment. Set a single argument with "
     "env_config.NAME=value."},
    {"obs_keys", mapping(c.obs_keys, "{depth: image, mission: ignore}"), kFixedByRun | kPlayable,
     "Overrides how parts of the observation are read. Each key maps to vector, image, "
     "image_channels_first, mask or ignore."},
    {"least_image_values", count(c.least_image_values, 0), kFixedByRun,
     "Reads any array with fewer values than this as a vector, even if it is shaped like an "
     "image. It applies to Gymnasium environments and to recorded data, and obs_keys overrides "
     "it."},
    {"find_action_mask", flag(c.find_action_mask), kEnv | kFixedByRun,
     "Uses an action mask if the environment offers one, in info or through action_masks(). "
     "Checking for a mask costs one extra reset."},
    {"autoreset_mode", choice(c.autoreset_mode, {"auto", "next_step", "same_step", "disabled"}), kEnv | kPlayable,
     "Says when a batched simulator resets a copy whose episode has ended. auto reads the mode "
     "from the simulator's metadata, and raises an error if it is missing."},
    {"control_rate", control_rate(c.control_rate), kPlayable,
     "Acts in real time at this many steps a second, without ever waiting for learning. env "
     "means that the environment's own step() sets the pace. null turns real time off."},
    {"action_bounds", interval(c.action_bounds), kPlayable,
     "Replaces the infinite bounds of continuous actions. If all their bounds are finite, it "
     "narrows them instead."},
    {"action_repeat", count(c.action_repeat, 1, 10'000), kFixedByRun | kPlayable,
     "Repeats each action for this many frames, and sums the rewards. null means 4 for Atari, 2 "
     "for DeepMind Control, and 1 otherwise."},
    {"max_episode_steps", count(c.max_episode_steps, 1, 1'000'000'000), kPlayable,
     "Truncates each episode after this many actions. null keeps the environment's own time "
     "limit."},
    {"python", text(c.python), kWorkers | kPlayable,
     "Names the Python interpreter that runs Gymnasium environments. null means the interpreter "
     "that Reverie's package is installed in, or else $REVERIE_PYTHON or python3."},
    {"num_env_runners", count(c.num_env_runners, 0, 4096), kOnline | kWorkers,
     "Spreads the environment copies over this many Python worker processes. 0 means up to one "
     "for each core, but a class or function passed from Python then runs in the caller's "
     "process."},
    {"evaluation_num_env_runners", count(c.evaluation_num_env_runners, 0, 4096), kWorkers | kPlayable | kIncidental,
     "Spreads the environment copies for evaluation over this many Python worker processes. 0 "
     "means the same as in num_env_runners."},
    {"max_env_restarts", count(c.max_env_restarts, 0), kWorkers | kPlayable,
     "Restarts crashed or hung Python worker processes up to this many times. After that, the "
     "run fails."},
    {"env_timeout_seconds", positive(c.env_timeout_seconds), kWorkers | kPlayable,
     "Treats a worker process as hung if a step or a reset takes longer than this. Starting up "
     "may take five times as long."},
    {"seed", count(c.seed, 0), kFixedByRun | kIncidental,
     "Seeds the run's random generators. On one machine, runs with the same settings, seed and "
     "threads have the same weights at the same step."},
    {"init_from", text(c.init_from), kAlways,
     "Starts a new run from the weights of this checkpoint, or of this run folder's latest "
     "checkpoint."},
    {"algorithm", choice(c.algorithm, algorithm_names()), kFixedByModel,
     "Chooses the algorithm. dreamer is DreamerV3, and bc is behaviour cloning. marwil and iql "
     "are kinds of cloning that give more weight to actions that led to high returns."},

    {"offline", flag(c.offline), kDreamer | kData | kFixedByRun,
     "Trains Dreamer on the recorded data alone. The environment is then used only for its "
     "spaces and for evaluation."},
    {"data.path", paths(c.data.paths), kData,
     "Names the recorded data to train on: files, folders or glob patterns. --data on the "
     "command line overrides this setting."},
    {"data.columns", column_map(c.data), kData,
     "Says which columns of a table hold the observations, actions, rewards and so on. It is "
     "needed only for columns that do not have the usual names."},
    {"data.action_units", choice(c.data.action_units, {"auto", "env", "normalized"}), kData,
     "Says how continuous actions were stored: in the environment's units (env), or from -1 to 1 "
     "(normalized). auto assumes what is usual for the format, and raises an error if the values "
     "contradict that."},
    {"data.clip_actions", flag(c.data.clip_actions), kData,
     "Clips recorded actions to the bounds of the action space."},
    {"data.obs_scale", numbers(c.data.obs_scale), kData,
     "Multiplies recorded observations by one number, or by one number for each element. Use it "
     "with data.obs_offset to convert them to the environment's units."},
    {"data.obs_offset", numbers(c.data.obs_offset), kData,
     "Adds this offset to recorded observations, after they have been multiplied by "
     "data.obs_scale."},
    {"data.image_size", sides(c.data.image_size), kData,
     "Resizes recorded images to [height, width]. A single number gives square images, and null "
     "keeps their size."},
    {"data.decimal", choice(c.data.decimal, {"auto", "point", "comma"}), kData,
     "Says whether numbers in CSV files have a decimal point or a decimal comma. auto detects "
     "this in each file."},
    {"data.held_out", number(c.data.held_out, 0, 0.9), kOffline | kData | kFixedByRun,
     "Keeps this fraction of the episodes out of training, to compute held_out_loss on. null "
     "means 0.1, or 0 when cloning with an environment."},
    {"data.replay_share", number(c.data.replay_share, 0, 1), kOnline | kData,
     "Draws at least this fraction of each Dreamer batch from the recorded data, however large "
     "the replay buffer grows."},
    {"data.memory_mb", positive(c.data.memory_mb), kData,
     "Keeps up to this many megabytes of recorded data in memory, and the rest on disk. null "
     "means a quarter of the machine's memory."},
    {"dataset_num_iters_per_learner", count(c.data.updates_per_iteration, 1, 1'000'000'000), kOffline,
     "Sets the number of updates in one iteration, when training on data alone. null means one "
     "epoch."},
    {"prefetch_batches", count(c.data.prefetch_batches, 0, 64), kOffline,
     "Prepares this many batches in advance, when training on data alone."},

    {"fcnet_hiddens", counts(c.cloning.hiddens, 1, kMostUnits), kCloning | kFixedByModel,
     "Sets the width of each hidden layer of a cloned policy."},
    {"fcnet_activation", choice(c.cloning.activation, {"tanh", "relu"}), kCloning | kFixedByModel,
     "Chooses the activation function of a cloned policy's hidden layers."},
    {"memory_units", count(c.cloning.memory_units, 0, kMostUnits), kCloning | kFixedByModel,
     "Gives a cloned policy a GRU of this width, so that it can remember the episode so far. 0 "
     "means no memory."},
    {"max_seq_len", count(c.cloning.window, 2, 4096), kCloning | kMemory,
     "Sets the length of the training sequences for a cloned policy with memory. Gradients reach "
     "back only this many steps, so make it longer than the delay between a cue and its use."},
    {"action_chunk", count(c.cloning.chunk, 1, 256), kCloning | kFixedByModel,
     "Makes a cloned policy predict this many consecutive continuous actions at once, by flow "
     "matching. That keeps different ways of solving a task apart. null means a Gaussian over a "
     "single action."},
    {"train_batch_size_per_learner", count(c.cloning.batch_size, 1, 1 << 20), kCloning,
     "Sets the number of steps in each learner's batch, when cloning."},
    {"lr", schedule(c.cloning.optimizer.learning_rate), kCloning,
     "Sets the learning rate, when cloning."},
    {"grad_clip", positive(c.cloning.optimizer.clip), kCloning,
     "Clips the gradient to this global norm, when cloning. null turns clipping off."},
    {"average_weights", flag(c.cloning.averages_weights), kCloning,
     "Makes a cloned policy act with a moving average of its weights, which covers about the "
     "last tenth of training."},
    {"beta", number(c.cloning.beta, 0, 1000), kWeighted,
     "Sets how strongly MARWIL and IQL favour actions with a high advantage. 0 gives plain "
     "behaviour cloning."},
    {"expectile", number(c.cloning.expectile, 0.5, 0.999), kIql,
     "Sets the expectile that IQL's state value learns. At 0.5, a state has the mean value of "
     "its recorded actions. Near 1, it has the value of the best one."},
    {"vf_coeff", number(c.cloning.value_weight, 0, 1e6), kMarwil,
     "Sets the weight of MARWIL's value loss."},
    {"bc_logstd_coeff", number(c.cloning.log_deviation_weight, 0, 1000), kMarwil | kGaussian,
     "Sets the weight of a bonus on the log standard deviation of MARWIL's Gaussian policy, "
     "which keeps the Gaussian wide."},
    {"moving_average_sqd_adv_norm_start", positive(c.cloning.advantage_start), kMarwil,
     "Sets the initial value of the moving average of squared advantages, which MARWIL "
     "normalizes advantages with. null means the variance of the returns in the data."},
    {"moving_average_sqd_adv_norm_update_rate", number(c.cloning.advantage_rate, 0, 1), kMarwil,
     "Sets how far MARWIL's moving average of squared advantages moves towards each batch's "
     "mean."},

    {"recipe", recipe(c.recipe), kDreamer | kFixedByModel,
     "Chooses the version of DreamerV3: 2023 is the first paper as RLlib implements it, and 2025 "
     "is the paper in Nature. Each recipe has its own defaults."},
    {"model_size", model_size(c), kDreamer | kFixedByModel,
     "Chooses the size of Dreamer's networks. XS to XL are the 2023 paper's sizes, and nano to "
     "XXS are smaller. 1m to 400m need recipe=2025."},
    {"model.recurrent_units", count(c.model.recurrent_units, 1, kMostUnits), kDreamer | kFixedByModel,
     "Sets the width of the world model's GRU. null takes it from model_size."},
    {"model.dense_units", count(c.model.dense_units, 1, kMostUnits), kDreamer | kFixedByModel,
     "Sets the width of the MLPs' hidden layers. null takes it from model_size."},
    {"model.layers", count(c.model.layers, 1, 64), kDreamer | kFixedByModel,
     "Sets the number of hidden layers in the MLPs. null takes it from model_size."},
    {"model.conv_multiplier", count(c.model.conv_multiplier, 1, 1024), kDreamer | kFixedByModel,
     "Sets the channel multiplier, which scales the number of channels in every convolution. "
     "null takes it from model_size."},
    {"model.categoricals", count(c.model.categoricals, 1, 1024), kDreamer | kFixedByModel,
     "Sets the number of categorical variables in the latent state. null takes it from "
     "model_size."},
    {"model.classes", count(c.model.classes, 2, 1024), kDreamer | kFixedByModel,
     "Sets the number of classes of each categorical variable in the latent state. null takes it "
     "from model_size."},
    {"symlog_obs", flag_or_auto(c.symlog_obs), kFixedByModel,
     "Compresses observations with symlog, sign(x) * ln(1 + |x|). With auto, Dreamer does so for "
     "everything except images with a known range, and cloning does not."},
    {"standardize_obs", flag(c.standardize_obs), kFixedByModel,
     "Standardizes vector observations, before symlog, with the mean and standard deviation of "
     "the prefill steps or the recorded data. With horizon_H=0, these statistics keep adapting "
     "to the replay buffer."},
    {"pixel_range", interval(c.pixel_range), kFixedByModel,
     "Sets the pixel values that count as black and white in every image. null uses each image's "
     "own range."},
    {"brighten_images", flag(c.brighten_images), kDreamer | kFixedByModel,
     "Scales each image that has known bounds so that its brightest pixel so far is white. It "
     "cannot be combined with pixel_range or symlog_obs=true."},
    {"bound_dynamics_actions", flag(c.bound_dynamics_actions), kDreamer | kFixedByModel,
     "Scales continuous actions back into [-1, 1] before the world model sees them. RLlib does "
     "not do this."},
    {"strided_convolutions", flag(c.strided_convolutions), kRecipeOf2025 | kFixedByModel,
     "Uses strided convolutions in recipe 2025, as the paper describes. false pools and "
     "upsamples as the author's code does, which is slower."},
    {"decode_images", flag(c.decode_images), kDreamer | kFixedByModel,
     "Trains the world model to reconstruct images. With false it predicts their embedding "
     "instead, which is faster, but `dream` then shows no images."},
    {"actor_unimix", flag(c.actor_unimix), kDreamer | kRecipeOf2025 | kFixedByModel,
     "Mixes 1% of the uniform distribution into discrete actions in recipe 2025, as the paper "
     "describes. The author's code does not do this."},

    {"batch_size_B", count(c.batch_size, 1, 65536), kDreamer,
     "Sets the number of sequences in each of Dreamer's batches, over all learners."},
    {"batch_length_T", count(c.batch_length, 1, 4096), kDreamer,
     "Sets the number of steps in each sequence of a batch."},
    {"horizon_H", count(c.horizon, 0, 1024), kDreamer,
     "Sets the number of steps in each imagined rollout. 0 trains without imagination: the actor "
     "and an action-value critic then learn directly from the replay buffer."},
    {"gamma", discount(c), kDiscount,
     "Sets the discount factor. auto means 0.99, or as little as 0.95 when training in an "
     "environment with a short time limit."},
    {"gae_lambda", number(c.gae_lambda, 0, 1), kDreamer,
     "Sets the lambda of the lambda-returns. Higher values rely more on the rewards of later "
     "steps, and less on the critic's estimates."},
    {"entropy_scale", number(c.entropy_scale, 0, 1000), kDreamer,
     "Sets the weight of the actor's entropy bonus. With horizon_H=0 the weight is tuned "
     "automatically, and this is its minimum."},
    {"return_normalization_decay", number(c.return_normalization_decay, 0, 1), kDreamer,
     "Sets the decay rate of the running statistics that returns are normalized with."},
    {"soft_continues", flag(c.soft_continues), kDreamer | kDreams | kRecipeOf2023,
     "Discounts imagined steps by the predicted probability that the episode continues. false "
     "rounds that probability to 0 or 1."},
    {"replay_value_scale", number(c.replay_value_scale, 0, 1000), kDreamer | kDreams | kCritic,
     "Sets the weight of an extra critic loss on the real rewards in the replay buffer. That "
     "loss also trains the world model. 0 turns it off."},
    {"imitation_scale", number(c.imitation_scale, 0, 1000), kDreamer | kData | kActor,
     "Sets how strongly Dreamer's actor is kept close to the actions in the recorded data. The "
     "effect fades as that data becomes a smaller part of the replay buffer."},
    {"train_actor", flag(c.train_actor), kDreamer,
     "Trains the actor. It requires train_critic=true."},
    {"train_critic", flag(c.train_critic), kDreamer,
     "Trains the critic. Set both this and train_actor to false to train only the world model."},
    {"world_model_lr", schedule(c.world_model.learning_rate), kDreamer,
     "Sets the world model's learning rate."},
    {"actor_lr", schedule(c.actor.learning_rate), kDreamer,
     "Sets the actor's learning rate."},
    {"critic_lr", schedule(c.critic.learning_rate), kDreamer,
     "Sets the critic's learning rate."},
    {"world_model_grad_clip_by_global_norm", positive(c.world_model.clip), kDreamer,
     "Clips the world model's gradient to this global norm. null turns this clipping off."},
    {"actor_grad_clip_by_global_norm", positive(c.actor.clip), kDreamer,
     "Clips the actor's gradient to this global norm. null turns this clipping off."},
    {"critic_grad_clip_by_global_norm", positive(c.critic.clip), kDreamer,
     "Clips the critic's gradient to this global norm. null turns this clipping off."},
    {"adaptive_grad_clip", positive(c.adaptive_clip), kDreamer,
     "Clips the norm of each weight tensor's gradient to this fraction of the norm of the tensor "
     "itself. null turns this clipping off."},
    {"warmup_updates", count(c.warmup_updates, 0), kDreamer,
     "Raises the learning rates from 0 to their full values over this many updates."},

    {"use_curiosity", flag(c.use_curiosity), kOnline,
     "Encourages exploration with an intrinsic reward, which is high where an ensemble of models "
     "disagrees about the next latent state."},
    {"intrinsic_rewards_scale", number(c.intrinsic_rewards_scale, 0, 1e6), kCuriosity,
     "Sets the weight of curiosity's intrinsic reward."},
    {"extrinsic_rewards_scale", number(c.extrinsic_rewards_scale, 0, 1e6), kCuriosity,
     "Sets the weight of the task's own reward when curiosity is on. With 0, the agent only "
     "explores."},
    {"curiosity_lr", schedule(c.curiosity.learning_rate), kCuriosity,
     "Sets the learning rate of the curiosity ensemble."},
    {"curiosity_grad_clip_by_global_norm", positive(c.curiosity.clip), kCuriosity,
     "Clips the curiosity ensemble's gradient to this global norm. null turns this clipping off."},

    {"training_ratio", positive(c.training_ratio, 1e9), kOnline,
     "Sets how many replayed steps are trained on for each environment step. One update trains "
     "on batch_size_B * batch_length_T steps."},
    {"replay_buffer_config.capacity", count(c.replay_capacity, 1), kOnline,
     "Sets the number of steps that the replay buffer holds."},
    {"replay_buffer_config.memory_mb", positive(c.replay_memory_mb), kOnline,
     "Keeps up to this many megabytes of the replay buffer in memory, and the rest on disk. null "
     "means half of the memory that training leaves free."},
    {"hindsight_share", number(c.hindsight_share, 0, 1), kOnline | kRecipeOf2023,
     "Relabels this fraction of the replayed experience with a goal that its episode achieved "
     "later (hindsight experience replay). It applies only to observations with achieved_goal "
     "and desired_goal."},
    {"prefill_steps", count(c.prefill_steps, 1), kOnline,
     "Collects this many environment steps before the first update. Their actions are random in "
     "recipe 2023. null means enough steps to fill one batch."},
    {"num_envs", count(c.num_envs, 1, 65536), kFixedByRun | kPlayable,
     "Runs this many copies of the environment in parallel, over all learners. 1 means one copy "
     "for each learner."},
    {"rollout_fragment_length", count(c.rollout_fragment_length, 1, 100'000), kOnline,
     "Collects this many steps from each environment copy in one iteration."},
    {"sampling_parallel_to_training", flag(c.sampling_parallel), kOnline,
     "Collects each iteration's steps while its updates are running. Updates then see those "
     "steps one iteration later."},
    {"explore", flag(c.explore), kOnline,
     "Samples actions from the policy during training. false takes the most likely actions."},
    {"normalize_actions", flag(c.normalize_actions), kFixedByModel,
     "Lets the policy give continuous actions in [-1, 1], and maps them to the bounds of the "
     "action space."},

    {"evaluation_interval", count(c.evaluation_interval, 0), kIncidental,
     "Evaluates the agent every this many iterations, and at the end of the run. 0 or null turns "
     "all evaluation off."},
    {"evaluation_duration", episodes_or_auto(c.evaluation_duration), kEnv | kIncidental,
     "Plays this many episodes in each evaluation. auto plays only a few, and adds more to "
     "confirm that the target return has been reached. It also skips some evaluations to save "
     "time."},
    {"evaluation_explore", flag_or_auto(c.evaluation_explore), kPlayable,
     "Samples actions in evaluations and in the trained policy. false takes the most likely "
     "actions. auto evaluates both ways, and keeps the way that scores better."},
    {"evaluation_config", evaluation_changes(c.evaluation_config), kEnv | kEvaluated | kIncidental,
     "Overrides env_config and control_rate for evaluations only."},
    {"evaluation_parallel_to_training", flag(c.evaluation_parallel), kIncidental,
     "Evaluates a copy of the weights while training continues. The result takes effect when the "
     "next evaluation is due."},
    {"metrics_num_episodes_for_smoothing", count(c.smoothing_episodes, 1, 1'000'000), kOnline,
     "Averages the logged training return over this many recent episodes."},
    {"log_every_steps", count(c.log_every_steps, 1), kIncidental,
     "Writes a row to metrics.jsonl every this many environment steps. When training on data "
     "alone, it counts updates."},
    {"checkpoint_every_seconds", positive(c.checkpoint_every_seconds), kIncidental,
     "Saves a checkpoint every this many seconds. One is also saved after each new best "
     "evaluation, and at the end of the run."},
    {"checkpoint_every_steps", count(c.checkpoint_every_steps, 1), kIncidental,
     "Also saves a checkpoint every this many environment steps. When training on data alone, it "
     "counts updates."},
    {"checkpoints_kept", count(c.checkpoints_kept, 1, 1'000'000), kIncidental,
     "Keeps this many of the most recent checkpoints, in addition to the best one."},
    {"report_individual_batch_item_stats", flag(c.report_item_stats), kDreamer | kIncidental,
     "Logs the loss terms of each item in the batch, before they are averaged."},
    {"report_images_and_videos", flag(c.report_images), kDreamer | kIncidental,
     "Logs a replayed sequence and the world model's reconstruction of it, every 100 iterations."},
    {"report_dream_data", flag(c.report_dreams), kDreamer | kIncidental,
     "Logs imagined rollouts every 100 iterations."},
    {"stop.env_steps", count(c.stop.env_steps, 0), kOnline | kIncidental,
     "Stops training after this many environment steps. Training ends as soon as any one of the "
     "stop conditions is met."},
    {"stop.updates", count(c.stop.updates, 0), kIncidental,
     "Stops training after this many updates."},
    {"stop.iterations", count(c.stop.iterations, 0), kIncidental,
     "Stops training after this many iterations."},
    {"stop.seconds", positive(c.stop.seconds), kIncidental,
     "Stops training after this many seconds."},
    {"stop.eval_return", target_return(c.stop), kEnv | kIncidental,
     "Stops training when an evaluation's mean return reaches this value. solved means the "
     "threshold at which the environment counts as solved."},

    {"num_learners", count(c.num_learners, 0, 4096), kAlways,
     "Trains in this many processes, which divide the batch, the environment copies and the "
     "threads among them. 0 means one process, or all that mpiexec started."},
    {"device", device(c.device), kPlayable | kIncidental,
     "Chooses the device to compute on. auto uses a GPU if there is one. Several learners take "
     "one GPU each, starting at cuda:N."},
    {"cuda_graphs", flag(c.cuda_graphs), kGpu | kPlayable | kIncidental,
     "Captures the update and the acting step as CUDA graphs, and replays them from then on. It "
     "applies only on a GPU."},
    {"precision", choice(c.precision, {"float32", "tf32", "bfloat16", "float16"}), kAlways,
     "Chooses the number format of the matrix multiplications and convolutions in an update. "
     "tf32 needs a GPU, and also applies to acting. float16 uses loss scaling."},
    {"threads", count(c.threads, 1, 1024), kPlayable | kIncidental,
     "Computes with this many CPU threads. null means one for each core."},
    {"kernels", choice(c.kernels, {"fused", "cuda", "plain"}), kPlayable,
     "Chooses how operations are implemented. fused is the fast default. cuda adds Reverie's own "
     "GPU kernels, which have never been run on a real GPU. plain is the reference "
     "implementation, with only libtorch's operations."},
  };
  // clang-format on
}

std::optional<std::string_view> why_unused(const Setting& setting, const Config& config) {
  using namespace trait;
  const Config& c = config;
  const bool has_data = !c.data.paths.empty();
  // clang-format off
  const auto conditions = std::to_array<std::tuple<uint32_t, bool, std::string_view>>({
    {kDreamer, c.reads(kDreamer), "Dreamer; cloning has lr, fcnet_hiddens and train_batch_size_per_learner"},
    {kRecipeOf2023, c.recipe == 2023, "recipe=2023"},
    {kRecipeOf2025, c.recipe == 2025, "recipe=2025"},
    {kDreams, c.dreams(), "training with imagination, as with horizon_H=10"},
    {kCritic, c.train_critic, "training with train_critic"},
    {kActor, c.train_actor, "training with train_actor"},
    {kCloning, c.reads(kCloning),
     "algorithm=bc, marwil or iql; Dreamer has world_model_lr, actor_lr, critic_lr, model_size and batch_size_B"},
    {kWeighted, c.reads(kWeighted), "algorithm=marwil or iql"},
    {kMarwil, c.reads(kMarwil), "algorithm=marwil"},
    {kIql, c.reads(kIql), "algorithm=iql"},
    {kMemory, c.cloning.has_memory(), "a policy with memory, as with memory_units=64"},
    {kGaussian, !c.cloning.chunk, "a Gaussian policy, which action_chunk replaces"},
    {kDiscount, c.reads(kDiscount), "Dreamer, MARWIL and IQL"},
    {kOnline, !c.is_offline(), "training that plays an environment; a run on data alone counts updates"},
    {kOffline, c.is_offline(), "training on data alone"},
    {kData, c.is_offline() || has_data, "runs with --data"},
    {kEnv, !c.env.empty() || !has_data, "runs with an environment"},
    {kWorkers, c.may_use_workers(), "an environment in worker processes, as with num_env_runners=1"},
    {kEvaluated, c.evaluates(), "runs with evaluations"},
    {kCuriosity, c.use_curiosity, "runs with use_curiosity=true"},
    {kGpu, c.device != "cpu", "a GPU"},
  });
  // clang-format on
  for (const auto& [condition, holds, purpose] : conditions) {
    if ((setting.traits & condition) != 0 && !holds) return purpose;
  }
  return std::nullopt;
}

Json values_with(uint32_t trait, Config config) {
  Json values = Json::object();
  for (const Setting& setting : settings_of(config)) {
    if ((setting.traits & trait) != 0) values[setting.name] = setting.binding.get();
  }
  return values;
}

}  // namespace reverie

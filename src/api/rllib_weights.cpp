#include "api/rllib_import.h"

#include "base/errors.h"
#include "base/rows.h"

namespace reverie {
namespace {

/// Copies RLlib's weights under our names. In each method, `to` is our name and `from` is RLlib's.
class Translation {
 public:
  explicit Translation(const Arrays& theirs) : theirs_(theirs) {}

  bool has(const std::string& name) const { return theirs_.contains(name); }

  /// Reads one of RLlib's weights, transposed to our layout. RLlib's matrices are [outputs,
  /// inputs], and its kernels have the height and the width last.
  Array read(const std::string& name) const {
    if (!has(name))
      throw InputError("it has no '{}', so it is not from DreamerV3 on PyTorch", name);
    const Array array = cast(theirs_.at(name), DType::kFloat32);
    const size_t rank = array.shape().size();
    return rank == 2   ? transposed(array, {1, 0})
           : rank == 4 ? transposed(array, {0, 2, 3, 1})
                       : array;
  }

  void linear(const std::string& to, const std::string& from) {
    ours[to + ".weight"] = read(from + ".weight");
    ours[to + ".bias"] = read(from + ".bias");
  }

  /// Copies a linear layer or a convolution, and the norm that follows it.
  void normed(const std::string& to, const std::string& from, const std::string& norm) {
    Array weight = read(from + ".weight");
    const char* const kind = weight.shape().size() == 4 ? ".kernel" : ".weight";
    ours[to + kind] = std::move(weight);
    ours[to + ".norm.gain"] = read(norm + ".weight");
    ours[to + ".norm.shift"] = read(norm + ".bias");
  }

  /// Copies an MLP's hidden blocks, and returns RLlib's name for the layer after them. RLlib
  /// numbers three modules for each block: a linear layer, a norm and an activation.
  std::string mlp(const std::string& to, const std::string& from) {
    const auto layer = [&](int i) { return fmt::format("{}._net.{}", from, i); };
    int i = 0;
    for (; i == 0 || has(layer(3 * i + 1) + ".weight"); ++i)
      normed(fmt::format("{}.blocks.{}", to, i), layer(3 * i), layer(3 * i + 1));
    return layer(3 * i);
  }

  /// Copies an MLP and its output layer, which is `out` or else the MLP's last layer.
  void head(const std::string& to, const std::string& from, const std::string& out = "") {
    const std::string last = mlp(to, from);
    linear(to + ".out", out.empty() ? last : out);
  }

  Arrays ours;

 private:
  const Arrays& theirs_;
};

const std::string kWorld = "world_model.";

void translate_image_coders(Translation& t) {
  const std::string down = kWorld + "encoder.cnn_stack.net.0.cnn.";
  const std::string decoder = kWorld + "decoder._transpose_2d_head.";
  const std::string up = decoder + "cnn_transpose_net.cnn_transpose.";
  const auto block = [&](const char* coder, int i, const std::string& layers, int at) {
    t.normed(fmt::format("{}{}.images.0.blocks.{}", kWorld, coder, i), layers + std::to_string(at),
             fmt::format("{}{}.layer_norm", layers, at + 1));
  };
  for (int i = 0; i < 4; ++i) block("encoder", i, down, 4 * i + 1);
  for (int i = 0; i < 3; ++i) block("decoder", i, up, 5 * i + 2);
  t.linear(kWorld + "decoder.images.0.linear", decoder + "initial_dense");
  t.ours[kWorld + "decoder.images.0.out.kernel"] = t.read(up + "17.weight");
  // RLlib's decoder outputs the values that its encoder sees. Ours outputs those values plus 0.5.
  for (float& bias :
       (t.ours[kWorld + "decoder.images.0.out.bias"] = t.read(up + "17.bias")).values<float>())
    bias += 0.5F;
}

void translate_dynamics(Translation& t) {
  const std::string dynamics = kWorld + "dynamics.";
  const std::string input = kWorld + "sequence_model.pre_gru_layer._net.";
  const std::string gru = kWorld + "sequence_model.gru_unit.";
  t.ours[dynamics + "initial_h"] = t.read(kWorld + "initial_h");
  t.normed(dynamics + "input", input + "0", input + "1");
  t.normed(dynamics + "gru", gru + "linear", gru + "layer_norm");
  t.head(dynamics + "prior", kWorld + "dynamics_predictor.mlp",
         kWorld + "dynamics_predictor.representation_layer.z_generating_layer");
  t.head(dynamics + "posterior", kWorld + "posterior_mlp",
         kWorld + "posterior_representation_layer.z_generating_layer");
}

}  // namespace

Arrays translate_rllib_weights(const Arrays& theirs) {
  Translation t(theirs);
  translate_dynamics(t);
  if (t.has(kWorld + "encoder._net.0.weight")) {
    t.mlp(kWorld + "encoder.vector", kWorld + "encoder");
    t.head(kWorld + "decoder.vector", kWorld + "decoder.mlp");
  } else {
    translate_image_coders(t);
  }
  t.head(kWorld + "reward", kWorld + "reward_predictor.mlp",
         kWorld + "reward_predictor.reward_layer.reward_buckets_layer");
  t.head(kWorld + "continue", kWorld + "continue_predictor.mlp");
  t.head("actor.main", "actor.mlp");
  if (t.has("actor.std_mlp._net.0.weight")) t.head("actor.spread", "actor.std_mlp");
  t.head("critic", "critic.mlp", "critic.return_layer.reward_buckets_layer");
  t.head("slow_critic", "critic.mlp_ema", "critic.return_layer_ema.reward_buckets_layer");

  std::vector<double> percentiles;
  for (const char* name : {"actor.ema_value_target_pct5", "actor.ema_value_target_pct95"}) {
    for (const double value : to_doubles(t.read(name))) percentiles.push_back(value);
  }
  t.ours["return_percentiles"] = Array::floats(percentiles);
  return std::move(t.ours);
}

}  // namespace reverie

#include "reverie/trainer.h"

#include <utility>

#include "loader/engine.h"

namespace reverie {
namespace {

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace

Trainer::Trainer(std::unique_ptr<TrainerImpl> training) : training_(std::move(training)) {}

Trainer::Trainer(EnvMaker make_env, const RunOptions& options) {
  if (!make_env) throw InputError("the function that makes the Env is empty");
  training_ = engine().open_training({.options = options}, std::move(make_env));
}

Trainer::Trainer(const std::string& env, const RunOptions& options)
    : Trainer(
          engine().open_training({.env = {.name = unless_empty(env)}, .options = options}, {})) {}

Trainer Trainer::resume(const std::filesystem::path& run, EnvMaker make_env,
                        const RunOptions& options) {
  return Trainer(engine().open_training({.options = options, .resumed = run}, std::move(make_env)));
}

Trainer::Trainer(Trainer&& other) noexcept = default;

Trainer& Trainer::operator=(Trainer&& other) noexcept {
  const Trainer replaced(std::exchange(training_, std::move(other.training_)));
  return *this;
}

Trainer::~Trainer() {
  try {
    if (training_) training_->close();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "reverie: %s\n", error.what());
  }
}

TrainerImpl& Trainer::training() const {
  if (!training_) throw std::logic_error("this Trainer has been moved from");
  return *training_;
}

Scalars Trainer::train() { return training().train(); }

Scalars Trainer::fit(const Callback& callback) { return training().fit(callback); }

std::string Trainer::stopped_by() const { return training().stopped_by(); }

std::filesystem::path Trainer::save(const std::optional<std::filesystem::path>& folder) {
  return training().save(folder);
}

void Trainer::close() { training().close(); }

std::vector<double> Trainer::evaluate(int64_t episodes, uint64_t seed) {
  return training().evaluate(episodes, seed);
}

void Trainer::export_policy(const std::filesystem::path& file, std::optional<Mode> mode) {
  training().export_policy(file, mode);
}

std::filesystem::path Trainer::run_dir() const { return training().run_dir(); }

}  // namespace reverie

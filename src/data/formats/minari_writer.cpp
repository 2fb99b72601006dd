#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "data/formats/hdf5_node.h"
#include "data/formats/minari.h"
#include "data/formats/spaces.h"
#include "data/formats/writer.h"

namespace reverie::data {
namespace {

void add_tree(const Hdf5Node& parent, const std::string& name, const Tree& tree,
              const Arrays& values) {
  if (tree.children.empty()) return parent.add_dataset(name, values.at(tree.key));
  const Hdf5Node group = parent.add_group(name);
  for (const Tree& child : tree.children) {
    add_tree(group, (tree.is_tuple() ? "_index_" : "") + child.name, child, values);
  }
}

Path data_folder(const Path& path) {
  std::filesystem::create_directories(path / "data");
  return path / "data";
}

class MinariWriter final : public Writer {
 public:
  explicit MinariWriter(const WriterOptions& options)
      : options_(options),
        folder_(data_folder(options.path)),
        root_(Hdf5Node::create(folder_ / "main_data.hdf5")) {}

  void add(const EpisodeFragment& episode, bool is_final_known) override {
    const Hdf5Node group = root_.add_group(fmt::format("episode_{}", episodes_));
    group.add_attribute("id", episodes_++);
    group.add_attribute("total_steps", episode.steps());
    if (!is_final_known) group.add_attribute(kLacksFinal, 1);
    add_tree(group, "observations", Tree(options_.layouts.observation, kObservation),
             episode.observation);
    add_tree(group, "actions", Tree(options_.layouts.action, kAction), episode.action);
    group.add_dataset("rewards", Array::doubles(episode.rewards));
    group.add_dataset("terminations", end_flags(episode, episode.terminated));
    group.add_dataset("truncations", end_flags(episode, episode.truncated));
    group.add_group("infos");
    steps_ += episode.steps();
  }

  void finish() override {
    root_.flush();
    Json metadata = {{"dataset_id", options_.name}, {"total_episodes", episodes_},
                     {"total_steps", steps_},       {"data_format", "hdf5"},
                     {"jpeg_encoding", false},      {"minari_version", "0.5.3"}};
    metadata.update(write_metadata(options_));
    write_file(folder_ / "metadata.json", metadata.dump() + "\n");
  }

 private:
  WriterOptions options_;
  Path folder_;
  Hdf5Node root_;
  int64_t episodes_ = 0;
  int64_t steps_ = 0;
};

}  // namespace

std::unique_ptr<Writer> minari_writer(const WriterOptions& options) {
  return std::make_unique<MinariWriter>(options);
}

}  // namespace reverie::data

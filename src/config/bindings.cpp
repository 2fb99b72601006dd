#include "config/bindings.h"

#include <array>
#include <cmath>

#include "base/errors.h"
#include "base/yaml.h"

namespace reverie::kind {
namespace {

bool is_word(const Json& json, std::string_view word) {
  return json.is_string() && lowercase(json.get<std::string>()) == word;
}

/// Returns the entry at a path such as arm.mass or goals.0, and creates it if it is missing.
Json& entry_at(Json& node, const std::string& path) {
  const std::string word = path.substr(0, path.find('.'));
  Json& inner = is_marked(node) && node.contains("!tuple") ? node["!tuple"] : node;
  const Json index = Json::parse(word, nullptr, /*allow_exceptions=*/false);
  const bool is_item = inner.is_array() && index.is_number_unsigned() && index < inner.size();
  if (word.empty() || (!is_item && !inner.is_null() && (!inner.is_object() || is_marked(inner))))
    throw InputError("env_config: {} has no entry '{}'", excerpt(inline_yaml(node)), excerpt(word));
  Json& entry =
      is_item ? inner[index.get<size_t>()] : inner[inner.contains(word) ? word : typed_key(word)];
  return word.size() == path.size() ? entry : entry_at(entry, path.substr(word.size() + 1));
}

}  // namespace

Binding mapping(std::map<std::string, std::string>& arguments, const std::string& example) {
  return {.expected = "a mapping such as " + example,
          .set =
              [&arguments](const Json& json) {
                if (json.is_null()) arguments.clear();
                if (!json.is_object()) return json.is_null();
                for (const auto& [key, value] : json.items())
                  arguments[key_text(key)] = inline_yaml(value);
                return true;
              },
          .get =
              [&arguments] {
                Json json = Json::object();
                for (const auto& [key, text] : arguments) json[key] = parse_yaml(text, key);
                return json;
              }};
}

Binding env_arguments(EnvConfig& arguments) {
  Binding binding = mapping(arguments, "{is_slippery: false}");
  binding.set = [plain = binding](const Json& json) {
    if (!json.is_object()) return plain.set(json);
    for (const auto& [key, value] : json.items()) {
      Json all = key.starts_with(kNested) ? plain.get() : Json::object();
      (key.starts_with(kNested) ? entry_at(all, key.substr(kNested.size())) : all[key]) = value;
      plain.set(all);
    }
    return true;
  };
  return binding;
}

Binding model_size(Config& config) {
  std::vector<std::string> names = model_size_names(2023);
  for (const std::string& name : model_size_names(2025)) names.push_back(name);
  Binding binding = kind::choice(config.model_size, names);
  binding.set = [&config, set = binding.set](const Json& json) {
    config.model = {};
    return set(json);
  };
  return binding;
}

Binding recipe(int64_t& year) {
  return {.expected = "2023 or 2025",
          .set =
              [&year](const Json& json) {
                for (const int64_t known : {2023, 2025}) {
                  if (json != known && json != std::to_string(known)) continue;
                  year = known;
                  return true;
                }
                return false;
              },
          .get = [&year] { return Json(year); }};
}

Binding column_map(DataConfig& data) {
  Binding binding = mapping(data.columns, "{obs: [x, y], actions: torque}");
  binding.expected +=
      ", whose keys are among obs, new_obs, actions, rewards, terminateds, truncateds, dones, "
      "is_first, eps_id, env_id and t";
  binding.set = [set = binding.set](const Json& json) {
    constexpr std::array kParts = {"obs",         "new_obs",    "actions", "rewards",
                                   "terminateds", "truncateds", "dones",   "is_first",
                                   "eps_id",      "env_id",     "t"};
    const auto known =
        std::ranges::count_if(kParts, [&](const char* part) { return json.contains(part); });
    return known == std::ssize(json) && set(json);
  };
  return binding;
}

Binding device(std::string& name) {
  Binding binding = kind::choice(name, {"auto", "cpu", "cuda"});
  binding.expected += ", cuda:N";
  binding.set = [&name, set = binding.set](const Json& json) {
    const std::string typed = json.is_string() ? lowercase(json.get<std::string>()) : "";
    const bool is_numbered = typed.starts_with("cuda:") && typed.size() > 5 && typed.size() < 9 &&
                             typed.find_first_not_of("0123456789", 5) == std::string::npos;
    if (is_numbered) name = typed;
    return is_numbered || set(json);
  };
  return binding;
}

Binding episodes_or_auto(std::optional<int64_t>& episodes) {
  const Binding count = kind::count(episodes, 1, 1'000'000);
  return {.expected = "a whole number from 1 to 1000000, or auto",
          .set =
              [count](const Json& json) {
                return !json.is_null() && count.set(is_word(json, "auto") ? Json() : json);
              },
          .get = [&episodes] { return episodes ? Json(*episodes) : Json("auto"); }};
}

Binding control_rate(std::optional<double>& rate) {
  const Binding number = kind::number(rate, 0.1, 10'000);
  return {.expected = "a number from 0.1 to 10000, env or null",
          .set =
              [&rate, number](const Json& json) {
                if (is_word(json, "env")) rate = INFINITY;
                return is_word(json, "env") || number.set(json);
              },
          .get = [&rate, number] { return rate == INFINITY ? Json("env") : number.get(); }};
}

Binding evaluation_changes(std::map<std::string, std::string>& changes) {
  Binding binding = mapping(changes, "{env_config: {level: test}, control_rate: null}");
  binding.set = [set = binding.set](const Json& json) {
    if (!json.is_object()) return set(json);
    for (const auto& entry : json.items()) {
      const std::string name = entry.key().substr(0, entry.key().find('.'));
      if (name != "env_config" && name != "control_rate") return false;
    }
    return set(json);
  };
  return binding;
}

Binding discount(Config& config) {
  const Binding number = kind::number(config.gamma, 0, 1);
  return {.expected = number.expected + ", or auto",
          .set =
              [&config, number](const Json& json) {
                config.gamma_fits_time_limit = is_word(json, "auto");
                return number.set(config.gamma_fits_time_limit ? Json(0.99) : json);
              },
          .get = [&config,
                  number] { return config.gamma_fits_time_limit ? Json("auto") : number.get(); }};
}

Binding target_return(StopConfig& stop) {
  return {.expected = "a number, solved or null",
          .set =
              [&stop](const Json& json) {
                stop.when_solved = is_word(json, "solved");
                stop.eval_return =
                    json.is_number() ? std::optional(json.get<double>()) : std::nullopt;
                return stop.when_solved || stop.eval_return || json.is_null();
              },
          .get =
              [&stop] {
                if (stop.when_solved) return Json("solved");
                return stop.eval_return ? Json(*stop.eval_return) : Json();
              }};
}

}  // namespace reverie::kind

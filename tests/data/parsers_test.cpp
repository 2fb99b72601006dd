#include "data/parsers.h"

#include <gtest/gtest.h>

#include "base/random.h"
#include "data/codecs/numbers.h"

namespace reverie::testing {
namespace {

std::string mutated(std::string bytes, Rng& rng) {
  for (int64_t edits = 1 + rng.below(3); edits > 0 && !bytes.empty(); --edits) {
    const int64_t at = rng.below(std::ssize(bytes));
    const std::string stretch = bytes.substr(rng.below(std::ssize(bytes)), 1 + rng.below(12));
    switch (rng.below(5)) {
      case 0:
        bytes[at] = static_cast<char>(rng.next());
        break;
      case 1:
        bytes.erase(at, stretch.size());
        break;
      case 2:
        bytes.insert(at, stretch);
        break;
      case 3:
        bytes.replace(at, 4, "\xff\xff\xff\x7f");
        break;
      default:
        bytes.resize(at);
    }
  }
  return bytes;
}

TEST(Parsers, ReadOrRefuseAnyDamagedInput) {
  for (const Parser& parser : kParsers) {
    const std::string sample = read_file(Path(SEEDS) / parser.name, 1 << 20);
    ASSERT_NO_THROW(parser.parse(sample)) << parser.name;
    int refused = 0;
    for (uint64_t seed = 0; seed < 3000; ++seed) {
      Rng rng(seed);
      try {
        parser.parse(mutated(sample, rng));
      } catch (const InputError&) {
        ++refused;
      } catch (const std::exception& error) {
        FAIL() << parser.name << ", seed " << seed << ": " << error.what();
      }
    }
    EXPECT_GT(refused, 1500) << parser.name;
  }
}

Json random_document(Rng& rng, int depth) {
  const int64_t kind = rng.below(depth == 0 ? 5 : 7);
  if (kind == 0) return static_cast<int64_t>(rng.next()) >> rng.below(64);
  if (kind == 1)
    return rng.below(2) == 0 ? rng.uniform(-1e9, 1e9) : static_cast<float>(rng.uniform());
  if (kind == 2) return rng.below(2) == 0 ? Json(rng.below(2) == 0) : Json();
  if (kind == 3) return std::string(rng.below(300), 'x');
  if (kind == 4) return Json::binary(std::vector<uint8_t>(rng.below(300), 7));
  Json whole = kind == 5 ? Json::array() : Json::object();
  for (int64_t i = rng.below(20); i > 0; --i) {
    (kind == 5 ? whole[whole.size()] : whole[std::to_string(i)]) = random_document(rng, depth - 1);
  }
  return whole;
}

TEST(Parsers, MsgpackReadsWhatAnotherLibraryWrites) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Rng rng(seed);
    const Json document = random_document(rng, 2);
    const std::vector<uint8_t> bytes = Json::to_msgpack(document);
    ASSERT_EQ(data::parse_msgpack(std::string(bytes.begin(), bytes.end())), document) << seed;
  }
}

TEST(Parsers, CsvReadsAnyNumbersInAnyDialect) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Rng rng(seed);
    const char separator = ",;\t"[rng.below(3)];
    const std::string end = std::array{"\n", "\r\n", "\r", "\n\n"}[rng.below(4)];
    const char point = separator != ',' && rng.below(2) == 0 ? ',' : '.';
    std::string text = fmt::format("Note{0}OBS{0}Action", separator);
    std::vector<double> expected;
    for (int64_t rows = 1 + rng.below(20); rows > 0; --rows) {
      expected.push_back(std::ldexp(rng.uniform(-1, 1), static_cast<int>(rng.below(80)) - 40));
      std::string number = fmt::to_string(expected.back());
      std::ranges::replace(number, '.', point);
      text += fmt::format(R"({0}"a{1}""{0}"{1}{2}{1}1)", end, separator, number);
    }
    ASSERT_EQ(to_doubles(read_text(text).at(0).observation.at(kObservation)), expected) << text;
  }
}

TEST(Parsers, LinesDoNotDependOnHowTheBytesArrive) {
  for (size_t stride = 3; stride < 20; ++stride) {
    data::Lines lines = lines_of("one\r\n\r\ntwo\rthree\n\nlast", stride);
    std::string joined;
    while (const auto line = lines.next())
      joined += fmt::format("{}:{} ", line->number, line->text);
    EXPECT_EQ(joined, "1:one 2: 3:two 4:three 5: 6:last ") << stride;
  }
}

}  // namespace
}  // namespace reverie::testing

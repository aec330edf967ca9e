#include "cann/opcodes.h"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "support/yaml.h"

namespace kiln::cann {
namespace {

OpcodeRules rules_of(const std::string& profile) {
  return OpcodeRules(load_yaml(KILN_SOURCE_DIR "/configs/socs/" + profile).at("values").at("opcodes"));
}

/// Such as "cube false": the kind of the instruction, and whether it is a hard sync.
std::string verdict(const OpcodeRules& rules, Core core, const std::string& hex) {
  std::string code;
  for (std::size_t at = 0; at < hex.size(); at += 2)
    code += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  CoreUse use;
  rules.classify(code, core, use);
  return std::string(use.cube ? "cube" : use.vec ? "vec" : "scalar") + (use.hard_sync ? " true" : " false");
}

TEST(Opcodes, TheProfilesGiveTheRecordedVerdicts) {
  const OpcodeRules v220 = rules_of("ascend-v220.yaml");
  const OpcodeRules c310 = rules_of("ascend-c310.yaml");
  std::ifstream file(KILN_SOURCE_DIR "/tests/cli/data/recorded_opcodes.txt");
  int checked = 0;
  for (std::string line; std::getline(file, line);) {
    if (line[0] == '#') continue;
    std::istringstream words(line);
    std::string on_v220, on_c310_cube, on_c310_vec, hard_sync;
    words >> on_v220 >> on_c310_cube >> on_c310_vec >> hard_sync;
    for (std::string hex; words >> hex; ++checked) {
      EXPECT_EQ(verdict(v220, Core::cube, hex), on_v220 + " " + hard_sync) << hex;
      EXPECT_EQ(verdict(v220, Core::vec, hex), on_v220 + " " + hard_sync) << hex;
      EXPECT_EQ(verdict(c310, Core::cube, hex), on_c310_cube + " " + hard_sync) << hex;
      EXPECT_EQ(verdict(c310, Core::vec, hex), on_c310_vec + " " + hard_sync) << hex;
    }
  }
  EXPECT_GT(checked, 800);
}

TEST(Opcodes, APatternMustHave32Bits) {
  for (const char* pattern : {"0101", "01*0*", "2*", "010101010101010101010101010101010"}) {
    const Value lists = Value::map({{"vec", pattern}});
    EXPECT_THROW(OpcodeRules(Value::map({{"cube", lists}, {"vec", lists}})), Error) << pattern;
  }
}

}  // namespace
}  // namespace kiln::cann

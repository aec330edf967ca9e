// Asks npu-smi which chip this machine has.

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <sstream>

#include "kiln/device_probe.h"
#include "kiln/error.h"
#include "util/text.h"

namespace kiln::npu_smi {
namespace {

/// The value of the first `name : value` line of a report; empty if it has none.
std::string field(const std::string& report, const std::string& name) {
  std::istringstream lines(report);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos || boost::trim_copy(line.substr(0, colon)) != name) continue;
    const std::string value = boost::trim_copy(line.substr(colon + 1));
    return value == "NA" ? "" : value;
  }
  return {};
}

/// The first line of a table that starts with a number: that number and the word after it.
std::pair<std::string, std::string> first_row(std::string table) {
  std::replace(table.begin(), table.end(), '|', ' ');
  std::istringstream lines(table);
  for (std::string line; std::getline(lines, line);) {
    unsigned id = 0;
    std::string next;
    if (std::istringstream(line) >> id >> next) return {std::to_string(id), next};
  }
  return {};
}

/// In a container the first device need not be number 0. Only the first column of a table is read, since the
/// others differ between chips.
std::string first_device(const DeviceProbe::Ask& ask) {
  std::string id = field(ask({"npu-smi", "info", "-l"}).value_or(""), "NPU ID");
  if (id.empty()) id = first_row(ask({"npu-smi", "info", "-m"}).value_or("")).first;
  return id.empty() ? "0" : id;
}

class Probe : public DeviceProbe {
 public:
  std::string detect(const Ask& ask) const override {
    std::vector<std::string> query = {"npu-smi", "info", "-t", "board", "-i", first_device(ask)};
    std::string board = ask(query).value_or("");
    // Ascend 950 names the chip at once, and refuses -c.
    if (field(board, "Chip Name").empty()) {
      query.insert(query.end(), {"-c", "0"});
      board = ask(query).value_or("");
    }
    std::string chip = field(board, "Chip Name");
    if (chip.empty()) chip = first_row(ask({"npu-smi", "info"}).value_or("")).second;
    if (chip.empty()) throw Error(ErrorKind::configuration, "npu-smi shows no chip; name one with --soc");
    if (!boost::starts_with(chip, "Ascend")) return "Ascend" + chip;

    // Newer chips show their line as the chip's name, and the part as the NPU's.
    const std::string part = field(board, "NPU Name");
    if (!part.empty()) return chip + "_" + part;
    return chip == "Ascend910" ? "Ascend910_93" : chip;
  }
};

}  // namespace
}  // namespace kiln::npu_smi

KILN_PLUGIN(DeviceProbe, kiln::npu_smi::Probe);

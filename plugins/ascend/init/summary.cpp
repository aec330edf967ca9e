#include "ascend/init/summary.h"

#include <map>
#include <set>

#include "util/text.h"

namespace kiln::cann {
namespace {

/// The operators that each topic concerns.
using Tally = std::map<Doubt::Topic, std::vector<std::string>>;

const char* describe(Doubt::Topic topic) {
  switch (topic) {
    case Doubt::Topic::definition:
      return "a part of the OpDef was not followed";
    case Doubt::Topic::no_definition:
      return "there is no OpDef";
    case Doubt::Topic::source:
      return "a source is missing, unused or uncertain";
    case Doubt::Topic::soc:
      return "a chip is unknown";
    case Doubt::Topic::operands:
      return "the operands or their list of binaries are not carried over whole";
    case Doubt::Topic::setting:
      return "a setting is not carried over";
    case Doubt::Topic::header:
      return "a header was not found";
    case Doubt::Topic::duplicate:
      break;
  }
  return "an earlier operator has the same type";
}

std::string count_of(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

/// "(a, b, c, ...)"
std::string first_of(std::vector<std::string> names) {
  constexpr std::size_t kMostNamed = 3;
  if (names.size() > kMostNamed) {
    names.resize(kMostNamed);
    names.emplace_back("...");
  }
  return "(" + boost::join(names, ", ") + ")";
}

std::string lines_of(const std::string& heading, const Tally& tally) {
  std::string text = tally.empty() ? "" : heading + "\n";
  for (const auto& [topic, names] : tally) {
    text += "  " + std::string(describe(topic)) + ": " + std::to_string(names.size()) + " " +
            first_of(names) + "\n";
  }
  return text;
}

}  // namespace

std::string summarize_drafts(const std::vector<KernelDraft>& kernels, std::size_t notes,
                             const PassedOver& passed_over) {
  Tally doubted;
  Tally skipped;
  std::size_t whole_count = 0;
  std::size_t skipped_count = 0;
  for (const KernelDraft& kernel : kernels) {
    if (kernel.socs.empty()) {
      ++skipped_count;
      skipped[kernel.doubts.back().topic].push_back(kernel.op_type);
      continue;
    }
    std::set<Doubt::Topic> topics;
    for (const Doubt& doubt : kernel.doubts) topics.insert(doubt.topic);
    for (const Doubt::Topic topic : topics) doubted[topic].push_back(kernel.name);
    if (topics.empty()) ++whole_count;
  }
  std::string text;
  if (!kernels.empty()) {
    text = count_of(kernels.size(), "operator") + ": " + std::to_string(whole_count) + " drafted whole, " +
           std::to_string(kernels.size() - whole_count - skipped_count) + " drafted with TODOs, " +
           std::to_string(skipped_count) + " skipped\n";
  }
  text += lines_of("with TODOs, because", doubted) + lines_of("skipped, because", skipped);
  if (notes != 0 && kernels.size() != skipped_count)
    text += count_of(notes, "TODO") + " at the top of the file for no single operator\n";
  if (passed_over.test_folders != 0)
    text += count_of(passed_over.test_folders, "op_kernel folder") + " of tests passed over\n";
  if (passed_over.aicpu_folders != 0)
    text += count_of(passed_over.aicpu_folders, "op_kernel_aicpu folder") +
            " passed over, since only AI Core kernels are drafted\n";
  if (const auto& sources = passed_over.loose_sources; !sources.empty())
    text += count_of(sources.size(), "source") + " with __global__ outside any operator passed over " +
            first_of(sources) + "\n";
  if (const auto& links = passed_over.links; !links.empty())
    text += count_of(links.size(), "link") + " to other folders not followed " + first_of(links) + "\n";
  return text;
}

}  // namespace kiln::cann

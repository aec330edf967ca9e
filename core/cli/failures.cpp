#include "cli/failures.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "pipeline/progress.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

using FailureGroup = std::vector<const Report::Failure*>;

std::string first_line_of(const Error& error) {
  const std::string_view message = error.what();
  return std::string(message.substr(0, message.find('\n')));
}

/// Those that say the same, in the order in which each error first came.
std::vector<FailureGroup> group_failures(const std::vector<Report::Failure>& failures) {
  std::vector<FailureGroup> groups;
  std::map<std::string, std::size_t> places;
  for (const Report::Failure& failure : failures) {
    const auto [place, is_new] = places.try_emplace(first_line_of(failure.error), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(&failure);
  }
  return groups;
}

std::string join_at_most(std::vector<std::string> items, std::size_t most, std::string_view separator) {
  if (items.size() > most) {
    items[most] = "and " + std::to_string(items.size() - most) + " more";
    items.resize(most + 1);
  }
  return join(items, separator);
}

/// "Add (host): compile key 2; key 10", and the like for each other binary and stage.
std::string steps_in(const FailureGroup& group, std::string_view separator) {
  constexpr std::size_t kMostVariants = 64;
  constexpr std::size_t kMostBinaries = 16;
  std::map<std::string, std::vector<std::string>> variants;
  for (const Report::Failure* failure : group) {
    const StepName& step = failure->step;
    std::vector<std::string>& names = variants[label_of({step.binary, step.soc, step.stage})];
    if (!step.variant.empty()) names.push_back(step.variant);
  }
  std::vector<std::string> lines;
  for (auto& [label, names] : variants) {
    std::sort(names.begin(), names.end(), [](const std::string& a, const std::string& b) {
      return ::strverscmp(a.c_str(), b.c_str()) < 0;
    });
    lines.push_back((label.empty() ? "the build" : label) + (names.empty() ? "" : " ") +
                    join_at_most(names, kMostVariants, "; "));
  }
  return join_at_most(std::move(lines), kMostBinaries, separator);
}

}  // namespace

void show_failures(const std::vector<Report::Failure>& failures, Console& console) {
  constexpr std::size_t kMostErrors = 8;
  const std::vector<FailureGroup> groups = group_failures(failures);
  std::size_t listed = groups[0].size();
  for (std::size_t i = 1; i < std::min(groups.size(), kMostErrors); ++i) {
    console.error("kiln: also failed: " + steps_in(groups[i], ", ") + ": " +
                  first_line_of(groups[i][0]->error));
    listed += groups[i].size();
  }
  if (listed < failures.size())
    console.error("kiln: and " + std::to_string(failures.size() - listed) + " more failed");

  const Report::Failure& first = failures.front();
  const std::string steps = steps_in(groups[0], "\n  ");
  const std::string heading =
      groups[0].size() == 1 ? steps + " failed"
                            : count_of(groups[0].size(), "step") + " failed with the same error:\n  " + steps;
  console.error("kiln: error: " + heading + "\n" + first.error.what());
  if (!first.reproduce.empty()) console.error("to reproduce:\n  " + first.reproduce);
}

}  // namespace kiln::cli

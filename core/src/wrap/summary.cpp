#include "wrap/summary.h"

#include <algorithm>
#include <map>
#include <optional>

#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

using Outcome = LoggedCall::Outcome;
using Calls = std::vector<LoggedCall>;

std::string duration_in_words(std::chrono::milliseconds time) {
  const auto tenths = (time.count() + 50) / 100;
  if (tenths >= 1200) return std::to_string((tenths + 300) / 600) + " min";
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " s";
}

std::string totals(const Calls& calls) {
  std::map<std::string, std::size_t> kinds;
  std::map<Outcome, std::size_t> outcomes;
  std::chrono::milliseconds saved{};
  for (const LoggedCall& call : calls) {
    ++kinds[call.kind];
    ++outcomes[call.outcome];
    saved += call.time_saved;
  }
  std::vector<std::string> parts;
  parts.reserve(kinds.size());
  for (const auto& [kind, count] : kinds) parts.push_back(std::to_string(count) + " " + kind);
  return count_of(calls.size(), "call") + " (" + join(parts, ", ") +
         "): " + count_of(outcomes[Outcome::hit], "hit") + ", " + std::to_string(outcomes[Outcome::built]) +
         " built, " + std::to_string(outcomes[Outcome::passed_on]) + " passed on, " +
         std::to_string(outcomes[Outcome::failed]) + " failed" +
         (saved.count() == 0 ? "" : "; the hits saved about " + duration_in_words(saved) + " of work");
}

/// The most frequent first.
void add_reasons(std::vector<std::string>& lines, const Calls& calls) {
  constexpr std::size_t kMostShown = 5;
  std::map<std::pair<std::string, std::string>, std::vector<const LoggedCall*>> by_reason;
  for (const LoggedCall& call : calls) {
    if (call.outcome == Outcome::passed_on) by_reason[{call.kind, call.detail}].push_back(&call);
  }
  std::vector<std::vector<const LoggedCall*>> groups;
  groups.reserve(by_reason.size());
  for (auto& entry : by_reason) groups.push_back(std::move(entry.second));
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  for (std::size_t i = 0; i < std::min(groups.size(), kMostShown); ++i) {
    const LoggedCall& first = *groups[i].front();
    const std::size_t others = groups[i].size() - 1;
    lines.push_back("passed on: " + first.kind + " " + std::string(name_of(first.subject)) +
                    (others == 0 ? "" : " and " + std::to_string(others) + " more") + ": " + first.detail);
  }
  if (groups.size() > kMostShown) {
    lines.push_back("passed on for " + count_of(groups.size() - kMostShown, "other reason") + "; set " +
                    kCallLogVariable + " to a file to keep every call");
  }
}

/// A build may try again with other flags, and a failure that was made good is not what stopped it.
std::optional<LoggedCall> first_lasting_failure(const Calls& calls) {
  for (auto call = calls.begin(); call != calls.end(); ++call) {
    const auto makes_good = [&](const LoggedCall& later) {
      return later.outcome != Outcome::failed && later.kind == call->kind && later.subject == call->subject;
    };
    if (call->outcome == Outcome::failed && std::none_of(call, calls.end(), makes_good)) return *call;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> summarise(Calls calls, const std::vector<std::string>& probes, bool build_failed) {
  const auto is_probe = [&](const LoggedCall& call) {
    return std::any_of(probes.begin(), probes.end(),
                       [&](const std::string& pattern) { return matches(pattern, call.subject); });
  };
  const bool saw_any = !calls.empty();
  calls.erase(std::remove_if(calls.begin(), calls.end(), is_probe), calls.end());
  if (calls.empty()) {
    return {std::string("no call reached kiln") + (saw_any ? " but the build's tests of its compilers" : "") +
            (build_failed
                 ? ""
                 : ". Either nothing had to be compiled, or the build was configured without 'kiln wrap' or "
                   "names a launcher of its own. A build without CMake needs CXX=\"kiln cc g++\"")};
  }
  std::vector<std::string> lines = {totals(calls)};
  add_reasons(lines, calls);
  if (!build_failed) return lines;
  const std::optional<LoggedCall> failure = first_lasting_failure(calls);
  lines.push_back(failure ? "first error: " + failure->kind + " " + std::string(name_of(failure->subject)) +
                                ": " + failure->detail
                          : "the command failed, but not in a call that kiln saw");
  return lines;
}

}  // namespace kiln

#include "run/retry.h"

#include <algorithm>

#include "support/record.h"
#include "support/text.h"

namespace kiln {
namespace {

template <typename Items, typename Item>
bool has(const Items& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

std::vector<std::string> flag_texts(const Args& args, const Roots& roots) {
  std::vector<std::string> texts;
  for (Flag& flag : flags_of(args, roots)) texts.push_back(std::move(flag.text));
  return texts;
}

/// The flags of `args` that `others` lacks.
std::vector<std::string> flags_beyond(const Args& args, const Args& others, const Roots& roots) {
  std::vector<std::string> known = flag_texts(others, roots);
  std::vector<std::string> beyond;
  for (const std::string& flag : flag_texts(args, roots)) {
    if (has(known, flag)) continue;
    known.push_back(flag);
    beyond.push_back(flag);
  }
  return beyond;
}

void write_edits(RecordWriter& writer, const std::vector<Edit>& edits, const Roots& roots) {
  writer(edits.size());
  for (const Edit& edit : edits) {
    writer(edit.required, edit.drop, flag_texts(edit.set, roots), flag_texts(edit.add, roots));
    for (const auto& [old, replacement] : edit.replace) writer(old, flag_texts(replacement, roots));
  }
}

bool is_error(std::string_view line) {
  // GNU ld does not mark its errors, and the driver's own line says only that it failed.
  if (contains(line, "ld returned") || contains(line, "linker command failed")) return false;
  const auto marks = {"error:", "Error:", "undefined reference", "multiple definition", ": cannot find "};
  return std::any_of(marks.begin(), marks.end(), [&](const char* mark) { return contains(line, mark); });
}

/// Compilers echo source lines below a diagnostic, indented or behind a margin.
bool may_be_source(std::string_view line) {
  return starts_with(line, " ") && contains(line, " | ");
}

}  // namespace

bool RetryRule::holds_in(Stage stage) const {
  return stages.empty() || has(stages, stage);
}

Digest RetryPolicy::digest(const Roots& roots) const {
  RecordWriter writer;
  writer(mode);
  write_edits(writer, fallbacks, roots);
  for (const RetryRule& rule : rules) {
    writer(rule.patterns, rule.stages, rule.kind);
    write_edits(writer, rule.edits, roots);
  }
  return Digest::of(writer.bytes);
}

std::string first_error(std::string_view output) {
  const std::vector<std::string_view> lines = split(output, "\r\n");
  const auto found = std::find_if(lines.begin(), lines.end(), [](std::string_view line) {
    return is_error(line) && !may_be_source(line) && !contains(line, "warning:");
  });
  if (found != lines.end()) return std::string(*found);
  return lines.empty() ? "" : std::string(lines.back());
}

Diagnosis diagnose(const RetryPolicy& policy, Stage stage, std::string_view output) {
  const std::vector<std::string_view> lines = split(output, "\r\n");
  Diagnosis diagnosis{nullptr, ErrorKind::source, first_error(output)};
  if (stage == Stage::merge || stage == Stage::link) diagnosis.kind = ErrorKind::link;
  for (const RetryRule& rule : policy.rules) {
    if (!rule.holds_in(stage)) continue;
    std::vector<std::string> patterns;
    for (const std::string& pattern : rule.patterns) patterns.push_back("*" + pattern + "*");
    const auto matched = std::find_if(lines.begin(), lines.end(), [&](std::string_view line) {
      return !may_be_source(line) && !contains(line, "warning:") &&
             std::any_of(patterns.begin(), patterns.end(),
                         [&](const std::string& p) { return matches(p, line); });
    });
    if (!patterns.empty() && matched == lines.end()) continue;
    diagnosis.rule = &rule;
    diagnosis.kind = rule.kind;
    if (!is_error(diagnosis.line) && matched != lines.end()) diagnosis.line = *matched;
    break;
  }
  return diagnosis;
}

std::optional<Attempt> next_attempt(const RetryPolicy& policy, const Diagnosis& diagnosis,
                                    const Attempt& failed, const Roots& roots) {
  std::vector<const Edit*> candidates;
  if (policy.mode != RetryPolicy::Mode::never && diagnosis.rule != nullptr) {
    for (const Edit& edit : diagnosis.rule->edits) candidates.push_back(&edit);
  }
  if (policy.mode == RetryPolicy::Mode::always) {
    for (const Edit& edit : policy.fallbacks) candidates.push_back(&edit);
  }
  for (const Edit* edit : candidates) {
    if (has(failed.applied, edit)) continue;
    Attempt next = failed;
    edit->apply(next.args, roots);
    if (describe_change(failed.args, next.args, roots).empty()) continue;
    next.applied.push_back(edit);
    return next;
  }
  return std::nullopt;
}

std::string describe_change(const Args& original, const Args& retried, const Roots& roots) {
  const std::vector<std::string> added = flags_beyond(retried, original, roots);
  const std::vector<std::string> removed = flags_beyond(original, retried, roots);
  std::vector<std::string> parts;
  if (!added.empty()) parts.push_back("added " + join(added, " "));
  if (!removed.empty()) parts.push_back("removed " + join(removed, " "));
  if (std::any_of(removed.begin(), removed.end(),
                  [](const std::string& flag) { return starts_with(flag, "-g"); })) {
    parts.emplace_back("debug information is lost");
  }
  return join(parts, "; ");
}

}  // namespace kiln

#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace kiln::cann {

/// Something that a draft lacks or that a person should check. It becomes a TODO comment.
struct Doubt {
  /// What the summary counts it under.
  enum class Topic { definition, no_definition, source, soc, operands, setting, header, duplicate };

  Topic topic;
  std::string text;

  bool operator==(const Doubt& other) const { return text == other.text; }
};

using Doubts = std::vector<Doubt>;

template <typename T>
void add_once(std::vector<T>& items, const T& item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
}

}  // namespace kiln::cann

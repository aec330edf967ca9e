#include "gnu/line_marker.h"

#include <set>

#include "support/text.h"

namespace kiln {

std::optional<LineMarker> LineMarker::parse(std::string_view line) {
  const std::size_t open = starts_with(line, "# ") ? line.find('"') : npos;
  const std::size_t close = open == npos ? open : line.rfind('"');
  const auto number = close == open ? std::nullopt : parse_number(trim(line.substr(1, open - 1)));
  if (!number) return std::nullopt;
  const std::string_view flags = line.substr(close + 1);
  LineMarker marker{*number, {}, starts_with(flags, " 1") && line[open + 1] != '<', contains(flags, " 3")};
  for (std::size_t i = open + 1; i < close; ++i) {
    if (line[i] == '\\' && i + 3 < close && line[i + 1] >= '0' && line[i + 1] <= '3') {
      marker.file +=
          static_cast<char>(((line[i + 1] & 7) << 6) | ((line[i + 2] & 7) << 3) | (line[i + 3] & 7));
      i += 3;
    } else {
      marker.file += line[line[i] == '\\' ? ++i : i];
    }
  }
  return marker;
}

std::vector<std::string> files_entered(std::string_view preprocessed) {
  std::set<std::string> files;
  for (const std::string_view line : split(preprocessed, "\n")) {
    if (std::optional<LineMarker> marker = LineMarker::parse(line); marker && marker->enters)
      files.insert(std::move(marker->file));
  }
  return {files.begin(), files.end()};
}

}  // namespace kiln

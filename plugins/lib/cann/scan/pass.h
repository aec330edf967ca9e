#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cann/scan/constants.h"
#include "cann/scan/lexer.h"

namespace kiln::cann {

/// The preprocessor's output for one core.
struct Pass {
  Pass(std::string_view text, const std::vector<std::string>& skipped_paths);

  /// Whether `token` comes from the operator and not from the toolkit or the standard library.
  bool is_own(const Token& token) const { return !skipped_files[token.file]; }
  /// The file that was preprocessed, which the first line marker names.
  Location main_file() const { return {tokens.files()[tokens.files().size() > 1 ? 1 : 0]}; }

  Tokens tokens;
  Constants constants{tokens};
  std::vector<bool> skipped_files;
};

/// Removes `prefix` from `text` if it starts with it.
inline bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace kiln::cann

#include "gnu/depfile.h"

namespace kiln {

std::string escape_for_make(std::string_view name) {
  std::string escaped;
  for (const char c : name) {
    if (c == ' ' || c == '#' || c == ':') escaped += '\\';
    if (c == '$') escaped += '$';
    escaped += c;
  }
  return escaped;
}

std::string depfile_text(const std::vector<std::string>& targets,
                         const std::vector<std::string>& prerequisites) {
  std::string text;
  for (const std::string& target : targets) text += (text.empty() ? "" : " ") + escape_for_make(target);
  text += ":";
  for (const std::string& file : prerequisites) text += " \\\n  " + escape_for_make(file);
  text += "\n";
  for (const std::string& file : prerequisites) text += escape_for_make(file) + ":\n";
  return text;
}

}  // namespace kiln

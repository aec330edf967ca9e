#include "cann/header_map.h"

#include <algorithm>
#include <filesystem>

namespace kiln::cann {

void HeaderMap::check(const Value& map) {
  constexpr std::ptrdiff_t kMaxParents = 32;
  for (const Value& file : map.fields()) {
    const std::filesystem::path name = file.key();
    if (name.is_absolute() || name.lexically_normal().native() != file.key() || !name.has_filename() ||
        name.filename() == ".." || name == "." || std::count(name.begin(), name.end(), "..") > kMaxParents) {
      throw Error(ErrorKind::configuration, file.key_location(),
                  "'" + file.key() +
                      "' cannot be mapped; give the name as the #include has it, such as ../other/x.h, with "
                      "'..' only at its start");
    }
    if (file.text().empty()) file.fail("the file for '" + file.key() + "' is empty");
  }
}

HeaderMap::HeaderMap(const Unit& unit, const Value& map) {
  namespace fs = std::filesystem;
  if (map.fields().empty()) return;
  // The folder lies deep enough for each name to stay inside header_map. It must exist, so it gets a file.
  std::ptrdiff_t depth = 0;
  for (const Value& file : map.fields()) {
    const fs::path name = file.key();
    for (; depth < std::count(name.begin(), name.end(), ".."); ++depth) folder_ += "/.in";
  }
  files_.emplace_back(work_file(folder_ + "/.keep"), "");

  const fs::path source_folder = fs::path(unit.absolute(unit.source)).parent_path();
  for (const Value& file : map.fields()) {
    const fs::path real = unit.absolute(unit.locate(file));
    std::error_code unreadable;
    if (!fs::is_regular_file(real, unreadable)) file.fail("there is no file " + real.string());
    const std::string way = fs::relative(real.parent_path(), source_folder) / real.filename();
    if (way.find_first_of(">\n") != std::string::npos) file.fail("an #include cannot name " + real.string());
    files_.emplace_back(work_file((fs::path(folder_) / file.key()).lexically_normal()),
                        "#include <" + way + ">\n");
  }
}

Args HeaderMap::flags() const {
  return files_.empty() ? Args{} : Args{Arg::include_folder(work_file(folder_))};
}

void HeaderMap::write(Steps& steps) const {
  for (const auto& [file, text] : files_) steps.write(file, text);
}

Job HeaderMap::with_inputs(Job job) const {
  for (const auto& file : files_) job.extra_inputs.push_back(file.first);
  return job;
}

}  // namespace kiln::cann

#include "cli/result_files.h"

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "cli/project_argument.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln::cli {

void save(const std::string& file, const std::string& text) {
  if (!is_link(file) && (!exists(file) || is_file(file))) return write_file(file, text);
  std::fflush(stdout);
  if (!(std::ofstream(file) << text << std::flush)) throw_io_error("write", file);
}

void check_is_no_input(const std::string& file, const Report::Inputs& inputs) {
  const auto is_it = [&](const std::string& input) { return is_same_file(file, input); };
  if (is_file(file) && std::any_of(inputs.files.begin(), inputs.files.end(), is_it))
    throw Error(ErrorKind::configuration,
                "the build reads " + file + ", so kiln will not write over it; name another file");
}

void check_is_no_source(const std::string& file) {
  if (!is_file(file) || !(is_source_name(file) || matches("*.y*ml", lower(file)))) return;
  const std::string text = read_file(file);
  const std::size_t first = text.find_first_not_of("[{ \n");
  if (first == npos || (first != 0 && (text[first] == '"' || text[first] == ']'))) return;
  throw Error(ErrorKind::configuration,
              file + " looks like a source or a project, so kiln will not write over it; name another file");
}

}  // namespace kiln::cli

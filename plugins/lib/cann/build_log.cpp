#include "cann/build_log.h"

#include <filesystem>
#include <fstream>

#include "util/text.h"

namespace kiln::cann {

void BuildLog::ran(Stage stage, const std::vector<std::string>& command, std::string_view output) {
  text_.append(stage >= Stage::merge ? "[LD] " : "[CC] ")
      .append(boost::join(command, " "))
      .append("\n")
      .append(output);
  if (text_.back() != '\n') text_ += '\n';
}

void BuildLog::finished(bool succeeded) {
  const std::filesystem::path file = stem_ + (succeeded ? "_success.log" : "_error.log");
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  std::filesystem::remove(stem_ + (succeeded ? "_error.log" : "_success.log"), ignored);
  if (!(std::ofstream(file, std::ios::binary) << text_ << std::flush)) {
    throw Error(ErrorKind::io,
                "cannot write the build log " + file.string() + "; check ASCENDC_BUILD_LOG_DIR");
  }
}

}  // namespace kiln::cann

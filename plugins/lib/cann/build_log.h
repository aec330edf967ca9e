#pragma once

#include <string>

#include "kiln/toolchain.h"

namespace kiln::cann {

/// One binary's commands and their output, in the form that the vendor's driver leaves in
/// ASCENDC_BUILD_LOG_DIR.
class BuildLog : public Observer {
 public:
  /// The log will be `<stem>_success.log` or `<stem>_error.log`.
  explicit BuildLog(std::string stem) : stem_(std::move(stem)) {}

  void ran(Stage stage, const std::vector<std::string>& command, std::string_view output) override;
  void finished(bool succeeded) override;

 private:
  std::string stem_;
  std::string text_;
};

}  // namespace kiln::cann

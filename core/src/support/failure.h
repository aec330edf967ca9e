#pragma once

#include <string>
#include <vector>

#include "kiln/error.h"

namespace kiln {

/// An Error in parts, so that no code has to read its message. The public Error cannot grow.
class Failure : public Error {
 public:
  enum class Cause { other, cannot_start_tool, no_output };

  /// The message is the summary, then each piece of advice as a note.
  Failure(ErrorKind kind, Cause cause, std::string summary, std::vector<std::string> advice = {},
          std::string output = {}, std::vector<std::string> command = {});
  /// A configuration error at `where`, in the form "PROBLEM; ADVICE".
  Failure(Cause cause, const Location& where, const std::string& problem, const std::string& advice);
  /// Any error. One that is only text, as a plugin's is, has the form "PROBLEM; ADVICE".
  static Failure of(const Error& error);

  Cause cause() const { return cause_; }
  const std::string& summary() const { return summary_; }
  const std::vector<std::string>& advice() const { return advice_; }

 private:
  explicit Failure(const Error& error) : Error(error) {}

  Cause cause_ = Cause::other;
  std::string summary_;
  std::vector<std::string> advice_;
};

}  // namespace kiln

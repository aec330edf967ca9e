#include "support/failure.h"

#include "support/text.h"

namespace kiln {

Failure::Failure(ErrorKind kind, Cause cause, std::string summary, std::vector<std::string> advice,
                 std::string output, std::vector<std::string> command)
    : Error(kind, advice.empty() ? summary : summary + "\nnote: " + join(advice, "\nnote: "),
            std::move(output), std::move(command)),
      cause_(cause),
      summary_(std::move(summary)),
      advice_(std::move(advice)) {}

Failure::Failure(Cause cause, const Location& where, const std::string& problem, const std::string& advice)
    : Error(ErrorKind::configuration, where, problem + "; " + advice),
      cause_(cause),
      summary_(Error(ErrorKind::configuration, where, problem).what()),
      advice_{advice} {}

Failure Failure::of(const Error& error) {
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) return *failure;
  Failure failure(error);
  const std::string message = error.what();
  const std::size_t end = message.rfind("; ");
  failure.summary_ = message.substr(0, end);
  if (end != npos) failure.advice_ = {message.substr(end + 2)};
  return failure;
}

}  // namespace kiln

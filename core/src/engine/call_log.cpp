#include "engine/call_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "support/file.h"
#include "support/text.h"

namespace kiln {

NLOHMANN_JSON_SERIALIZE_ENUM(LoggedCall::Outcome, {{LoggedCall::Outcome::built, "built"},
                                                   {LoggedCall::Outcome::hit, "hit"},
                                                   {LoggedCall::Outcome::passed_on, "passed_on"},
                                                   {LoggedCall::Outcome::failed, "failed"}})

void log_call(const Environment& environment, const LoggedCall& call) {
  const std::string& path = environment[kCallLogVariable];
  if (path.empty()) return;
  const nlohmann::json object = {{"kind", call.kind},
                                 {"subject", call.subject},
                                 {"outcome", call.outcome},
                                 {"detail", call.detail},
                                 {"saved_ms", call.time_saved.count()}};
  const std::string line = object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  // One write to a file in append mode is never mixed with another.
  if (const Fd file = Fd::open(path, O_WRONLY | O_APPEND | O_CREAT, 0666))
    std::ignore = ::write(file.get(), line.data(), line.size());
}

std::vector<LoggedCall> read_call_log(const std::string& file) {
  const std::string text = try_read_file(file).value_or("");
  std::vector<LoggedCall> calls;
  for (const std::string_view line : split(text, "\n")) {
    try {
      const nlohmann::json object = nlohmann::json::parse(line);
      calls.push_back({object.at("kind"), object.at("subject"), object.at("outcome"), object.at("detail"),
                       std::chrono::milliseconds(object.at("saved_ms").get<std::int64_t>())});
    } catch (const nlohmann::json::exception&) {
      continue;
    }
  }
  return calls;
}

}  // namespace kiln

#include <sys/utsname.h>

#include "doctor/checkup.h"
#include "engine/json_text.h"

namespace kiln {

std::string to_json(const std::vector<Check>& checks) {
  Json findings = Json::array();
  for (const Check& check : checks) {
    findings.push_back({{"level", to_string(check.finding.level)},
                        {"topic", check.topic},
                        {"socs", check.socs},
                        {"text", check.finding.text},
                        {"cure", check.finding.cure},
                        {"override", check.profile_override},
                        {"command", check.command},
                        {"output", check.output}});
  }
  utsname system{};
  ::uname(&system);
  return text_of({{"format", 1},
                  {"kiln", KILN_VERSION},
                  {"system", std::string(system.sysname) + " " + system.release + " " + system.machine},
                  {"findings", findings}});
}

}  // namespace kiln

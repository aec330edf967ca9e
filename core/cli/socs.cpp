#include "cli/command.h"
#include "cli/console.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

void list(const std::vector<SocInfo>& socs) {
  for (const SocInfo& soc : socs)
    print(column(soc.name, 16) + column(soc.toolchain, 10) + soc.description + "\n");
}

void describe(const SocInfo& soc) {
  print(soc.name + (soc.description.empty() ? "" : ": " + soc.description) + "\n");
  const std::initializer_list<std::pair<const char*, std::string>> rows = {
      {"part", soc.part},
      {"note", soc.part.empty() ? soc.note : ""},
      {"toolchain", soc.toolchain},
      {"parts", join(soc.parts, ", ")},
      {"aliases", join(soc.aliases, ", ")}};
  for (const auto& [name, text] : rows) {
    if (!text.empty()) print(std::string("  ") + name + ": " + text + "\n");
  }
}

}  // namespace

Command socs_command() {
  const auto name = std::make_shared<std::string>();
  return {"socs",
          "List the chips, or say what one spelling means",
          "kiln socs\nkiln socs 910b3",
          {{"NAME", "", "A spelling, or 'auto'", name.get(), {}, Option::Names::socs}},
          [name](const Cancellation&) {
            const Session session;
            name->empty() ? list(session.socs()) : describe(session.soc(*name));
            return kDone;
          }};
}

}  // namespace kiln::cli

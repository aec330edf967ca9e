#include <cstdio>

#include "cli/command.h"
#include "cli/console.h"
#include "front_end/stand_in.h"
#include "support/file.h"

namespace kiln::cli {
namespace {

constexpr const char* kOpcUsage =
    R"(Usage: kiln opc SCRIPT.py --main_func=NAME --input_param=FILE --soc_version=CHIP [OPTIONS]

Takes the command line of CANN's opc and asc_opc, and writes the same files through kiln's cache.
A link to kiln that has one of those names does the same. What kiln does not understand goes to the
vendor's tool on PATH.

  KILN_OPC=compare    Run both tools, keep the vendor's files and report the differences
  KILN_OPC=vendor     Run only the vendor's tool
)";

int run_opc(std::vector<std::string> names, const std::vector<std::string>& words,
            const Cancellation& cancellation) {
  return stand_in_for({"opc", std::move(names), kOpcModeVariable}, words, Environment::current(),
                      cancellation);
}

int show_opc_usage(const Cancellation& /*cancellation*/) {
  std::fputs(opc_command().own_help().c_str(), stderr);
  return kBadUsage;
}

}  // namespace

Command opc_command() {
  return {"opc",
          "Stand in for the operator compiler of CANN",
          "kiln opc add_custom.py --main_func=add_custom --input_param=add.json --soc_version=Ascend910B1 "
          "--output=out",
          {},
          show_opc_usage,
          {},
          kOpcUsage};
}

std::optional<int> run_as_opc(int argc, char** argv, const Cancellation& cancellation) {
  const std::string name(argc > 0 ? name_of(argv[0]) : "");
  if (name == "opc" || name == "asc_opc") return run_opc({name}, {argv + 1, argv + argc}, cancellation);
  if (argc < 2 || std::string_view(argv[1]) != "opc") return std::nullopt;
  const std::vector<std::string> words(argv + 2, argv + argc);
  if (words.empty()) return show_opc_usage(cancellation);
  if (words[0] != "-h" && words[0] != "--help") return run_opc({"asc_opc", "opc"}, words, cancellation);
  print(opc_command().own_help());
  return kDone;
}

}  // namespace kiln::cli

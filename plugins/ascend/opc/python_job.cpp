#include "ascend/opc/python_job.h"

#include "util/text.h"

namespace kiln::opc {

void leave_to_vendor(const std::string& reason) {
  throw Error(ErrorKind::configuration, reason);
}

Path PythonJob::add_to(Steps& steps, const Environment& environment) const {
  const std::vector<std::string> chosen = util::split(environment["HI_PYTHON"], ' ');
  const std::string python = chosen.empty() ? "python3" : chosen.front();
  const std::optional<std::string> found = environment.find_program(python);
  if (!found) leave_to_vendor("there is no " + python + " on PATH to run the operator's script");

  const Path program_file = work_file(name + ".py");
  const Path request_file = work_file(name + "_request.json");
  Path answer_file = work_file(name + "_answer.json");
  steps.write(program_file, program);
  steps.write(request_file, request.dump());
  // Isolated, so that nothing of the vendor's is imported, and with no bytecode left beside the user's files.
  Job job{name,
          {Root::none, *found},
          {"-ISB", Arg::input(program_file), Arg::input(request_file), Arg::output(answer_file)}};
  append(job.args, arguments);
  job.dependencies = Dependencies::watched;
  job.environment = variables;
  steps.run(std::move(job));
  return answer_file;
}

}  // namespace kiln::opc

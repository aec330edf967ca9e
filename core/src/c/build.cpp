#include "c/build.h"

#include "engine/json.h"
#include "support/text.h"

struct kiln_report {
  std::vector<std::string> files;
  std::vector<std::string> notices;
  std::vector<kiln_error> failures;
  std::size_t jobs_run = 0;
  std::size_t jobs_cached = 0;
  std::string json;
};

struct kiln_plan {
  std::vector<std::string> commands;
  std::string json;
};

using namespace kiln;
using namespace kiln::c;

namespace {

Value settings_of(const kiln_pairs& pairs) {
  std::map<std::string, std::vector<Value>> lists;
  for (const kiln_pair& pair : items_of(pairs))
    lists[&required(pair.name, "the name of a setting")].emplace_back(text_of(pair.value));
  Value settings;
  for (const auto& [name, values] : lists)
    settings.set(name, values.size() == 1 ? values[0] : Value::list(values));
  return settings;
}

Error error_of(const Report::Failure& failure) {
  const StepName& step = failure.step;
  const Error& error = failure.error;
  if (step.binary.empty()) return error;
  const std::string place(trim(step.binary + " (" + step.soc + "): " + step.stage + " " + step.variant));
  return {error.kind(), place + (step.stage.empty() ? " " : ": ") + error.what(), error.output(),
          error.command()};
}

kiln_report report_of(const Report& report) {
  kiln_report plain{{}, report.notices};
  for (const Report::Binary& binary : report.binaries)
    plain.files.insert(plain.files.end(), binary.files.begin(), binary.files.end());
  for (const Report::Failure& failure : report.failures)
    plain.failures.push_back(error_from(error_of(failure)));
  for (const Report::Job& job : report.jobs) ++(job.cached ? plain.jobs_cached : plain.jobs_run);
  plain.json = to_json(report);
  return plain;
}

kiln_plan plan_of(const Plan& plan) {
  kiln_plan plain{{}, to_json(plan)};
  for (const Plan::Step& step : plan.steps) {
    std::vector<std::string> words;
    words.reserve(step.command.size());
    for (const Plan::Word& word : step.command) words.push_back(word.text);
    if (!words.empty()) plain.commands.push_back(shell_line(words));
  }
  return plain;
}

const char* text_at(const std::vector<std::string>& texts, std::size_t index) {
  return index < texts.size() ? texts[index].c_str() : nullptr;
}

}  // namespace

BuildRequest kiln::c::request_of(const kiln_build_request* pointer) {
  const kiln_build_request given = versioned(pointer);
  BuildRequest request;
  request.socs = texts_of(given.socs);
  request.kernels = texts_of(given.kernels);
  request.toolchain = text_of(given.toolchain);
  if (given.output_dir != nullptr) request.output_dir = given.output_dir;
  request.layout = text_of(given.layout);
  request.keep_going = given.keep_going != 0;
  if (given.cancellation != nullptr) request.cancellation = given.cancellation->cancellation;
  request.on_event = sink_of(given.on_event, given.context);
  return request;
}

kiln_status kiln_project_create(const char* folder, kiln_project** project, kiln_error** error) {
  return guarded(error, [&] { create(project, [&] { return kiln_project{Project(text_of(folder))}; }); });
}

kiln_status kiln_project_load(const char* path, kiln_project** project, kiln_error** error) {
  return guarded(error,
                 [&] { create(project, [&] { return kiln_project{Project::load(text_of(path, "."))}; }); });
}

kiln_status kiln_project_add(kiln_project* project, const kiln_kernel_spec* kernel, kiln_error** error) {
  return guarded(error, [&] {
    const kiln_kernel_spec given = versioned(&required(kernel, "kernel"));
    required(project, "project")
        .project.add({text_of(given.name), text_of(given.source), text_of(given.entry),
                      text_of(given.toolchain), map_of(given.defines), texts_of(given.include_dirs),
                      texts_of(given.options), settings_of(given.settings)});
  });
}

void kiln_project_free(kiln_project* project) {
  delete project;
}

kiln_status kiln_cancellation_create(kiln_cancellation** cancellation, kiln_error** error) {
  return guarded(error, [&] { create(cancellation, [] { return kiln_cancellation(); }); });
}

void kiln_cancellation_request(const kiln_cancellation* cancellation) {
  if (cancellation != nullptr) cancellation->cancellation.request();
}

void kiln_cancellation_free(kiln_cancellation* cancellation) {
  delete cancellation;
}

kiln_status kiln_session_build(const kiln_session* session, const kiln_project* project,
                               const kiln_build_request* request, kiln_report** report, kiln_error** error) {
  if (report != nullptr) *report = nullptr;
  return guarded(error, [&] {
    const Report result =
        required(session, "session").session.build(required(project, "project").project, request_of(request));
    if (report != nullptr) create(report, [&] { return report_of(result); });
    if (!result.failures.empty()) throw error_of(result.failures[0]);
    if (result.cancelled) throw Error(ErrorKind::cancelled, "the build was cancelled");
  });
}

const char* kiln_report_file(const kiln_report* report, size_t index) {
  return report != nullptr ? text_at(report->files, index) : nullptr;
}

const char* kiln_report_notice(const kiln_report* report, size_t index) {
  return report != nullptr ? text_at(report->notices, index) : nullptr;
}

const kiln_error* kiln_report_failure(const kiln_report* report, size_t index) {
  return report != nullptr && index < report->failures.size() ? &report->failures[index] : nullptr;
}

size_t kiln_report_jobs_run(const kiln_report* report) {
  return report != nullptr ? report->jobs_run : 0;
}

size_t kiln_report_jobs_cached(const kiln_report* report) {
  return report != nullptr ? report->jobs_cached : 0;
}

const char* kiln_report_json(const kiln_report* report) {
  return report != nullptr ? report->json.c_str() : "";
}

void kiln_report_free(kiln_report* report) {
  delete report;
}

kiln_status kiln_session_plan(const kiln_session* session, const kiln_project* project,
                              const kiln_build_request* request, kiln_plan** plan, kiln_error** error) {
  return guarded(error, [&] {
    create(plan, [&] {
      return plan_of(required(session, "session")
                         .session.plan(required(project, "project").project, request_of(request)));
    });
  });
}

const char* kiln_plan_command(const kiln_plan* plan, size_t index) {
  return plan != nullptr ? text_at(plan->commands, index) : nullptr;
}

const char* kiln_plan_json(const kiln_plan* plan) {
  return plan != nullptr ? plan->json.c_str() : "";
}

void kiln_plan_free(kiln_plan* plan) {
  delete plan;
}

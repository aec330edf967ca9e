// The Build API, and the C API over it and the JIT.

#include <array>
#include <csignal>
#include <future>

#include "kiln/c.h"
#include "sandbox.h"

namespace kiln {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class BuildTest : public Sandbox {
 protected:
  BuildTest() {
    write("k.cpp", "extern \"C\" int k(int x) { return x * FACTOR; }\n");
    request.socs = {"host"};
    request.output_dir = path("out");
  }

  Project project_of(const std::map<std::string, std::string>& defines) const {
    Project project(folder);
    project.add({"K", "k.cpp", "", "", defines});
    return project;
  }

  BuildRequest request;
};

using BuildConcurrency = BuildTest;

TEST_F(BuildTest, PlansThenBuildsWithEventsAndAReport) {
  const Session session(options);
  const Project project = project_of({{"FACTOR", "2"}});
  EXPECT_EQ(session.plan(project, request).steps.size(), 2U);
  EXPECT_FALSE(std::filesystem::exists(path("out")));

  std::vector<Event::Kind> events;
  request.on_event = [&](const Event& event) { events.push_back(event.kind); };
  const Report report = session.build(project, request);
  ASSERT_TRUE(report.succeeded());
  EXPECT_THAT(report.binaries.at(0).files, ElementsAre(path("out/host/K.so")));
  EXPECT_FALSE(report.jobs.at(0).cached);
  EXPECT_TRUE(session.build(project, request).jobs.at(0).cached);
  using Kind = Event::Kind;
  EXPECT_EQ(events, std::vector({Kind::note, Kind::started, Kind::finished, Kind::started, Kind::finished,
                                 Kind::note, Kind::cached, Kind::cached}));
}

TEST_F(BuildTest, FailsInTheReportAndLeavesTheProcessAlone) {
  const std::filesystem::path before = std::filesystem::current_path();
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const Report report = Session(options).build(project_of({}), request);
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(std::filesystem::current_path(), before);
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    EXPECT_TRUE(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
  }

  const Report::Failure& failure = report.failures.at(0);
  EXPECT_EQ(failure.step.stage, "compile");
  EXPECT_EQ(failure.error.kind(), ErrorKind::source);
  EXPECT_THAT(failure.error.output(), HasSubstr("FACTOR"));
  EXPECT_EQ(failure.error.command().at(0), path("bin/cxx"));
}

TEST_F(BuildTest, ThrowsForABadProjectAndNamesThePlace) {
  write("kiln.yaml", "kernels:\n  - {name: K, source: k.cpp, tiling_key: 1}\n");
  const Error error = error_of([&] { Session(options).build(Project::load(folder), request); });
  EXPECT_EQ(error.kind(), ErrorKind::configuration);
  EXPECT_EQ(error.where().line, 2);
}

TEST_F(BuildConcurrency, CancellingOneBuildLeavesAnotherRunning) {
  const Session session(options);
  BuildRequest other;
  other.socs = {"host"};
  other.output_dir = path("other");
  const auto start = [&](const std::string& factor, const BuildRequest& which) {
    return std::async(std::launch::async, [&, factor] {
      return session.build(project_of({{"FACTOR", factor}, {"HOLD", "1"}}), which);
    });
  };
  std::future<Report> cancelled = start("1", request);
  std::future<Report> kept = start("2", other);
  EXPECT_TRUE(wait_until_held(2));
  request.cancellation.request();
  EXPECT_TRUE(cancelled.get().cancelled);
  release();
  EXPECT_TRUE(kept.get().succeeded());
  EXPECT_FALSE(std::filesystem::exists(path("out/host/K.so")));
}

class CApi : public BuildTest {
 protected:
  CApi() {
    const std::string compiler = path("bin/cxx");
    const std::array<kiln_pair, 2> variables = {{{"CXX", compiler.c_str()}, {"KILN_CACHE_MODE", nullptr}}};
    const kiln_session_options given{sizeof given,
                                     options.cache_dir.c_str(),
                                     0,
                                     0,
                                     {variables.data(), variables.size()},
                                     [](const kiln_event* event, void* count) {
                                       *static_cast<int*>(count) +=
                                           event->kind == KILN_EVENT_FINISHED ? 1 : 0;
                                     },
                                     &finished};
    EXPECT_EQ(kiln_session_create(&given, &session, nullptr), KILN_OK);
  }
  ~CApi() override { kiln_session_free(session); }

  std::string take_message() {
    std::string message = kiln_error_message(error);
    kiln_error_free(error);
    return message;
  }

  int finished = 0;
  kiln_session* session = nullptr;
  kiln_error* error = nullptr;
  const kiln_pair factor{"FACTOR", "5"};
};

TEST_F(CApi, PlansBuildsFailsAndCancels) {
  kiln_project* project = nullptr;
  ASSERT_EQ(kiln_project_create(folder.c_str(), &project, &error), KILN_OK);
  const std::array<kiln_pair, 2> keys = {{{"tiling_keys", "1"}, {"tiling_keys", "2"}}};
  kiln_kernel_spec spec{sizeof spec, "Good", "k.cpp", nullptr, nullptr, {&factor, 1}};
  spec.settings = {keys.data(), keys.size()};
  ASSERT_EQ(kiln_project_add(project, &spec, &error), KILN_OK);
  const char* const host = "host";
  kiln_build_request given{sizeof given, {&host, 1}, {}, nullptr, request.output_dir.c_str()};

  kiln_plan* plan = nullptr;
  ASSERT_EQ(kiln_session_plan(session, project, &given, &plan, &error), KILN_OK);
  EXPECT_THAT(kiln_plan_command(plan, 1), HasSubstr("-DTILING_KEY_VAR=2UL"));
  EXPECT_EQ(kiln_plan_command(plan, 3), nullptr);
  kiln_plan_free(plan);

  spec = {sizeof spec, "Bad", "k.cpp"};
  ASSERT_EQ(kiln_project_add(project, &spec, &error), KILN_OK);
  given.keep_going = 1;
  kiln_report* report = nullptr;
  EXPECT_EQ(kiln_session_build(session, project, &given, &report, &error), KILN_ERROR_SOURCE);
  EXPECT_THAT(take_message(), HasSubstr("Bad (host): compile key 0: "));
  EXPECT_THAT(kiln_error_output(kiln_report_failure(report, 0)), HasSubstr("FACTOR"));
  EXPECT_THAT(kiln_error_command(kiln_report_failure(report, 0)), HasSubstr("-c k.cpp"));
  EXPECT_EQ(kiln_report_failure(report, 1), nullptr);
  EXPECT_STREQ(kiln_report_file(report, 0), path("out/host/Good.so").c_str());
  EXPECT_EQ(kiln_report_jobs_run(report), 3U);
  EXPECT_EQ(kiln_report_jobs_cached(report), 0U);
  EXPECT_EQ(kiln_report_notice(report, 0), nullptr);
  EXPECT_EQ(finished, 4);
  kiln_report_free(report);

  kiln_cancellation* cancellation = nullptr;
  ASSERT_EQ(kiln_cancellation_create(&cancellation, nullptr), KILN_OK);
  kiln_cancellation_request(cancellation);
  given.cancellation = cancellation;
  EXPECT_EQ(kiln_session_build(session, project, &given, nullptr, nullptr), KILN_ERROR_CANCELLED);
  kiln_cancellation_free(cancellation);
  kiln_project_free(project);
}

TEST_F(CApi, KernelsOutliveTheirJit) {
  const kiln_jit_options in_folder{sizeof in_folder, folder.c_str()};
  kiln_jit* jit = nullptr;
  ASSERT_EQ(kiln_jit_create(session, &in_folder, &jit, &error), KILN_OK);
  const kiln_jit_request wanted{sizeof wanted, "k.cpp", nullptr, "host", "k", {&factor, 1}};
  const kiln_jit_request* const batch = &wanted;
  EXPECT_EQ(kiln_jit_prefetch(jit, &wanted, &error), KILN_OK);
  EXPECT_EQ(kiln_jit_warm_up(jit, &batch, 1, &error), KILN_OK);
  kiln_prepared_request* prepared = nullptr;
  ASSERT_EQ(kiln_prepared_request_create(&wanted, &prepared, &error), KILN_OK);
  kiln_kernel* kernel = nullptr;
  ASSERT_EQ(kiln_jit_get_prepared(jit, prepared, &kernel, &error), KILN_OK);
  EXPECT_EQ(compiles(), 1U);

  write("k.cpp", "#include <absent.h>\n");
  kiln_jit_refresh(jit);
  kiln_kernel* edited = kernel;
  EXPECT_EQ(kiln_jit_get(jit, &wanted, &edited, nullptr), KILN_ERROR_MISSING_HEADER);
  EXPECT_EQ(edited, nullptr);
  kiln_prepared_request_free(prepared);
  kiln_jit_free(jit);
  EXPECT_EQ(reinterpret_cast<int (*)(int)>(kiln_kernel_function(kernel))(3), 15);
  kiln_kernel_free(kernel);
}

TEST_F(CApi, RefusesNullsAndStructsThatItCannotRead) {
  kiln_prepared_request* prepared = nullptr;
  const auto refusal = [&](const kiln_jit_request* given) {
    EXPECT_EQ(kiln_prepared_request_create(given, &prepared, &error), KILN_ERROR_CONFIGURATION);
    return take_message();
  };
  EXPECT_THAT(refusal(nullptr), HasSubstr("request must not be NULL"));
  struct {
    kiln_jit_request known;
    std::size_t later;
  } newer{};
  EXPECT_THAT(refusal(&newer.known), HasSubstr("struct_size is 0"));
  newer.known.struct_size = sizeof newer;
  ASSERT_EQ(kiln_prepared_request_create(&newer.known, &prepared, &error), KILN_OK);
  kiln_prepared_request_free(prepared);
  newer.known.options.count = 1;
  EXPECT_THAT(refusal(&newer.known), HasSubstr("count is not 0"));
  newer.later = 1;
  EXPECT_THAT(refusal(&newer.known), HasSubstr("does not have"));
}

}  // namespace
}  // namespace kiln

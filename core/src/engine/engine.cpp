#include "engine/engine.h"

#include "cache/remote/link.h"
#include "pch/prefix_sharing.h"

namespace kiln {

Engine::Engine(Options options)
    : options_(with_private_remote_cache(std::move(options))),

      slots_(jobs_of(options_), memory_budget_of(options_), options_.environment["MAKEFLAGS"]),
      local_runner_(options_.environment),
      job_runner_(open_runner(options_, sink_for({}))),
      targets_(options_.environment, local_runner_),
      caches_(open_caches(
          options_, [this]() -> Plugins& { return targets_.plugins(); },
          [this](const std::string& message) { warn(message); })) {
  targets_.catalog().parsed().use(caches_.store.get());
}

void Engine::warn(const std::string& message) {
  if (const EventSink sink = sink_for({})) sink({Event::Kind::warning, "", message});
}

EventSink Engine::sink_for(const EventSink& own) {
  if (own || !options_.on_event) return own;
  return [this](const Event& event) {
    const std::lock_guard lock(sink_mutex_);
    options_.on_event(event);
  };
}

Services Engine::services_with(JobLimiter& limiter, Runner& job_runner) {
  if (!caches_.store && caches_.mode != CacheMode::disable && !warned_of_no_cache_.exchange(true))
    warn("there is no cache, as neither KILN_CACHE_DIR nor HOME is set");
  targets_.catalog().parsed().save();
  Services services{options_.environment,
                    limiter,
                    job_runner,
                    local_runner_,
                    caches_.store.get(),
                    caches_.remote.get(),
                    caches_.mode == CacheMode::force,
                    watches_tools(environment()),
                    reuses_by_tokens(environment())};
  services.make_strategy = [this](StepRunner& runner) { return make_prefix_sharing(runner, prefix_demand_); };
  return services;
}

Services Engine::services() {
  JobLimiter* elsewhere = job_runner_->limiter();
  return services_with(elsewhere != nullptr ? *elsewhere : slots_, *job_runner_);
}

Services Engine::local_services() {
  return services_with(slots_, local_runner_);
}

Selection Engine::select(const Project& project, const BuildRequest& request, const EventSink& sink,
                         OnMistake on_mistake) {
  Selection selection = kiln::select(project, request, targets_, environment(), on_mistake);
  for (const Target* target : selection.targets) {
    for (const std::string& variable : target->profile->parallel_jobs_variables()) {
      const unsigned jobs = job_count_from(environment(), variable);
      if (jobs == 0) continue;
      slots_.suggest_width(jobs);
      break;
    }
  }
  if (!sink) return selection;
  for (const std::string& note : selection.notes) sink({Event::Kind::note, "", note});
  for (const std::string& warning : selection.warnings) sink({Event::Kind::warning, "", warning});
  return selection;
}

BuildResult Engine::build(const Project& project, const BuildRequest& request, Screen* screen) {
  const EventSink sink = sink_for(request.on_event);
  Selection selection =
      select(project, request, sink, request.keep_going ? OnMistake::go_on : OnMistake::stop);
  RunContext context(services(), request.cancellation, project.file());
  context.screen = screen;
  context.verify = request.verify;
  context.rebuild = context.rebuild || request.verify;
  if (context.remote != nullptr) RemoteLink::forget_failures(*context.remote, *context.store);
  BuildResult result = kiln::build(selection, context, request, sink);
  if (request.list_inputs && !project.file().empty()) result.report.inputs.files.insert(project.file());
  return result;
}

}  // namespace kiln

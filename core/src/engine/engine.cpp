#include "engine/engine.h"

#include "engine/settings.h"

namespace kiln {

Engine::Engine(Options options)
    : options_(with_private_remote_cache(std::move(options))),
      cache_mode_(cache_mode_of(options_)),
      slots_(jobs_of(options_), memory_budget_of(options_), options_.environment["MAKEFLAGS"]),
      targets_(options_.environment),
      runner_(open_runner(options_, sink_for({}))) {
  if (cache_mode_ != CacheMode::disable)
    store_ = open_store(options_, [this](const std::string& message) { warn(message); });
  targets_.catalog().parsed().use(store_.get());
  if (store_) remote_ = open_remote_cache(options_, targets_.plugins(), store_->settings().warn);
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

Services Engine::services() {
  if (!store_ && cache_mode_ != CacheMode::disable && !warned_of_no_cache_.exchange(true)) {
    warn("there is no cache, as neither KILN_CACHE_DIR nor HOME is set");
  }
  targets_.catalog().parsed().save();
  JobLimiter* elsewhere = runner_ ? runner_->limiter() : nullptr;
  Services services{options_.environment, elsewhere != nullptr ? *elsewhere : slots_, store_.get(),
                    cache_mode_ == CacheMode::force};
  services.remote = remote_.get();
  services.runner = runner_.get();
  services.prefix_demand = &prefix_demand_;
  return services;
}

Services Engine::local_services() {
  const Services all = services();
  Services local{all.environment, slots_, all.store, all.rebuild, all.remote};
  local.prefix_demand = &prefix_demand_;
  return local;
}

Selection Engine::select(const Project& project, const BuildRequest& request, const EventSink& sink) {
  Selection selection = kiln::select(project, request, targets_, environment());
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

}  // namespace kiln

#include "kiln/session.h"

#include "engine/engine.h"
#include "support/fork.h"

namespace kiln {
namespace {

SocInfo info_of(const Soc& soc) {
  const auto text = [](const Value& value) { return value ? value.text() : ""; };
  return {soc.name,
          text(soc.own("description")),
          text(soc.inherited("toolchain")),
          text(soc.own("note")),
          soc.own_list("parts"),
          soc.own_list("aliases")};
}

}  // namespace

struct SessionState {
  explicit SessionState(Options options)
      : engine([options = std::move(options)] { return std::make_shared<Engine>(options); }) {}

  PerProcess<Engine> engine;
};

const std::shared_ptr<Engine>& Engine::of(const Session& session) {
  return session.state_->engine.get();
}

Session::Session(Options options)
    : state_(std::make_shared<SessionState>(with_absolute_folders(std::move(options)))) {}

Report Session::build(const Project& project, const BuildRequest& request) const {
  return Engine::of(*this)->build(project, request).report;
}

Plan Session::plan(const Project& project, const BuildRequest& request) const {
  const EventSink sink = Engine::of(*this)->sink_for(request.on_event);
  Selection selection = Engine::of(*this)->select(project, request, sink);
  RunContext context(Engine::of(*this)->local_services(), request.cancellation);
  return kiln::plan(selection, context, sink);
}

std::vector<SocInfo> Session::socs() const {
  std::vector<SocInfo> infos;
  for (const Soc& soc : Engine::of(*this)->targets().catalog().all()) infos.push_back(info_of(soc));
  return infos;
}

SocInfo Session::soc(const std::string& spelling) const {
  const SocMatch& match = Engine::of(*this)->targets().resolve(spelling);
  SocInfo info = info_of(match.soc);
  info.part = match.part;
  return info;
}

}  // namespace kiln

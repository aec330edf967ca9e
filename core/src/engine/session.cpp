#include "kiln/session.h"

#include "engine/engine.h"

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

Session::Session(Options options) : engine_(std::make_shared<Engine>(std::move(options))) {}

Report Session::build(const Project& project, const BuildRequest& request) const {
  return engine_->build(project, request).report;
}

Plan Session::plan(const Project& project, const BuildRequest& request) const {
  const EventSink sink = engine_->sink_for(request.on_event);
  Selection selection = engine_->select(project, request, sink);
  RunContext context(engine_->local_services(), request.cancellation);
  return kiln::plan(selection, context, sink);
}

std::vector<SocInfo> Session::socs() const {
  std::vector<SocInfo> infos;
  for (const Soc& soc : engine_->targets().catalog().all()) infos.push_back(info_of(soc));
  return infos;
}

SocInfo Session::soc(const std::string& spelling) const {
  const SocMatch& match = engine_->targets().resolve(spelling);
  SocInfo info = info_of(match.soc);
  info.part = match.part;
  return info;
}

}  // namespace kiln

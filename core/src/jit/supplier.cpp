#include "jit/supplier.h"

#include "cache/statistics.h"
#include "jit/bundle.h"
#include "jit/request.h"
#include "support/failure.h"
#include "support/text.h"
#include "support/waiting.h"

namespace kiln {

LibrarySupplier::LibrarySupplier(std::shared_ptr<Engine> engine, JitOptions options)
    : engine_(std::move(engine)), options_(std::move(options)) {
  options_.folder = Project(options_.folder).folder();
  for (const std::string& file : options_.bundles) {
    for (Bundle::Item& item :
         Bundle::read(starts_with(file, "/") ? file : join_path(options_.folder, file)).items) {
      binaries_.emplace(item.record.binary, std::move(item.binary));
      records_[item.record.request].push_back(std::move(item.record));
    }
  }
}

std::vector<JitRecord> LibrarySupplier::bundled_records(const Digest& identity, const Store* store) const {
  if (const auto given = records_.find(identity); given != records_.end()) return given->second;
  if (store == nullptr) return {};
  std::vector<JitRecord> imported;
  for (JitRecord& record : read_records(*store, identity)) {
    if (record.provenance.imported) imported.push_back(std::move(record));
  }
  return imported;
}

std::optional<std::string> LibrarySupplier::recorded_library(const std::vector<JitRecord>& records,
                                                             RunContext& context) const {
  Roots roots;
  roots.bind(Root::project, options_.folder);
  const std::optional<JitRecord> record = choose_record(records, {context.files, roots, context.environment});
  if (!record) return std::nullopt;
  if (const EventSink sink = engine_->sink_for({}))
    sink({Event::Kind::note, record->provenance.label, "built earlier with " + record->provenance.tools});
  if (const auto given = binaries_.find(record->binary); given != binaries_.end()) return given->second;
  return context.store->read_blob(record->binary);
}

std::string LibrarySupplier::without_tools(const JitOrder& order, RunContext& context,
                                           const Error& cause) const {
  if (context.store == nullptr || context.rebuild) throw Error(cause);
  const std::vector<JitRecord> records = read_records(*context.store, order.identity);
  if (std::optional<std::string> library = recorded_library(records, context)) {
    const EventSink sink = engine_->sink_for({});
    if (sink && cause.kind() == ErrorKind::io)
      sink({Event::Kind::warning, "", std::string("using an earlier build: ") + cause.what()});
    return std::move(*library);
  }
  throw Error(cause.kind(),
              std::string(cause.what()) + "\nnote: the cache has no build of this request" +
                  (records.empty() ? "" : " from the sources as they are now"),
              cause.output(), cause.command());
}

std::string LibrarySupplier::library_for(const JitRequest& request, const Cancellation& cancellation) const {
  throw_if_cancelled(cancellation);
  const JitOrder order(request, engine_->targets(), engine_->environment(), cancellation);
  RunContext context(engine_->local_services(), cancellation);
  if (!context.rebuild) {
    std::optional<std::string> library =
        recorded_library(bundled_records(order.identity, context.store), context);
    if (library) return std::move(*library);
  }

  const Target* target = nullptr;
  BuiltModule built;
  try {
    target = &engine_->targets().open(order.soc, order.toolchain);
    built = build_module(order, engine_->targets(), *target, options_, context, engine_->sink_for({}));
  } catch (const Error& error) {
    const bool cannot_run_tools = target == nullptr || error.kind() == ErrorKind::io ||
                                  Failure::of(error).cause() == Failure::Cause::cannot_start_tool;
    if (!cannot_run_tools) throw;
    return without_tools(order, context, error);
  }
  if (built.provenance) {
    write_record(*context.store, {order.identity, *built.provenance, Digest::of(built.library)},
                 built.library);
    if (context.store->growth() != 0) add_counts_and_trim(*context.store, {});
  }
  return std::move(built.library);
}

}  // namespace kiln

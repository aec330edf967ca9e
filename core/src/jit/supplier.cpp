#include "jit/supplier.h"

#include "cache/statistics.h"
#include "jit/bundle.h"
#include "jit/request.h"
#include "support/failure.h"
#include "support/text.h"
#include "support/waiting.h"

namespace kiln {

BinarySupplier::BinarySupplier(Session session, JitOptions options)
    : session_(std::move(session)), options_(std::move(options)) {
  // Unlike getcwd, the link also names a working folder that has been removed.
  options_.folder =
      options_.folder.empty() ? link_target("/proc/self/cwd") : Project(options_.folder).folder();
  for (const std::string& file : options_.bundles) {
    for (Bundle::Item& item : Bundle::read(locate(file)).items) {
      binaries_.emplace(item.record.binary, std::move(item.binary));
      records_[item.record.request].push_back(std::move(item.record));
    }
  }
}

std::string BinarySupplier::locate(const std::string& file) const {
  return starts_with(file, "/") ? file : join_path(options_.folder, file);
}

void BinarySupplier::tell(const Event& event) const {
  if (const EventSink sink = engine().sink_for({})) sink(event);
}

std::vector<JitRecord> BinarySupplier::bundled_records(const Digest& identity, const Store* store) const {
  if (const auto given = records_.find(identity); given != records_.end()) return given->second;
  if (store == nullptr) return {};
  std::vector<JitRecord> imported;
  for (JitRecord& record : read_records(*store, identity)) {
    if (record.provenance.imported) imported.push_back(std::move(record));
  }
  return imported;
}

std::optional<JitBinary> BinarySupplier::recorded_binary(const std::vector<JitRecord>& records,
                                                         RunContext& context) const {
  Roots roots;
  roots.bind(Root::project, options_.folder);
  std::optional<JitRecord> record = choose_record(records, {context.files, roots, context.environment});
  if (!record) return std::nullopt;
  tell({Event::Kind::note, record->provenance.label, "built earlier with " + record->provenance.tools});
  const auto given = binaries_.find(record->binary);
  std::optional<std::string> bytes =
      given != binaries_.end() ? given->second : context.store->read_blob(record->binary);
  if (!bytes) return std::nullopt;
  return JitBinary{std::move(*bytes), std::move(record)};
}

JitBinary BinarySupplier::without_tools(const JitOrder& order, RunContext& context,
                                        const Error& cause) const {
  if (context.store == nullptr || context.rebuild) throw Error(cause);
  const std::vector<JitRecord> records = read_records(*context.store, order.identity);
  if (std::optional<JitBinary> binary = recorded_binary(records, context)) {
    const std::string warning = std::string("using an earlier build: ") + cause.what();
    if (is_news(Digest::of(warning))) tell({Event::Kind::warning, "", warning});
    return std::move(*binary);
  }
  throw Error(cause.kind(),
              std::string(cause.what()) + "\nnote: the cache has no build of this request" +
                  (records.empty() ? "" : " from the sources as they are now"),
              cause.output(), cause.command());
}

bool BinarySupplier::is_news(const Digest& subject) const {
  const std::lock_guard lock(reported_->mutex);
  return reported_->subjects.insert(subject).second;
}

void BinarySupplier::report_uncached(const JitOrder& order, const std::string& reason) const {
  if (!is_news(order.identity)) return;
  tell({Event::Kind::warning, label_of(order.request),
        "the kernel is not cached, so each process compiles it and no bundle can hold it: " + reason});
}

JitBinary BinarySupplier::binary_for(const JitRequest& request, const Linkage& linkage,
                                     const Demand& demand) const {
  throw_if_cancelled(demand.cancellation);
  Targets& targets = engine().targets();
  const JitOrder order(request, linkage, targets, engine().environment(), demand.cancellation);
  Slots::ForRequest slots(engine().slots(), *demand.priority);
  RunContext context(engine().local_services(slots), demand.cancellation);
  if (!context.rebuild) {
    std::optional<JitBinary> bundled =
        recorded_binary(bundled_records(order.identity, context.store), context);
    if (bundled) return std::move(*bundled);
  }

  const Target* target = nullptr;
  JitBinary binary;
  try {
    target = &targets.open(order.soc, order.toolchain);
    binary = build_module(order, targets, *target, options_, context, engine().sink_for({}));
  } catch (const Error& error) {
    const bool cannot_run_tools = target == nullptr || error.kind() == ErrorKind::io ||
                                  Failure::of(error).cause() == Failure::Cause::cannot_start_tool;
    if (!cannot_run_tools) throw;
    // An earlier build may stand in for missing tools, but must not hide a mistake in a profile.
    if (target == nullptr) targets.read_profile(order.soc, lower(order.toolchain.text()));
    return without_tools(order, context, error);
  }
  if (binary.record) {
    write_record(*context.store, *binary.record, binary.bytes);
    if (context.store->growth() != 0) add_counts_and_trim(*context.store, {});
  }
  if (!binary.why_not_cached.empty()) report_uncached(order, binary.why_not_cached);
  return binary;
}

}  // namespace kiln

#include "kiln/jit.h"

#include "jit/background.h"
#include "jit/bundle.h"
#include "jit/library.h"
#include "jit/request.h"
#include "jit/supplier.h"
#include "jit/table.h"
#include "support/elf.h"

namespace kiln {
namespace {

/// Runs `body`, and names the request in what it throws.
template <typename Body>
auto naming(const JitRequest& request, Body body) {
  const auto named = [&](const std::exception& error) {
    return label_of(request) + (request.soc.empty() ? "" : " (" + request.soc + ")") + ": " + error.what();
  };
  try {
    return body();
  } catch (const Error& error) {
    throw Error(error.kind(), named(error), error.output(), error.command());
  } catch (const std::exception& error) {
    throw Error(ErrorKind::io, named(error));
  }
}

Kernel entry_of(const SharedModule& module) {
  return module->entry != nullptr ? Kernel(std::shared_ptr<void>(module, module->entry)) : Kernel();
}

Demand awaited(const Cancellation& cancellation) {
  Demand demand{cancellation};
  demand.priority->is_awaited = true;
  return demand;
}

}  // namespace

struct PreparedRequest::Data {
  Digest key;
  JitRequest request;
  Linkage linkage;

  Digest key_for(Jit::Goal goal) const {
    Digest result = key;
    result.low ^= static_cast<std::uint64_t>(goal);
    return result;
  }
};

PreparedRequest::PreparedRequest(JitRequest request) : PreparedRequest(std::move(request), {}) {}

PreparedRequest::PreparedRequest(JitRequest request, Linkage linkage)
    : data_(std::make_shared<Data>(Data{key_of(request, linkage), std::move(request), std::move(linkage)})) {}

const JitRequest& PreparedRequest::request() const {
  return data_->request;
}

struct PendingModule::Data {
  std::shared_future<ModuleOutcome> outcome;
  Demand demand;
  std::weak_ptr<Background> background;
};

bool PendingModule::ready() const {
  return data_->outcome.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

bool PendingModule::wait_for(std::chrono::milliseconds patience) const {
  if (ready()) return true;
  const std::shared_ptr<Background> background = data_->background.lock();
  if (!data_->demand.priority->is_awaited.exchange(true) && background) background->hurry(data_->demand);
  const std::chrono::milliseconds longest = std::chrono::hours(24 * 365);  // More would overflow the clock.
  return data_->outcome.wait_for(std::min(patience, longest)) == std::future_status::ready;
}

Module PendingModule::get() const {
  wait_for({});
  const ModuleOutcome& outcome = data_->outcome.get();
  if (const Error* error = std::get_if<Error>(&outcome)) throw *error;
  return {std::get<FoundModule>(outcome).module, std::get<FoundModule>(outcome).cached};
}

void PendingModule::cancel() const noexcept {
  data_->demand.cancellation.request();
}

class Jit::State {
 public:
  using Request = PreparedRequest::Data;

  State(const Session& session, const JitOptions& options)
      : supplier(session, options), table(options.capacity) {}
  ~State() { background->stop(); }

  SharedModule find(const Request& request, Goal goal) {
    return table.find(request.key_for(goal), [](const SharedModule& module) { return module; });
  }

  FoundModule obtain(const Request& request, Goal goal, const Demand& demand) {
    return table.find_or_make(request.key_for(goal), demand, [&](const SharedModule& earlier) {
      return naming(request.request, [&] { return make(request, goal, demand, earlier); });
    });
  }

  Module wait_for(const Request& request, Goal goal, const Cancellation& cancellation) {
    if (SharedModule module = find(request, goal)) return {std::move(module), true};
    FoundModule found = obtain(request, goal, awaited(cancellation));
    return {std::move(found.module), found.cached};
  }

  Kernel wait_for_entry(const Request& request) {
    const SharedModule module = obtain(request, Goal::load, awaited({})).module;
    naming(request.request, [&] { module->require(request.request.entry); });
    return entry_of(module);
  }

  const BinarySupplier supplier;
  ModuleTable table;
  PerProcess<Background> background;

 private:
  FoundModule make(const Request& request, Goal goal, const Demand& demand, const SharedModule& earlier) {
    const auto module = std::make_shared<Module::Data>();
    // Until a refresh, what is loaded and what is only compiled are the same bytes.
    const SharedModule other = find(request, goal == Goal::load ? Goal::compile : Goal::load);
    module->binary = other ? other->binary : supplier.binary_for(request.request, request.linkage, demand);
    module->binary.cached = module->binary.cached || other;
    module->exports = exported_symbols(module->binary.bytes);
    module->temporary_root = supplier.temporary_root();
    if (goal == Goal::load) {
      std::vector<std::optional<SharedLibrary>> dependencies;
      for (const std::string& library : request.linkage.libraries) {
        const std::string file = supplier.locate(library);
        if (is_shared_library(file) && is_file(file)) dependencies.push_back(load_dependency(file));
      }
      // A kernel that did not change keeps its address and its statics.
      const bool is_unchanged = earlier && earlier->binary.bytes == module->binary.bytes;
      module->library = is_unchanged ? earlier->library : load_library(module->binary.bytes);
    }
    for (const std::string& name : exports_of(request.request, request.linkage)) {
      if (name != kEverySymbol) module->require(name);
    }
    module->entry = module->address_of(request.request.entry);
    return {module, module->binary.cached};
  }
};

Jit::Jit() : Jit(Session()) {}
Jit::Jit(const JitOptions& options) : Jit(Session(), options) {}
Jit::Jit(const Session& session, const JitOptions& options)
    : state_(std::make_unique<State>(session, options)) {}
Jit::Jit(Jit&&) noexcept = default;
Jit& Jit::operator=(Jit&&) noexcept = default;
Jit::~Jit() = default;

Kernel Jit::get(const JitRequest& request) const {
  const Digest key = key_of(request);
  if (Kernel kernel = state_->table.find(key, entry_of)) return kernel;
  return state_->wait_for_entry({key, request});
}

Kernel Jit::get(const PreparedRequest& request) const {
  if (Kernel kernel = state_->table.find(request.data_->key, entry_of)) return kernel;
  return state_->wait_for_entry(*request.data_);
}

std::future<Kernel> Jit::get_async(const JitRequest& request) const {
  const Digest key = key_of(request);
  const auto promise = std::make_shared<std::promise<Kernel>>();
  std::future<Kernel> future = promise->get_future();
  if (Kernel kernel = state_->table.find(key, entry_of)) {
    promise->set_value(std::move(kernel));
    return future;
  }
  const auto work = [&state = *state_, copy = State::Request{key, request}](const Demand& demand) {
    return state.obtain(copy, Goal::load, demand);
  };
  state_->background->run({}, work, [promise](const ModuleOutcome& outcome) {
    if (const Error* error = std::get_if<Error>(&outcome))
      return promise->set_exception(std::make_exception_ptr(*error));
    promise->set_value(entry_of(std::get<FoundModule>(outcome).module));
  });
  return future;
}

std::vector<Kernel> Jit::warm_up(const std::vector<JitRequest>& requests) const {
  std::vector<PendingModule> batch;
  batch.reserve(requests.size());
  for (const JitRequest& request : requests) batch.push_back(submit(PreparedRequest(request)));
  for (const PendingModule& pending : batch) pending.wait_for(std::chrono::milliseconds::max());
  std::vector<Kernel> kernels;
  kernels.reserve(batch.size());
  for (const PendingModule& pending : batch) kernels.push_back(entry_of(pending.get().data_));
  return kernels;
}

Module Jit::load(const PreparedRequest& request, const Cancellation& cancellation) const {
  return state_->wait_for(*request.data_, Goal::load, cancellation);
}

Module Jit::compile(const PreparedRequest& request, const Cancellation& cancellation) const {
  return state_->wait_for(*request.data_, Goal::compile, cancellation);
}

PendingModule Jit::submit(const PreparedRequest& request, Goal goal) const {
  const auto promise = std::make_shared<std::promise<ModuleOutcome>>();
  const auto pending = std::make_shared<PendingModule::Data>(
      PendingModule::Data{promise->get_future(), {}, state_->background.get()});
  if (SharedModule module = state_->find(*request.data_, goal)) {
    promise->set_value(FoundModule{std::move(module)});
    return PendingModule(pending);
  }
  const auto work = [&state = *state_, data = request.data_, goal](const Demand& demand) {
    return state.obtain(*data, goal, demand);
  };
  state_->background->run(pending->demand, work,
                          [promise](const ModuleOutcome& outcome) { promise->set_value(outcome); });
  return PendingModule(pending);
}

void Jit::export_bundle(const std::string& file, const std::vector<PreparedRequest>& requests) const {
  Bundle bundle;
  for (const PreparedRequest& request : requests) {
    const Module module = compile(request);
    naming(request.request(), [&] { bundle.add(module.data_->binary); });
  }
  bundle.write(state_->supplier.locate(file));
}

void Jit::refresh() const {
  state_->table.refresh();
}

}  // namespace kiln

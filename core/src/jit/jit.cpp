#include "kiln/jit.h"

#include "jit/background.h"
#include "jit/library.h"
#include "jit/request.h"
#include "jit/supplier.h"
#include "jit/table.h"

namespace kiln {

struct PreparedRequest::Data {
  Digest key;
  JitRequest request;
};

PreparedRequest::PreparedRequest(JitRequest request)
    : data_(std::make_shared<Data>(Data{key_of(request), std::move(request)})) {}

const JitRequest& PreparedRequest::request() const {
  return data_->request;
}

class Jit::State {
 public:
  State(const Session& session, const JitOptions& options)
      : supplier_(Engine::of(session), options), table_(options.capacity) {}
  ~State() { cancellation_.request(); }

  Kernel get(const Digest& key, const JitRequest& request) {
    if (Kernel kernel = table_.find(key)) return kernel;
    return table_.find_or_make(key,
                               [&](const KernelTable::Loaded& earlier) { return load(request, earlier); });
  }

  std::future<Kernel> get_async(const JitRequest& request) {
    const Digest key = key_of(request);
    if (Kernel kernel = table_.find(key)) {
      std::promise<Kernel> ready;
      ready.set_value(std::move(kernel));
      return ready.get_future();
    }
    return background_.run(std::packaged_task<Kernel()>([this, key, request] { return get(key, request); }));
  }

  void refresh() { table_.refresh(); }

 private:
  KernelTable::Loaded load(const JitRequest& request, const KernelTable::Loaded& earlier) const {
    const auto named = [&](const std::exception& error) {
      return label_of(request) + (request.soc.empty() ? "" : " (" + request.soc + ")") + ": " + error.what();
    };
    try {
      const std::string library = supplier_.library_for(request, cancellation_);
      const Digest binary = Digest::of(library);
      // A kernel that did not change keeps its address and its statics.
      return binary == earlier.binary ? earlier
                                      : KernelTable::Loaded{load_kernel(library, request.entry), binary};
    } catch (const Error& error) {
      throw Error(error.kind(), named(error), error.output(), error.command());
    } catch (const std::exception& error) {
      throw Error(ErrorKind::io, named(error));
    }
  }

  const LibrarySupplier supplier_;
  const Cancellation cancellation_;
  KernelTable table_;
  Background background_;  // Last, as its threads use the rest.
};

Jit::Jit() : Jit(Session()) {}
Jit::Jit(const JitOptions& options) : Jit(Session(), options) {}
Jit::Jit(const Session& session, const JitOptions& options)
    : state_(std::make_unique<State>(session, options)) {}
Jit::Jit(Jit&&) noexcept = default;
Jit& Jit::operator=(Jit&&) noexcept = default;
Jit::~Jit() = default;

Kernel Jit::get(const JitRequest& request) const {
  return state_->get(key_of(request), request);
}

Kernel Jit::get(const PreparedRequest& request) const {
  return state_->get(request.data_->key, request.data_->request);
}

std::future<Kernel> Jit::get_async(const JitRequest& request) const {
  return state_->get_async(request);
}

std::vector<Kernel> Jit::warm_up(const std::vector<JitRequest>& requests) const {
  std::vector<std::future<Kernel>> futures;
  futures.reserve(requests.size());
  for (const JitRequest& request : requests) futures.push_back(get_async(request));
  for (const std::future<Kernel>& future : futures) future.wait();
  std::vector<Kernel> kernels;
  kernels.reserve(futures.size());
  for (std::future<Kernel>& future : futures) kernels.push_back(future.get());
  return kernels;
}

void Jit::refresh() const {
  state_->refresh();
}

}  // namespace kiln

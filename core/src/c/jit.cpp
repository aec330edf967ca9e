#include "c/jit.h"

#include <algorithm>
#include <iterator>

struct kiln_kernel {
  kiln::Kernel kernel;
};

using namespace kiln;
using namespace kiln::c;

namespace {

static_assert(static_cast<int>(JitRequest::KernelType::mix_1_2) == KILN_KERNEL_MIX_1_2);

JitOptions options_of(const kiln_jit_options& given) {
  JitOptions options;
  options.folder = text_of(given.folder);
  if (given.capacity != 0) options.capacity = given.capacity;
  options.bundles = texts_of(given.bundles);
  if (given.time_limit_seconds != 0) options.time_limit = std::chrono::seconds(given.time_limit_seconds);
  return options;
}

PreparedRequest request_of(const kiln_jit_request* pointer) {
  const kiln_jit_request given = versioned(&required(pointer, "request"));
  JitRequest request;
  request.source = text_of(given.source);
  request.source_text = text_of(given.source_text);
  request.soc = text_of(given.soc);
  if (given.entry != nullptr) request.entry = given.entry;
  request.defines = map_of(given.defines);
  request.include_dirs = texts_of(given.include_dirs);
  request.options = texts_of(given.options);
  request.kernel_type = static_cast<JitRequest::KernelType>(given.kernel_type);
  request.preset = text_of(given.preset);
  request.toolchain = text_of(given.toolchain);
  return {std::move(request), {texts_of(given.exports), texts_of(given.libraries)}};
}

}  // namespace

kiln_status kiln_jit_create(const kiln_session* session, const kiln_jit_options* options, kiln_jit** jit,
                            kiln_error** error) {
  return guarded(error, [&] {
    create(jit, [&] {
      return kiln_jit{Jit(session != nullptr ? session->session : Session(), options_of(versioned(options)))};
    });
  });
}

kiln_status kiln_jit_get(const kiln_jit* jit, const kiln_jit_request* request, kiln_kernel** kernel,
                         kiln_error** error) {
  return guarded(error, [&] {
    create(kernel, [&] { return kiln_kernel{required(jit, "jit").jit.get(request_of(request))}; });
  });
}

kiln_status kiln_jit_get_prepared(const kiln_jit* jit, const kiln_prepared_request* request,
                                  kiln_kernel** kernel, kiln_error** error) {
  return guarded(error, [&] {
    create(kernel,
           [&] { return kiln_kernel{required(jit, "jit").jit.get(required(request, "request").request)}; });
  });
}

kiln_status kiln_jit_prefetch(const kiln_jit* jit, const kiln_jit_request* request, kiln_error** error) {
  return guarded(error, [&] { required(jit, "jit").jit.submit(request_of(request)); });
}

kiln_status kiln_jit_warm_up(const kiln_jit* jit, const kiln_jit_request* const* requests, size_t count,
                             kiln_error** error) {
  return guarded(error, [&] {
    if (count != 0) required(requests, "requests");
    const Jit& own = required(jit, "jit").jit;
    std::vector<PreparedRequest> prepared;
    std::transform(requests, requests + count, std::back_inserter(prepared),
                   [](const kiln_jit_request* request) { return request_of(request); });
    std::vector<PendingModule> batch;
    batch.reserve(count);
    for (const PreparedRequest& request : prepared) batch.push_back(own.submit(request));
    for (const PendingModule& pending : batch) pending.wait_for(std::chrono::milliseconds::max());
    for (const PendingModule& pending : batch) pending.get();
  });
}

void kiln_jit_refresh(const kiln_jit* jit) {
  if (jit != nullptr) jit->jit.refresh();
}

void kiln_jit_free(kiln_jit* jit) {
  delete jit;
}

kiln_status kiln_prepared_request_create(const kiln_jit_request* request, kiln_prepared_request** prepared,
                                         kiln_error** error) {
  return guarded(error,
                 [&] { create(prepared, [&] { return kiln_prepared_request{request_of(request)}; }); });
}

void kiln_prepared_request_free(kiln_prepared_request* prepared) {
  delete prepared;
}

kiln_function kiln_kernel_function(const kiln_kernel* kernel) {
  return kernel != nullptr ? kernel->kernel.as<void()>() : nullptr;
}

void kiln_kernel_free(kiln_kernel* kernel) {
  delete kernel;
}

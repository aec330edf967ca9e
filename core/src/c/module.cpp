#include <algorithm>
#include <thread>

#include "c/build.h"
#include "c/jit.h"
#include "support/text.h"

struct kiln_module {
  explicit kiln_module(kiln::Module given) : module(std::move(given)) {
    for (const std::vector<std::string>& words : module.commands())
      command += (command.empty() ? "" : " && ") + kiln::shell_line(words);
  }

  kiln::Module module;
  std::string command;
};

struct kiln_pending {
  kiln::PendingModule pending;
};

using namespace kiln;
using namespace kiln::c;

namespace {

Jit::Goal goal_of(kiln_goal goal) {
  if (goal != KILN_GOAL_LOAD && goal != KILN_GOAL_COMPILE)
    throw Error(ErrorKind::configuration, "there is no goal " + std::to_string(goal));
  return goal == KILN_GOAL_LOAD ? Jit::Goal::load : Jit::Goal::compile;
}

std::chrono::milliseconds patience_of(std::size_t milliseconds) {
  return std::chrono::milliseconds(std::min<std::size_t>(milliseconds, UINT32_MAX));
}

}  // namespace

kiln_status kiln_jit_get_module(const kiln_jit* jit, const kiln_prepared_request* request, kiln_goal goal,
                                const kiln_cancellation* cancellation, kiln_module** module,
                                kiln_error** error) {
  return guarded(error, [&] {
    create(module, [&] {
      const Jit& own = required(jit, "jit").jit;
      const PreparedRequest& prepared = required(request, "request").request;
      const Cancellation stop = cancellation != nullptr ? cancellation->cancellation : Cancellation();
      return goal_of(goal) == Jit::Goal::load ? own.load(prepared, stop) : own.compile(prepared, stop);
    });
  });
}

kiln_status kiln_jit_submit(const kiln_jit* jit, const kiln_prepared_request* request, kiln_goal goal,
                            kiln_pending** pending, kiln_error** error) {
  return guarded(error, [&] {
    create(pending, [&] {
      return kiln_pending{
          required(jit, "jit").jit.submit(required(request, "request").request, goal_of(goal))};
    });
  });
}

kiln_status kiln_jit_export(const kiln_jit* jit, const char* file,
                            const kiln_prepared_request* const* requests, size_t count, kiln_error** error) {
  return guarded(error, [&] {
    if (count != 0) required(requests, "requests");
    std::vector<PreparedRequest> chosen;
    for (std::size_t i = 0; i < count; ++i) chosen.push_back(required(requests[i], "a request").request);
    required(jit, "jit").jit.export_bundle(&required(file, "file"), chosen);
  });
}

kiln_status kiln_module_symbol(const kiln_module* module, const char* name, kiln_function* address,
                               kiln_error** error) {
  return guarded(error, [&] {
    required(address, "the place for the result") = nullptr;
    *address = required(module, "module").module.symbol(&required(name, "name")).as<void()>();
  });
}

const void* kiln_module_bytes(const kiln_module* module, size_t* size) {
  const std::string_view bytes = module != nullptr ? module->module.bytes() : std::string_view();
  if (size != nullptr) *size = bytes.size();
  return bytes.data();
}

kiln_status kiln_module_path(const kiln_module* module, const char** path, kiln_error** error) {
  return guarded(error, [&] {
    required(path, "the place for the result") = nullptr;
    *path = required(module, "module").module.path().c_str();
  });
}

const char* kiln_module_command(const kiln_module* module) {
  return module != nullptr ? module->command.c_str() : "";
}

int kiln_module_cached(const kiln_module* module) {
  return module != nullptr && module->module.cached() ? 1 : 0;
}

void kiln_module_free(kiln_module* module) {
  delete module;
}

int kiln_pending_wait(const kiln_pending* pending, size_t milliseconds) {
  bool is_ready = true;  // So that a caller who waits on a bad argument goes on to learn of it.
  guarded(nullptr,
          [&] { is_ready = required(pending, "pending").pending.wait_for(patience_of(milliseconds)); });
  return is_ready ? 1 : 0;
}

size_t kiln_pending_wait_any(const kiln_pending* const* batch, size_t count, size_t milliseconds) {
  if (batch == nullptr || count == 0) return count;
  const auto deadline = std::chrono::steady_clock::now() + patience_of(milliseconds);
  const auto is_ready = [](const kiln_pending* one) { return one != nullptr && one->pending.ready(); };
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    const auto index = static_cast<std::size_t>(std::find_if(batch, batch + count, is_ready) - batch);
    if (index != count || std::chrono::steady_clock::now() >= deadline) return index;
  }
}

kiln_status kiln_pending_get(const kiln_pending* pending, kiln_module** module, kiln_error** error) {
  return guarded(error, [&] { create(module, [&] { return required(pending, "pending").pending.get(); }); });
}

void kiln_pending_cancel(const kiln_pending* pending) {
  if (pending != nullptr) pending->pending.cancel();
}

void kiln_pending_free(kiln_pending* pending) {
  delete pending;
}

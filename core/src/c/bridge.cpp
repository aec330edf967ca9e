#include "c/bridge.h"

#include <algorithm>
#include <cstring>

#include "support/text.h"

namespace kiln::c {
namespace {

static_assert(static_cast<int>(ErrorKind::io) + 1 == KILN_ERROR_IO);
static_assert(static_cast<int>(Event::Kind::cached) == KILN_EVENT_CACHED);

kiln_status status_of(ErrorKind kind) {
  return static_cast<kiln_status>(static_cast<int>(kind) + 1);
}

kiln_error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error_from(error);
  } catch (const std::exception& error) {
    return {KILN_ERROR_INTERNAL, error.what()};
  } catch (...) {
    return {KILN_ERROR_INTERNAL, "an exception of unknown type was thrown"};
  }
}

Options options_of(const kiln_session_options& given) {
  Options options;
  options.cache_dir = text_of(given.cache_dir);
  options.jobs = static_cast<unsigned>(given.jobs);
  options.memory_budget = given.memory_budget;
  options.on_event = sink_of(given.on_event, given.context);
  for (const kiln_pair& variable : items_of(given.environment)) {
    options.environment.variables.erase(&required(variable.name, "the name of a variable"));
    if (variable.value != nullptr) options.environment.variables.emplace(variable.name, variable.value);
  }
  return options;
}

kiln_session session_of(const kiln_session_options& given) {
  Options options = options_of(given);
  if (given.queue_events == 0) return {Session(std::move(options))};
  if (options.on_event) throw Error(ErrorKind::configuration, "set only one of on_event and queue_events");
  const auto events = std::make_shared<PerProcess<EventQueue>>();
  options.on_event = [events](const Event& event) { (*events)->push(event); };
  return {Session(std::move(options)), events};
}

kiln_event view_of(const Event& event) {
  return {sizeof(kiln_event), static_cast<kiln_event_kind>(event.kind),
          event.step.c_str(), event.text.c_str(),
          event.done,         event.known};
}

struct OwnedEvent : kiln_event {
  explicit OwnedEvent(Event taken) : event(std::move(taken)) { kiln_event::operator=(view_of(event)); }

  const Event event;
};

}  // namespace

kiln_error error_from(const Error& error) {
  return {status_of(error.kind()), error.what(), error.output(), shell_line(error.command())};
}

kiln_status current_failure(kiln_error** error) noexcept {
  try {
    kiln_error failure = current_error();
    const kiln_status status = failure.status;
    if (error != nullptr) *error = new kiln_error(std::move(failure));
    return status;
  } catch (const std::bad_alloc&) {
    return KILN_ERROR_INTERNAL;
  }
}

void copy_versioned(const void* given, void* known, std::size_t known_size) {
  constexpr std::size_t kLargest = 4096;
  const std::size_t size = *static_cast<const std::size_t*>(given);
  if (size < sizeof size || size > kLargest || size % alignof(int) != 0) {
    throw Error(ErrorKind::configuration,
                "struct_size is " + std::to_string(size) + "; set it to the size of the struct");
  }
  const std::string_view bytes(static_cast<const char*>(given), size);
  if (bytes.find_first_not_of('\0', known_size) != std::string_view::npos)
    throw Error(ErrorKind::configuration, "a struct sets a field that this release of kiln does not have");
  std::memcpy(known, given, std::min(size, known_size));
}

std::vector<std::string> texts_of(const kiln_strings& strings) {
  std::vector<std::string> texts;
  for (const char* text : items_of(strings)) texts.emplace_back(&required(text, "a string in a list"));
  return texts;
}

std::map<std::string, std::string> map_of(const kiln_pairs& pairs) {
  std::map<std::string, std::string> map;
  for (const kiln_pair& pair : items_of(pairs))
    map[&required(pair.name, "the name of a pair")] = text_of(pair.value);
  return map;
}

EventSink sink_of(kiln_event_sink sink, void* context) {
  if (sink == nullptr) return {};
  return [sink, context](const Event& event) {
    const kiln_event plain = view_of(event);
    sink(&plain, context);
  };
}

}  // namespace kiln::c

const char* kiln_version() {
  return KILN_VERSION;
}

kiln_status kiln_error_status(const kiln_error* error) {
  return error != nullptr ? error->status : KILN_OK;
}

const char* kiln_error_message(const kiln_error* error) {
  return error != nullptr ? error->message.c_str() : "";
}

const char* kiln_error_output(const kiln_error* error) {
  return error != nullptr ? error->output.c_str() : "";
}

const char* kiln_error_command(const kiln_error* error) {
  return error != nullptr ? error->command.c_str() : "";
}

void kiln_error_free(kiln_error* error) {
  delete error;
}

kiln_status kiln_session_create(const kiln_session_options* options, kiln_session** session,
                                kiln_error** error) {
  using namespace kiln::c;
  return guarded(error, [&] { create(session, [&] { return session_of(versioned(options)); }); });
}

kiln_event* kiln_session_next_event(const kiln_session* session) {
  kiln_event* result = nullptr;
  kiln::c::guarded(nullptr, [&] {
    if (session == nullptr || !session->events) return;
    if (std::optional<kiln::Event> event = (*session->events)->pop())
      result = new kiln::c::OwnedEvent(std::move(*event));
  });
  return result;
}

void kiln_event_free(kiln_event* event) {
  delete static_cast<kiln::c::OwnedEvent*>(event);
}

void kiln_session_free(kiln_session* session) {
  delete session;
}

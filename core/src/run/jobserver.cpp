#include "run/jobserver.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "support/text.h"

namespace kiln {
namespace {

/// The path of the pipe that "fifo:PATH" or "READ,WRITE" names; empty if there is none.
std::string pipe_path(std::string_view address) {
  if (starts_with(address, "fifo:")) return std::string(address.substr(5));
  // make closes the descriptors for a recipe that it does not take for a sub-make, and
  // the numbers may then belong to something else.
  const std::vector<std::string_view> ends = split(address, ",");
  if (ends.size() != 2) return {};
  struct stat reading {};
  struct stat writing {};
  const std::string path = "/proc/self/fd/" + std::string(ends[0]);
  const bool is_one_pipe = ::stat(path.c_str(), &reading) == 0 &&
                           ::stat(("/proc/self/fd/" + std::string(ends[1])).c_str(), &writing) == 0 &&
                           reading.st_ino == writing.st_ino;
  return is_one_pipe ? path : "";
}

}  // namespace

std::unique_ptr<Jobserver> Jobserver::connect(std::string_view makeflags) {
  auto server = std::make_unique<Jobserver>();
  std::string_view address;
  for (const std::string_view word : split(makeflags.substr(0, makeflags.find(" -- ")), " ")) {
    if (starts_with(word, "--jobserver-auth=") || starts_with(word, "--jobserver-fds=")) {
      address = word.substr(word.find('=') + 1);
    } else if (starts_with(word, "-j")) {
      server->size_ = static_cast<unsigned>(parse_number(word.substr(2)).value_or(0));
    }
  }
  if (address.empty()) return nullptr;
  // Opened anew, so that being non-blocking does not affect the other clients.
  server->pipe_ = Fd::open(pipe_path(address), O_RDWR | O_NONBLOCK);
  struct stat status {};
  if (::fstat(server->pipe_.get(), &status) != 0 || !S_ISFIFO(status.st_mode)) return nullptr;
  return server;
}

std::optional<char> Jobserver::take(std::chrono::milliseconds patience) const {
  pollfd polled{pipe_.get(), POLLIN, 0};
  char token = 0;
  if (::poll(&polled, 1, static_cast<int>(patience.count())) == 1 && ::read(pipe_.get(), &token, 1) == 1)
    return token;
  return std::nullopt;
}

void Jobserver::give_back(char token) const {
  while (::write(pipe_.get(), &token, 1) < 0 && errno == EINTR) {
  }
}

}  // namespace kiln

#include "run/machine_slots.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <future>
#include <thread>

#include "cache/key_lock.h"
#include "run/resources.h"
#include "support/record.h"
#include "support/waiting.h"

namespace kiln {
namespace {

// The bytes that are locked.
constexpr std::uint64_t kTableByte = 0;
constexpr std::uint64_t kDoorByte = 1;  // Held by the one waiter that watches for room; the others sleep.
constexpr std::uint64_t kFirstSeatByte = 2;

/// The file's contents.
struct Table {
  static constexpr std::uint32_t kFormat = 1;

  struct Seat {
    std::uint64_t memory = 0;  ///< 0 if unknown.
    std::size_t crowd = 0;     ///< The most that ran at once while it was taken; 0 if it is free.
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.memory, self.crowd);
    }
  };

  std::uint32_t format = kFormat;
  std::uint64_t idle_memory = 0;  ///< What was free when no seat was last taken.
  std::uint64_t recent_peak = 0;
  std::time_t measured_at = 0;
  std::size_t backed_off_jobs = 0;
  std::time_t backed_off_at = 0;
  std::vector<Seat> seats;

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.format, self.idle_memory, self.recent_peak, self.measured_at, self.backed_off_jobs,
       self.backed_off_at, self.seats);
  }
};

/// What one build taught must not slow the next for ever.
bool is_recent(std::time_t time) {
  constexpr double kSeconds = 600;
  const double age = std::difftime(std::time(nullptr), time);
  return age >= 0 && age < kSeconds;
}

/// Returns the type of the lock that is in the way, for F_OFD_GETLK.
int control_byte(const Fd& file, int command, short type, std::uint64_t offset) {
  struct flock range {};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = static_cast<off_t>(offset);
  range.l_len = 1;
  return TEMP_FAILURE_RETRY(::fcntl(file.get(), command, &range)) == 0 ? range.l_type : F_UNLCK;
}

/// Calls `change` on the table under its lock. A damaged table reads as a new one.
template <typename Change>
void update_table(const Fd& file, Change change) {
  control_byte(file, F_OFD_SETLKW, F_WRLCK, kTableByte);
  ::lseek(file.get(), 0, SEEK_SET);
  const std::string old = file.read_all().value_or("");
  Table table = decode<Table>(old).value_or(Table());
  if (table.format != Table::kFormat) table = Table();
  if (!is_recent(table.measured_at)) table.recent_peak = 0;
  if (!is_recent(table.backed_off_at)) table.backed_off_jobs = 0;
  change(table);
  const std::string bytes = encode(table);
  if (bytes != old && ::pwrite(file.get(), bytes.data(), bytes.size(), 0) > 0) {
    [[maybe_unused]] const int ignored = ::ftruncate(file.get(), static_cast<off_t>(bytes.size()));
  }
  control_byte(file, F_OFD_SETLK, F_UNLCK, kTableByte);
}

/// The default file lies in a public folder, so only this user's own will do.
Fd open_own(const std::string& path) {
  Fd file = Fd::open(path, O_RDWR | O_CREAT | O_NOFOLLOW);
  struct stat status {};
  if (::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != ::geteuid())
    return Fd();
  return file;
}

void wait_for_door(const Fd& file, const Cancellation& cancellation) {
  if (try_lock_byte(file, kDoorByte)) return;
  // Hundreds may wait, so they sleep in the kernel. That cannot be cancelled, hence the thread.
  std::packaged_task<void()> lock([same = Fd(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0))] {
    control_byte(same, F_OFD_SETLKW, F_WRLCK, kDoorByte);
  });
  const std::future<void> locked = lock.get_future();
  std::thread(std::move(lock)).detach();
  while (locked.wait_for(10 * kPollInterval) != std::future_status::ready) throw_if_cancelled(cancellation);
}

/// Frees the seats whose owners are gone, and counts the rest.
std::size_t count_taken(const Fd& file, Table& table) {
  std::size_t taken = 0;
  for (std::size_t i = 0; i < table.seats.size(); ++i) {
    Table::Seat& seat = table.seats[i];
    if (seat.crowd != 0 && control_byte(file, F_OFD_GETLK, F_WRLCK, kFirstSeatByte + i) == F_UNLCK) seat = {};
    if (seat.crowd != 0) ++taken;
  }
  return taken;
}

std::uint64_t memory_needed_with(const Table& table, std::uint64_t memory) {
  const std::uint64_t guess = table.recent_peak != 0 ? table.recent_peak : Slots::kGuessedMemory;
  std::uint64_t total = memory != 0 ? memory : guess;
  for (const Table::Seat& seat : table.seats) {
    if (seat.crowd != 0) total += seat.memory != 0 ? seat.memory : guess;
  }
  return total;
}

std::size_t take_seat(const Fd& file, Table& table, std::uint64_t memory, std::size_t crowd) {
  std::size_t index = 0;
  while (!try_lock_byte(file, kFirstSeatByte + index)) ++index;
  table.seats.resize(std::max(table.seats.size(), index + 1));
  table.seats[index] = {memory, crowd};
  for (Table::Seat& seat : table.seats) {
    if (seat.crowd != 0) seat.crowd = std::max(seat.crowd, crowd);
  }
  return index;
}

class SeatTicket final : public JobLimiter::Slot {
 public:
  SeatTicket(Fd file, std::size_t index) : file_(std::move(file)), index_(index) {}
  ~SeatTicket() override { control_byte(file_, F_OFD_SETLK, F_UNLCK, kFirstSeatByte + index_); }

  void measured(std::uint64_t peak_memory) override {
    if (peak_memory == 0) return;
    update_table(file_, [&](Table& table) {
      // It fades, or one large compile would hold back the whole of a long build.
      table.recent_peak = std::max(peak_memory, table.recent_peak - table.recent_peak / 16);
      table.measured_at = std::time(nullptr);
    });
  }

  bool killed() override {
    std::size_t crowd = 0;
    update_table(file_, [&](Table& table) {
      if (index_ < table.seats.size()) crowd = table.seats[index_].crowd;
      if (crowd < 2) return;
      table.backed_off_jobs = std::min(crowd / 2, table.backed_off_jobs != 0 ? table.backed_off_jobs : crowd);
      table.backed_off_at = std::time(nullptr);
    });
    return crowd > 1;
  }

 private:
  Fd file_;
  std::size_t index_;
};

}  // namespace

std::string MachineSlots::file_for(const Environment& environment) {
  // Not in the cache, which other machines may share, nor under TMPDIR, which builds set for each job.
  const std::string& named = environment["KILN_SLOTS_FILE"];
  return named.empty() ? "/tmp/kiln-slots-" + std::to_string(::geteuid()) : named;
}

unsigned MachineSlots::width() {
  return jobs_ != 0 ? jobs_ : available_resources().cpus;
}

std::unique_ptr<JobLimiter::Slot> MachineSlots::acquire(std::uint64_t memory,
                                                        const Cancellation& cancellation) {
  const std::size_t jobs = width();
  Fd file = open_own(file_);
  wait_for_door(file, cancellation);
  std::optional<std::size_t> seat;
  const auto sit_if_there_is_room = [&](Table& table) {
    const std::size_t taken = count_taken(file, table);
    // Measured beside running compilers, their memory would count twice.
    if (taken == 0) table.idle_memory = available_resources().memory;
    const std::uint64_t budget = budget_ != 0 ? budget_ : table.idle_memory / 10 * 9;
    const bool full = taken >= std::min(jobs, table.backed_off_jobs != 0 ? table.backed_off_jobs : jobs);
    if (taken == 0 || (!full && memory_needed_with(table, memory) <= budget))
      seat = take_seat(file, table, memory, taken + 1);
  };
  for (;;) {
    throw_if_cancelled(cancellation);
    update_table(file, sit_if_there_is_room);
    if (seat) break;
    std::this_thread::sleep_for(kPollInterval / 4);
  }
  control_byte(file, F_OFD_SETLK, F_UNLCK, kDoorByte);
  return std::make_unique<SeatTicket>(std::move(file), *seat);
}

}  // namespace kiln

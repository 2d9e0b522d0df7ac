#include "compiler/support/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <system_error>

#include "compiler/support/error.h"

namespace qbn {
namespace {

namespace fs = std::filesystem;

/// Keeps Ctrl-C and the like waiting, so that no draft is left behind.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ}) sigaddset(&held, signal);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// Closes the file, and returns 0 or the cause of failure.
int write_all(int file, std::string_view text, bool syncs) {
  if (file < 0) return errno;
  int cause = 0;
  while (!text.empty() && cause == 0) {
    const ssize_t written = ::write(file, text.data(), text.size());
    if (written >= 0)
      text.remove_prefix(written);
    else if (errno != EINTR)
      cause = errno;
  }
  if (cause == 0 && syncs && fsync(file) != 0) cause = errno;
  return close(file) != 0 && cause == 0 ? errno : cause;
}

int replace(const std::string& path, const fs::file_status& old, std::string_view text) {
  static std::atomic<int> drafts = 0;
  const bool existed = fs::exists(old);
  const std::string target = existed ? fs::canonical(path).string() : path;
  const std::string draft = fmt::format("{}.{}-{}.part", target, getpid(), ++drafts);
  const HeldSignals held;
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, existed ? 0600 : 0666);
  int cause = write_all(file, text, existed);
  std::error_code ignored;
  if (existed && cause == 0) fs::permissions(draft, old.permissions(), ignored);
  if (cause == 0 && rename(draft.c_str(), target.c_str()) != 0) cause = errno;
  if (cause != 0 && file >= 0) unlink(draft.c_str());
  return cause;
}

}  // namespace

void write_file(const std::string& path, std::string_view text) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  const bool is_device = fs::exists(old) && !fs::is_regular_file(old);
  const int cause =
      is_device ? write_all(open(path.c_str(), O_WRONLY | O_CLOEXEC), text, false) : replace(path, old, text);
  if (cause != 0) fail({}, "cannot write {}: {}", path, std::generic_category().message(cause));
}

}  // namespace qbn

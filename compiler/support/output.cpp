#include "compiler/support/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <filesystem>
#include <optional>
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

void check(int cause, const std::string& path) {
  if (cause != 0) fail({}, "cannot write {}: {}", path, std::generic_category().message(cause));
}

/// A new file beside the old one, which is removed unless it takes the old one's place.
class Draft {
 public:
  Draft(const std::string& path, const fs::file_status& old)
      : name_(path), old_(old), target_(fs::exists(old) ? fs::canonical(path).string() : path) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (exists_) unlink(path_.c_str());
  }

  void write(std::string_view text) {
    static std::atomic<int> drafts = 0;
    path_ = fmt::format("{}.{}-{}.part", target_, getpid(), ++drafts);
    const int file = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, fs::exists(old_) ? 0600 : 0666);
    exists_ = file >= 0;
    check(write_all(file, text, fs::exists(old_)), name_);
    std::error_code ignored;
    if (fs::exists(old_)) fs::permissions(path_, old_.permissions(), ignored);
  }

  void commit() {
    check(rename(path_.c_str(), target_.c_str()) == 0 ? 0 : errno, name_);
    exists_ = false;
  }

 private:
  std::string name_;
  fs::file_status old_;
  std::string target_;
  std::string path_;
  bool exists_ = false;
};

}  // namespace

void write_file(const std::string& path, std::string_view text) { write_files({{path, text}}); }

void write_files(std::initializer_list<std::pair<std::string, std::string_view>> files) {
  std::optional<HeldSignals> held;
  std::deque<Draft> drafts;
  for (const auto& [path, text] : files) {
    std::error_code ignored;
    const fs::file_status old = fs::status(path, ignored);
    if (fs::exists(old) && !fs::is_regular_file(old)) {
      check(write_all(open(path.c_str(), O_WRONLY | O_CLOEXEC), text, false), path);
      continue;
    }
    if (!held) held.emplace();
    drafts.emplace_back(path, old).write(text);
  }
  for (Draft& draft : drafts) draft.commit();
}

}  // namespace qbn

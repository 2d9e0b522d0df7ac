#include "compiler/support/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <charconv>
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

/// Where a path leads.
struct Target {
  fs::path path;
  fs::file_status status;
  bool is_descriptor = false;

  [[nodiscard]] bool is_stream() const { return is_descriptor || fs::is_other(status); }
};

/// Follows links, even to a file that is not there yet, but not the last one from a descriptor to its file.
Target target_of(const std::string& name) {
  std::error_code ignored;
  constexpr int most_links = 40;  // As in Linux.
  Target target{name, fs::status(name, ignored)};
  for (int links = 0; links < most_links; ++links) {
    const fs::path folder = fs::canonical(fs::absolute(target.path, ignored).parent_path(), ignored);
    target.is_descriptor = folder.string().starts_with("/proc/") && folder.filename() == "fd";
    if (target.is_descriptor || !fs::is_symlink(target.path, ignored)) break;
    target.path = folder / fs::read_symlink(target.path, ignored);
  }
  return target;
}

/// -1 unless it names one of this process's descriptors.
int own_descriptor(const Target& target) {
  std::error_code ignored;
  const std::string name = target.path.filename();
  int descriptor = -1;
  if (fs::equivalent(target.path.parent_path(), "/proc/self/fd", ignored))
    std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return descriptor;
}

/// Opening a descriptor's file anew would lose its position, so one of our own is duplicated.
int open_stream(const Target& target) {
  const int own = own_descriptor(target);
  return own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0) : open(target.path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
}

/// Renaming would replace even a file that its owner has made read-only.
void check_permission(const std::string& name, const Target& target) {
  if (fs::is_directory(target.status)) check(EISDIR, name);
  if (faccessat(AT_FDCWD, name.c_str(), W_OK, AT_EACCESS) != 0 && errno != ENOENT) check(errno, name);
}

/// A new file beside the old one, which is removed unless it takes the old one's place.
class Draft {
 public:
  Draft(const std::string& name, const Target& target) : name_(name), old_(target.status), target_(target.path) {
    check_permission(name, target);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (exists_) unlink(path_.c_str());
  }

  void write(std::string_view text) {
    static std::atomic<int> drafts = 0;
    path_ = target_.parent_path() / fmt::format("qbnc-{}-{}.part", getpid(), ++drafts);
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
  fs::path target_;
  std::string path_;
  bool exists_ = false;
};

}  // namespace

bool is_stream(const std::string& path) { return target_of(path).is_stream(); }

bool is_standard_output(const std::string& path) { return own_descriptor(target_of(path)) == STDOUT_FILENO; }

void check_writable(const std::string& path) {
  const Target target = target_of(path);
  if (!target.is_stream()) {
    const HeldSignals held;
    return Draft(path, target).write("\n");
  }
  // Opening a named pipe would wait for its reader, and closing it would send that reader away.
  if (!target.is_descriptor) return check_permission(path, target);
  const int file = open_stream(target);
  const bool is_read_only = file >= 0 && (fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY;
  check(write_all(file, {}, false), path);
  if (is_read_only) check(EBADF, path);
}

void write_file(const std::string& path, std::string_view text) { write_files({{path, text}}); }

void write_files(std::initializer_list<std::pair<std::string, std::string_view>> files) {
  std::optional<HeldSignals> held;
  std::deque<Draft> drafts;
  for (const auto& [path, text] : files) {
    const Target target = target_of(path);
    if (target.is_stream()) {
      check(write_all(open_stream(target), text, false), path);
      continue;
    }
    if (!held) held.emplace();
    drafts.emplace_back(path, target).write(text);
  }
  for (Draft& draft : drafts) draft.commit();
}

}  // namespace qbn

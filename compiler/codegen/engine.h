// Chooses between the interpreter and the JIT. They give the same bits, so `auto` can start
// interpreting, see how long that takes, and change over in mid-job if compiling would pay.
#pragma once

#include <qbn/request.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include "runtime/executable.h"

namespace qbn {

class Code {
 public:
  /// Writes the Program. Planners may choose other vector widths for native code.
  using Write = std::function<runtime::Program(bool native)>;

  /// `speedup` is roughly how many times faster native code runs this kind of Program.
  Code(Engine engine, Write write, std::vector<std::string> entries, double speedup);

  /// Runs one of the `entries`, by its position. Threads may call at once, each with its own Caller.
  void call(runtime::Caller& caller, std::size_t entry, std::initializer_list<const void*> buffers,
            const runtime::Arguments& arguments = {}) const {
    const Version& version = *current_.load(std::memory_order_acquire);
    caller.call(*version.executable, version.entries[entry], buffers, arguments);
  }

  /// Says how long the interpreter would need for the rest of the job.
  void foresee(double seconds);

  [[nodiscard]] bool is_native() const { return current_.load() == &native_; }
  /// Whether `foresee` can still change anything.
  [[nodiscard]] bool undecided() const { return engine_ == Engine::Auto && !is_native(); }
  [[nodiscard]] double compile_seconds() const { return compile_seconds_; }

 private:
  struct Version {
    std::unique_ptr<runtime::Executable> executable;
    std::vector<std::size_t> entries;
  };

  void prepare(bool native);

  Engine engine_;
  Write write_;
  std::vector<std::string> entries_;
  double speedup_;
  double compile_estimate_ = 0;
  double compile_seconds_ = 0;
  Version interpreted_;
  Version native_;
  std::atomic<const Version*> current_ = nullptr;
  std::once_flag compiled_;
};

}  // namespace qbn

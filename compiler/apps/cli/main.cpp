#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "compiler/apps/cli/arguments.h"
#include "compiler/apps/cli/help.h"
#include "compiler/apps/cli/terminal.h"
#include "compiler/support/error.h"

namespace qbn::cli {
namespace {

template <class Action>
Status reporting(Action action) {
  try {
    return action();
  } catch (const Error& error) {
    std::ranges::for_each(error.diagnostics(), write_diagnostic);
    return error.status();
  } catch (const std::bad_alloc&) {
    write_diagnostic({Severity::Error, {}, "past the limit of this machine's memory"});
    return Status::Limit;
  } catch (const std::exception& error) {
    write_diagnostic({Severity::Error, {}, fmt::format("a fault in qbnc itself: {}", error.what())});
    return Status::Fault;
  }
}

Status perform_on(const std::string& path, Command command, Options options) {
  Terminal terminal(command, options);
  options.request.progress = terminal.progress;
  const Stopwatch watch;
  Model model = Model::load(path, {.definitions = options.definitions, .for_refit = options.learning.refit});
  std::ranges::for_each(model.warnings(), write_diagnostic);
  if (command == Command::Run) terminal.statistics = {{"load seconds", fmt::format("{:.6f}", watch.seconds())}};
  return perform(command, std::move(model), options, terminal.output) ? Status::Answered : Status::Fault;
}

// Page faults would be half of the time of a run on a large model. So the heap keeps what is freed, and grows
// by large stretches. The first stretch asks for huge pages, except at its start, which is all that a small model uses.
void prepare_heap() {
#ifdef __GLIBC__
  constexpr int megabyte = 1 << 20;
  constexpr int stretch = 256 * megabyte;    // Room for a model of a few hundred thousand lines.
  mallopt(M_MMAP_THRESHOLD, 32 * megabyte);  // The most that glibc allows.
  mallopt(M_TRIM_THRESHOLD, 2 * stretch);
  mallopt(M_TOP_PAD, stretch);
  // Allocating makes the heap take its first stretch now.
  void* volatile grown = std::malloc(megabyte);
  std::free(grown);
  constexpr int advised = stretch + megabyte / 2;
  madvise(static_cast<char*>(sbrk(0)) - advised, advised, MADV_HUGEPAGE);
#endif
}

Status dispatch(const Arguments& arguments) {
  if (!arguments.topic.empty()) write_out(text_on(arguments.topic));
  // A reader that leaves early, as `head` does, must not end the process before its file is written.
  if (!arguments.options.output.empty()) std::signal(SIGPIPE, SIG_IGN);
  if (arguments.command == Command::Learn) {
    Options options = arguments.options;
    const Terminal terminal(Command::Learn, options);
    options.request.progress = terminal.progress;
    perform_learn(options, terminal.output);
  }
  Status worst = Status::Answered;
  for (const std::string& path : arguments.models)
    worst = std::max(worst, reporting([&] { return perform_on(path, arguments.command, arguments.options); }));
  return worst;
}

}  // namespace
}  // namespace qbn::cli

int main(int argc, char** argv) {
  using namespace qbn::cli;
  prepare_heap();
  return static_cast<int>(reporting([&] { return dispatch(parse_arguments({argv + 1, argv + argc})); }));
}

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "compiler/apps/cli/help.h"
#include "compiler/apps/cli/tools.h"

namespace qbn::cli {
namespace {

Network load(const std::string& path, const Options& options) {
  LoadedModel model = load_model(path, {options.definitions});
  std::ranges::for_each(model.warnings, write_diagnostic);
  apply_evidence(options, model.network);
  return std::move(model.network);
}

void run(const Options& options) {
  const Stopwatch watch;
  Network network = load(options.models[0], options);
  if (options.stage) return write_out(emit(std::move(network), options.request, *options.stage));
  Printer printer(options.style, options.statistics);
  printer.statistic("load seconds", fmt::format("{:.6f}", watch.seconds()));
  answer(std::move(network), options.request, printer);
}

template <class Action>
Status reporting(Action action) {
  try {
    action();
    return Status::Answered;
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

template <class Tool>
void for_each_model(const Options& options, Tool tool) {
  Status worst = Status::Answered;
  for (const std::string& path : options.models) {
    worst = std::max(worst, reporting([&] { tool(path, load(path, options), options); }));
  }
  if (worst != Status::Answered) throw Error(worst, {});
}

// Page faults would be half of the time of a run on a large model. So the heap keeps what is freed,
// and past the little that a small model needs it asks for huge pages.
void prepare_heap() {
#ifdef __GLIBC__
  constexpr int megabyte = 1 << 20;
  constexpr int stretch = 64 * megabyte;
  mallopt(M_MMAP_THRESHOLD, stretch / 2);
  mallopt(M_TRIM_THRESHOLD, 4 * stretch);
  mallopt(M_TOP_PAD, stretch);
  void* volatile grown = std::malloc(megabyte);
  std::free(grown);
  constexpr int advised = stretch + megabyte / 2;
  madvise(static_cast<char*>(sbrk(0)) - advised, advised, MADV_HUGEPAGE);
#endif
}

void dispatch(const Options& options) {
  // A reader that leaves early, as `head` does, must not end the process before its file is written.
  if (!options.output.empty()) std::signal(SIGPIPE, SIG_IGN);
  switch (options.command) {
    case Command::Help:
      return write_out(help_text());
    case Command::Version:
      return write_out("qbnc " QBN_VERSION "\n");
    case Command::Manual:
      return write_out(manual_text());
    case Command::Completion:
      return write_out(completion_text());
    case Command::Build:
      return build(load(options.models[0], options), options);
    case Command::Run:
      return run(options);
    case Command::Check:
      return for_each_model(options, check);
    case Command::Test:
      return for_each_model(options, test);
    case Command::Draw:
      return draw(load(options.models[0], options), options);
    case Command::Fit:
      return fit(options);
    case Command::Convert:
      return convert(load(options.models[0], options), options);
  }
}

}  // namespace
}  // namespace qbn::cli

int main(int argc, char** argv) {
  using namespace qbn::cli;
  prepare_heap();
  return static_cast<int>(reporting([&] { dispatch(parse_options({argv + 1, argv + argc})); }));
}

#include "runtime/parallel.h"

#include <boost/asio/packaged_task.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <sched.h>

#include <algorithm>
#include <deque>
#include <future>

#include "runtime/interrupt.h"

namespace qbn::runtime {

int available_threads() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void parallel_for(int threads, std::size_t count, const std::function<void(std::size_t)>& task) {
  std::size_t started = 0;
  Pipeline{[&](std::size_t) { return started++ < count; }, task, [](std::size_t) {}, false}.run(threads, count);
}

struct Team::Helpers : boost::asio::thread_pool {
  using thread_pool::thread_pool;
};

Team::Team(int threads) : threads_(threads), helpers_(std::make_unique<Helpers>(threads - 1)) {}
Team::~Team() = default;

void Team::share(std::size_t count, const std::function<void(std::size_t)>& task) {
  // A helper may wake only after the round is over, so the counters outlive it.
  struct Round {
    std::atomic<std::size_t> started = 0;
    std::atomic<std::size_t> done = 0;
  };
  const auto round = std::make_shared<Round>();
  const auto take_part = [round, count, &task] {
    for (std::size_t i = 0; (i = round->started++) < count; ++round->done) task(i);
  };
  for (int helper = 1; helper < threads_; ++helper) boost::asio::post(*helpers_, take_part);
  take_part();
  while (round->done < count) std::this_thread::yield();
}

void Pipeline::run(int threads, std::size_t slots) const {
  std::size_t next = 0;
  for (; threads == 1 || slots <= 1 || (next == 0 && starts_alone); next = (next + 1) % slots) {
    poll();
    if (!prepare(next)) return;
    work(next);
    finish(next);
  }
  if (!prepare(next)) return;

  // This thread prepares and finishes, and the pool does the work between.
  boost::asio::thread_pool pool(std::min<std::size_t>(threads, slots));
  std::deque<std::pair<std::size_t, std::future<void>>> running;
  const auto finish_oldest = [&] {
    while (Interrupt::current() != nullptr &&
           running.front().second.wait_for(Interrupt::interval) != std::future_status::ready)
      poll();
    poll();
    running.front().second.get();
    finish(running.front().first);
    running.pop_front();
  };
  std::exception_ptr fault;
  for (bool more = true; more;) {
    running.emplace_back(
        next, boost::asio::post(pool, std::packaged_task<void()>([this, next, interrupt = Interrupt::current()] {
                                  const Interrupt::Scope scope(interrupt);
                                  work(next);
                                })));
    next = (next + 1) % slots;
    if (running.size() == slots) finish_oldest();
    try {
      more = prepare(next);
    } catch (...) {
      fault = std::current_exception();
      more = false;
    }
  }
  while (!running.empty()) finish_oldest();
  if (fault) std::rethrow_exception(fault);
}

}  // namespace qbn::runtime

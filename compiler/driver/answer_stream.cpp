// `ask` pushes its pieces to a callback. To let them be pulled instead, it runs on a thread that waits after each.
#include <qbn/ask.h>

#include <condition_variable>
#include <optional>
#include <thread>
#include <utility>

#include "compiler/driver/model_data.h"

namespace qbn {

struct AnswerStream::Data {
  Progress progress;
  std::atomic<double> share = 0;
  std::mutex mutex;
  std::condition_variable_any changed;
  std::optional<Answer> piece;
  std::exception_ptr fault;
  bool ended = false;
  std::jthread worker;

  void produce(const std::stop_token& stop, const Model& model, Request request) {
    request.progress = [&](double done) {
      share = done;
      return !stop.stop_requested();
    };
    std::exception_ptr thrown;
    try {
      ask(model, request, [&](const Answer& next) {
        std::unique_lock lock(mutex);
        if (!changed.wait(lock, stop, [&] { return !piece; })) throw runtime::Interrupted{};
        piece = next;
        changed.notify_all();
      });
    } catch (...) {
      thrown = std::current_exception();
    }
    const std::scoped_lock lock(mutex);
    fault = std::move(thrown);
    ended = true;
    changed.notify_all();
  }
};

AnswerStream::AnswerStream(Model model, Request request) : data_(std::make_unique<Data>()) {
  data_->progress = std::exchange(request.progress, {});
  data_->worker = std::jthread([data = data_.get(), model = std::move(model), request = std::move(request)](
                                   const std::stop_token& stop) { data->produce(stop, model, request); });
}

AnswerStream::AnswerStream(AnswerStream&&) noexcept = default;
AnswerStream::~AnswerStream() = default;

std::optional<Answer> AnswerStream::next() {
  std::unique_lock lock(data_->mutex);
  while (!data_->changed.wait_for(lock, runtime::Interrupt::interval, [&] { return data_->piece || data_->ended; })) {
    lock.unlock();
    if (data_->progress && !data_->progress(data_->share)) {
      data_->worker.request_stop();
      throw Error(Status::Cancelled, {}, "cancelled");
    }
    lock.lock();
  }
  if (!data_->piece && data_->fault) std::rethrow_exception(data_->fault);
  data_->changed.notify_all();
  return std::exchange(data_->piece, std::nullopt);
}

}  // namespace qbn

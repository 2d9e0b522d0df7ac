// Turns the lines of answers into pieces of the public Answer.
#pragma once

#include <qbn/ask.h>

#include <atomic>
#include <functional>

#include "compiler/infer/answers.h"

namespace qbn {

class Collector final : public Answers {
 public:
  /// `take` may move from the piece.
  explicit Collector(std::function<void(Answer&)> take) : take_(std::move(take)) {}

  std::atomic<double> share = 0;

  /// Runs `work`. Where lines are marked as impossible, its Error about them becomes notes.
  void collect(const std::function<void()>& work);

  void begin(const Network& network, Heading heading) override;
  std::unique_ptr<Page> page() override;
  void end() override;
  void progress(double fraction) override { share = fraction; }
  void warn(const Diagnostic& warning) override { notes_.push_back(warning); }

 private:
  class Piece;

  void deliver(Answer& answer);

  std::function<void(Answer&)> take_;
  std::shared_ptr<const Columns> columns_;
  std::vector<Diagnostic> notes_;
  bool has_delivered_ = true;
  bool marks_impossible_ = true;
};

/// Adds a piece to the last Answer if it belongs to the same question.
void append(Answer& piece, std::vector<Answer>& answers);

}  // namespace qbn

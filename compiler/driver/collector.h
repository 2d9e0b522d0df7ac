// Turns the lines of answers into pieces of the public Answer.
#pragma once

#include <qbn/ask.h>

#include <functional>

#include "compiler/driver/model_data.h"

namespace qbn {

class Collector final : public WatchedAnswers {
 public:
  /// `take` may move from the piece.
  explicit Collector(std::function<void(Answer&)> take) : take_(std::move(take)) {}

  /// Runs `work`. Among many cases, the Error that some are impossible becomes notes, since their lines are marked.
  void collect(const std::function<void()>& work);

  void begin(const Network& network, Heading heading) override;
  std::unique_ptr<Page> page() override;
  void end() override;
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

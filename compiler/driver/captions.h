// Adds nodes of the type `text` to the lines of an answer.
#pragma once

#include "compiler/infer/answers.h"

namespace qbn {

/// Takes the captions that a list such as "a,tree" names, and returns the rest of it.
std::string take_captions(const Network& network, const std::string& list, std::vector<std::size_t>& captions);

/// Stands between a question and its receiver. The question is widened to the nodes that the captions read; each line
/// is passed on without those, and with the captions' texts.
class CaptionedAnswers final : public Answers {
 public:
  /// It appends to the `targets`, which have no repeats.
  CaptionedAnswers(Answers& receiver, const Network& network, std::span<const std::size_t> captions,
                   std::vector<NodeId>& targets);

  void begin(const Network& network, Heading heading) override;
  std::unique_ptr<Page> page() override;
  void end() override { receiver_.end(); }
  void progress(double fraction) override { receiver_.progress(fraction); }
  void statistic(std::string_view name, const std::string& value) override { receiver_.statistic(name, value); }
  void warn(const Diagnostic& warning) override { receiver_.warn(warning); }

 private:
  class CaptionedPage;

  Answers& receiver_;
  std::vector<Caption> captions_;  ///< With positions among the targets for nodes.
  std::size_t shown_;              ///< The first targets, which the user has named.
};

}  // namespace qbn

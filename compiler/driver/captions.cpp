#include "compiler/driver/captions.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/ir/dynamics.h"
#include "compiler/support/text.h"

namespace qbn {

std::string take_captions(const Network& network, const std::string& list, std::vector<std::size_t>& captions) {
  bool has_text = false;
  std::vector<std::string_view> rest;
  for (const std::string_view item : split_outside_brackets(list, ',')) {
    bool is_text = false;
    for (std::size_t i = 0; i < network.captions.size(); ++i) {
      // As with other nodes, "x" stands for all of x.
      const std::string& name = network.captions[i].name;
      if (!name.starts_with(item) || (name.size() > item.size() && name[item.size()] != '[')) continue;
      if (std::ranges::count(captions, i) == 0) captions.push_back(i);
      has_text = is_text = true;
    }
    if (!is_text) rest.push_back(item);
  }
  return has_text ? fmt::format("{}", fmt::join(rest, ",")) : list;
}

class CaptionedAnswers::CaptionedPage final : public Page {
 public:
  explicit CaptionedPage(const CaptionedAnswers& owner)
      : owner_(owner), page_(owner.receiver_.page()), texts_(owner.captions_.size()) {}

  void add(const Line& line) override {
    if (line.impossible) return page_->add(line);
    for (std::size_t i = 0; i < texts_.size(); ++i) {
      texts_[i].clear();
      for (const Caption::Piece& piece : owner_.captions_[i].pieces) {
        if (evaluate(*piece.condition, line.states) != 0) texts_[i] += piece.text;
      }
    }
    Line captioned = line;
    captioned.states = line.states.first(owner_.shown_);
    captioned.texts = texts_;
    page_->add(captioned);
  }
  void commit() override { page_->commit(); }
  [[nodiscard]] bool full() const override { return page_->full(); }

 private:
  const CaptionedAnswers& owner_;
  std::unique_ptr<Page> page_;
  std::vector<std::string> texts_;
};

CaptionedAnswers::CaptionedAnswers(Answers& receiver, const Network& network, std::span<const std::size_t> captions,
                                   std::vector<NodeId>& targets)
    : receiver_(receiver), shown_(targets.size()) {
  std::map<std::uint32_t, std::size_t> positions;
  for (const NodeId node : targets) positions.emplace(node, positions.size());
  const auto position_of = [&](NodeId node) {
    const auto [entry, is_new] = positions.try_emplace(node, targets.size());
    if (is_new) targets.push_back(node);
    return NodeId(entry->second);
  };
  for (const std::size_t caption : captions) {
    for (Caption::Piece& piece : captions_.emplace_back(network.captions[caption]).pieces)
      piece.condition = renumber(piece.condition, position_of);
  }
}

void CaptionedAnswers::begin(const Network& network, Heading heading) {
  heading.nodes.resize(shown_);
  for (const Caption& caption : captions_) heading.texts.push_back(caption.name);
  receiver_.begin(network, std::move(heading));
}

std::unique_ptr<Page> CaptionedAnswers::page() { return std::make_unique<CaptionedPage>(*this); }

}  // namespace qbn

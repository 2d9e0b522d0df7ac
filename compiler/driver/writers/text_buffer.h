// Output is mostly numbers and short fixed strings, and writing it is most of the time that a
// table of cases takes. This buffer appends both without calls or checks per character.
#pragma once

#include <fmt/compile.h>

#include <cstring>
#include <string_view>

#include "compiler/ir/network.h"
#include "runtime/memory.h"

namespace qbn {

/// A string that can be copied in whole blocks, because it has spare bytes after it.
class Piece {
 public:
  static constexpr std::size_t block = 32;

  explicit Piece(std::string text = {}) : size_(text.size()), bytes_(std::move(text)) {
    bytes_.resize(runtime::round_up(size_ + 1, block));
  }

 private:
  friend class TextBuffer;
  std::size_t size_;
  std::string bytes_;
};

class TextBuffer {
 public:
  void add(std::string_view text) {
    std::memcpy(room(text.size() + 1), text.data(), text.size());
    size_ += text.size();
  }

  void add(char c) {
    *room(1) = c;
    ++size_;
  }

  void add(const Piece& piece) {
    char* to = room(piece.bytes_.size());
    std::memcpy(to, piece.bytes_.data(), Piece::block);
    if (piece.size_ > Piece::block) std::memcpy(to, piece.bytes_.data(), piece.size_);
    size_ += piece.size_;
  }

  /// The shortest text that reads back as the same double.
  void add_number(double value) {
    if (value == 0 || value == 1) return add(value == 0 ? '0' : '1');
    constexpr std::size_t longest = 32;
    char* to = room(longest);
    size_ += fmt::format_to(to, FMT_COMPILE("{}"), value) - to;
  }

  /// Makes the last character, typically a separator after a list, into `c`.
  void replace_last(char c) { bytes_[size_ - 1] = c; }

  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }
  void clear() { size_ = 0; }

 private:
  char* room(std::size_t bytes) {
    if (size_ + bytes > bytes_.size()) bytes_.resize(2 * (size_ + bytes));
    return bytes_.data() + size_;
  }

  runtime::UninitialisedVector<char> bytes_;
  std::size_t size_ = 0;
};

/// A Piece for each state of each node in a heading.
class StatePieces {
 public:
  template <class Make>
  StatePieces(const Network& network, std::span<const NodeId> nodes, Make make) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      first_.push_back(pieces_.size());
      const Node& node = network.nodes[nodes[i]];
      for (State state = 0; state < node.states(); ++state) pieces_.emplace_back(make(i, node, state));
    }
    first_.push_back(pieces_.size());
  }

  /// In the order of a Line's values.
  [[nodiscard]] const Piece& operator[](std::size_t value) const { return pieces_[value]; }
  /// Where a node's values begin; one past the last node gives their number.
  [[nodiscard]] std::size_t first(std::size_t node) const { return first_[node]; }

  void add_states(std::span<const State> states, TextBuffer& out) const {
    for (std::size_t i = 0; i < states.size(); ++i) out.add(pieces_[first_[i] + states[i]]);
  }

 private:
  std::vector<Piece> pieces_;
  std::vector<std::size_t> first_;
};

}  // namespace qbn

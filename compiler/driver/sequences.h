// The rows of a data file as sequences of time steps, each followed by its forecast steps.
#pragma once

#include <optional>
#include <set>

#include "compiler/driver/question.h"
#include "compiler/front/data/cases.h"

namespace qbn {

class Sequences {
 public:
  /// With no data there is one sequence, of the forecast alone.
  Sequences(const Network& network, const Request& request);

  [[nodiscard]] std::vector<NodeId> nodes() const { return reader_ ? reader_->nodes() : std::vector<NodeId>{}; }
  [[nodiscard]] std::vector<std::string> kept_names() const {
    return reader_ ? reader_->kept_names() : std::vector<std::string>{};
  }

  /// Moves to the next sequence; false if there is none.
  bool next();
  /// Appends up to `most` steps of this sequence, but from a pipe only those that have come.
  /// False at its end.
  bool read(CaseBlock& steps, std::size_t most);

  [[nodiscard]] double rows_left() const {
    return (reader_ ? reader_->rows_left() : 0) + static_cast<double>(forecast_left_);
  }
  [[nodiscard]] std::uint64_t forecast_left() const { return forecast_left_; }
  [[nodiscard]] double share_read() const { return reader_ ? reader_->share_read() : 0; }
  [[nodiscard]] std::string path() const { return reader_ ? reader_->path() : ""; }

 private:
  bool has_row();
  bool find_next();

  std::unique_ptr<CaseReader> reader_;
  const Network& network_;
  std::span<const std::size_t> keys_;    ///< Among the kept columns.
  std::span<const std::size_t> starts_;  ///< Of this sequence and the later ones, in a table.
  std::uint64_t forecast_;
  std::uint64_t forecast_left_ = 0;
  CaseBlock block_;
  std::size_t position_ = 0;
  std::size_t rows_taken_ = 0;
  bool started_ = false;
  std::vector<std::string> name_;  ///< The kept cells of this sequence's first row, with all but the keys blank.
  std::set<std::vector<std::string>> names_;
  std::size_t steps_ = 0;
  std::size_t most_steps_ = 0;
};

}  // namespace qbn

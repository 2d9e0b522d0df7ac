// Where answers go. Every question gives a Heading and then Lines of one shape, so a receiver
// needs to know nothing of the questions.
#pragma once

#include <array>
#include <functional>

#include "compiler/ir/network.h"

namespace qbn {

/// The name of the one number that is a flag: 1 if the line is proved, and otherwise 0.
constexpr std::string_view exact_flag = "exact";

struct Heading {
  /// What each line says about the nodes. Figures says nothing either, and its lines make a table.
  enum class Body : std::uint8_t { None, Assignment, Marginals, Possible, Figures };

  std::string query;
  Body body = Body::None;
  std::vector<NodeId> nodes;
  bool has_errors = false;           ///< Marginals come with standard errors.
  bool many_cases = false;           ///< Lines come from a data file, and some may be impossible.
  std::vector<std::string> labels;   ///< What numbers the lines: `row`, `step`, or `sample` and `step`.
  std::vector<std::string> numbers;  ///< The names of each line's figures, such as `log_evidence`.
  std::vector<std::string> texts;    ///< Likewise, such as `count`.
  std::string list;                  ///< The name of a list of texts on each line, if there is one.
  std::vector<std::string> kept;     ///< Columns carried over from the data.
  std::string remark;                ///< What every reader of these answers should know.

  /// That of `exact_flag` among the numbers, or their count. It is the last.
  [[nodiscard]] std::size_t flag_position() const {
    return numbers.size() - (!numbers.empty() && numbers.back() == exact_flag ? 1 : 0);
  }
};

struct Line {
  std::span<const State> states;   ///< By node.
  std::span<const double> values;  ///< By node and then state: a probability, or 1 for possible.
  std::span<const double> errors;
  std::span<const double> numbers;
  std::span<const std::string> texts;
  std::span<const std::string> list;
  std::span<const std::string> kept;
  std::span<const Diagnostic> notes;      ///< For people only.
  std::array<std::uint64_t, 2> labels{};  ///< From 1.
  bool impossible = false;                ///< The case has no answer.
};

/// Some consecutive lines. Threads fill pages side by side, and commit them in order.
class Page {
 public:
  Page() = default;
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;
  virtual ~Page() = default;

  virtual void add(const Line& line) = 0;
  /// Hands the lines over and leaves the page empty.
  virtual void commit() = 0;
  /// Whether it is time to commit.
  [[nodiscard]] virtual bool full() const = 0;
};

class Answers {
 public:
  Answers() = default;
  Answers(const Answers&) = delete;
  Answers& operator=(const Answers&) = delete;
  virtual ~Answers() = default;

  virtual void begin(const Network& network, Heading heading) = 0;
  virtual std::unique_ptr<Page> page() = 0;
  virtual void end() {}

  virtual void progress(double /*fraction*/) {}
  virtual void statistic(std::string_view /*name*/, const std::string& /*value*/) {}
  virtual void warn(const Diagnostic& /*warning*/) {}

  void add_one(const Line& line) {
    const auto only = page();
    only->add(line);
    only->commit();
  }
};

/// Hands on each line as it is made, so it is for one thread.
class EachLine final : public Answers {
 public:
  explicit EachLine(std::function<void(const Line&)> take) : take_(std::move(take)) {}

  void begin(const Network& /*network*/, Heading /*heading*/) override {}
  std::unique_ptr<Page> page() override { return std::make_unique<Passing>(*this); }

 private:
  struct Passing final : Page {
    explicit Passing(const EachLine& owner) : owner(owner) {}
    void add(const Line& line) override { owner.take_(line); }
    void commit() override {}
    [[nodiscard]] bool full() const override { return false; }
    const EachLine& owner;
  };

  std::function<void(const Line&)> take_;
};

}  // namespace qbn

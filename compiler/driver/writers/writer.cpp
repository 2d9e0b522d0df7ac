#include "compiler/driver/writers/writer.h"

#include <utility>

namespace qbn {

class Writer::TextPage final : public Page {
 public:
  explicit TextPage(Writer& owner) : owner_(owner), format_(*owner.format_) {}

  void add(const Line& line) override { format_.add(line, text_); }
  void commit() override {
    if (!text_.view().empty()) owner_.write(text_.view());
    text_.clear();
    runtime::poll();
  }
  [[nodiscard]] bool full() const override {
    constexpr std::size_t pipe_capacity = 1U << 16U;
    return text_.view().size() >= pipe_capacity;
  }

 private:
  Writer& owner_;
  const Format& format_;
  TextBuffer text_;
};

void Writer::begin(const Network& network, Heading heading) {
  const Style style = output_.style;
  format_ = style == Style::Json  ? make_json_format(network, heading)
            : style == Style::Csv ? make_csv_format(network, heading)
                                  : make_text_format(network, heading, output_.colour);
  header_ = (has_written_ && style != Style::Json ? "\n" : "") + format_->header;
  owes_header_ = heading.many_cases;
  if (style == Style::Csv && !heading.remark.empty()) warn({Severity::Note, {}, heading.remark});
}

std::unique_ptr<Page> Writer::page() { return std::make_unique<TextPage>(*this); }

void Writer::write(std::string_view text) {
  if (!header_.empty()) output_.write(std::exchange(header_, {}));
  if (!text.empty()) output_.write(text);
  has_written_ = true;
}

void Writer::end() {
  if (owes_header_) write({});
  share = 0;
  output_.statistics(std::exchange(statistics_, {}));
}

void Writer::statistic(std::string_view name, const std::string& value) {
  std::erase_if(statistics_, [&](const auto& entry) { return entry.first == name; });
  statistics_.emplace_back(name, value);
}

}  // namespace qbn

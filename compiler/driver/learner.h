// Learning a model's numbers from data.
#pragma once

#include "compiler/driver/model_files.h"
#include "compiler/infer/answers.h"
#include "compiler/learn/corpus.h"
#include "compiler/learn/em.h"

namespace qbn {

class Learner {
 public:
  /// With `refit`, written numbers are learnt too. It is a fault if there is nothing to learn.
  Learner(LoadedModel model, bool refit);

  learn::Parameters parameters;
  bool lists_rounds = true;

  /// The whole of the request's data, in memory. Only a part of larger data may have no rows.
  /// If a column names a param, the Learner keeps its lists for the calls below, and must then stay where it is.
  [[nodiscard]] std::shared_ptr<const CaseTable> read_data(const Request& request, const std::string& weight,
                                                           bool is_part = false) const;
  /// Its first call throws if some rows are impossible.
  [[nodiscard]] learn::Expectation expectation(const std::shared_ptr<const CaseTable>& data, const Request& request,
                                               std::shared_ptr<elimination::Kernels> kernels = {}) const;

  /// Gives a line for each round, if it `lists_rounds`, and then one for the result.
  void fit(const learn::Expectation& expectation, const learn::Labels& labels, const learn::Settings& settings,
           Answers& answers);

  /// Learns from all folds but one and scores that one, for each in turn.
  void cross_validate(const CaseTable& data, const Request& request, const learn::Settings& settings,
                      Answers& answers) const;

  /// Whether `path` is in the format of the model's own text, which then gets the numbers filled in.
  [[nodiscard]] bool keeps_text(const std::string& path) const;
  [[nodiscard]] WrittenModel write(const std::string& path) const;
  /// The model with the present numbers. One that has a text keeps it, with the numbers filled in.
  [[nodiscard]] LoadedModel take_model();

 private:
  [[nodiscard]] CaseTable read_cases(Request request, const std::string& weight) const;
  [[nodiscard]] learn::Expectation expect(const learn::Parameters& numbers,
                                          const std::shared_ptr<const CaseTable>& data,
                                          const learn::Resources& resources) const;
  [[nodiscard]] LoadedModel fill_in(const std::string& path) const;
  /// Builds a model from a text that has been filled in.
  [[nodiscard]] LoadedModel read(const SourcePtr& text) const;
  void note_undetermined(const learn::Labels& labels);
  [[nodiscard]] bool is_for_import(std::string_view definition) const;

  SourcePtr source_;
  Loading loading_;
  bool refit_;
  mutable std::shared_ptr<learn::Corpus> corpus_;  ///< Null unless a column of the last data named a param.
  std::vector<std::string> undetermined_;          ///< The nodes whose numbers the last fit could not determine.
};

}  // namespace qbn

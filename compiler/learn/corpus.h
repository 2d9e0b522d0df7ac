// Data in which each case is a list, such as a sentence, and so needs a network for its length.
//
// A column names a param of the model. The model is built once for each length, with a `?` for each item, and its
// `seen` observations then say which node each item is a state of. So the lists of one length are rows of one table.
// All the networks share the model's named unknowns, and their counts are added up by those.
//
// Such a network's own evidence says what it is for a list to occur, as that its words have a parse. It is therefore
// part of each case, and the likelihood is not conditional on it.
#pragma once

#include "compiler/learn/expectation.h"
#include "compiler/learn/parameters.h"

namespace qbn::learn {

class Corpus {
 public:
  /// Gives the model with a definition such as "words=[?,?]".
  using Build = std::function<Parameters(const std::string& definition)>;

  /// The `model` has the param's own value, and keeps the numbers.
  Corpus(const Parameters& model, std::string param, Build build);

  /// The items of `cell` have spaces between them. `row` is the place of its row in the data.
  void add(std::string_view cell, Location row);

  /// The cases of one length.
  struct Group {
    const Network* network;
    std::shared_ptr<CaseTable> table;  ///< With a column for each item.
    std::vector<std::size_t> rows;     ///< Where each is in the data.
  };
  /// By length. The rows of `data` are among those that were added, and are known by their lines.
  [[nodiscard]] std::map<std::size_t, Group> groups_of(const CaseTable& data) const;

  /// The counts are those of the cells of `model`, whose present numbers each call reads. That may be a copy.
  [[nodiscard]] Expectation expect(const Parameters& model, const CaseTable& data, const Resources& resources);

 private:
  struct Variant {
    Parameters parameters;
    std::vector<NodeId> items;
    std::vector<std::int32_t> shared;  ///< For each parameter, that of the model.
  };

  Variant& variant_for(std::size_t length, Location row);

  const Parameters& model_;
  std::string param_;
  Build build_;
  std::vector<std::int32_t> cells_;                  ///< For each parameter of the model, a cell that uses only it.
  std::map<std::size_t, Variant> variants_;          ///< By length.
  std::map<std::size_t, std::vector<State>> lists_;  ///< By line.
};

}  // namespace qbn::learn

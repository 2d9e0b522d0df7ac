// The classes of Hugin's object-oriented networks, and the flat network that they stand for.
#pragma once

#include "compiler/front/formats/draft.h"

namespace qbn {

/// A plain `net` is one class with no name.
struct NetClass {
  struct Node {
    Word id;
    std::vector<Word> states;
    Notes notes;
    std::string name;  ///< Empty if it is the id.
    Intervals intervals;
  };
  struct Potential {
    Word child;
    std::vector<Word> parents;
    Draft::Definition table;
  };
  struct Instance {
    Word name;
    Word of;
    std::vector<std::pair<Word, Word>> inputs;   ///< An input of that class, and the node here that takes its place.
    std::vector<std::pair<Word, Word>> outputs;  ///< A name here, and the node of that class that it stands for.
  };

  Word name;
  std::vector<Word> inputs;
  std::vector<Node> nodes;
  std::vector<Potential> potentials;
  std::vector<Instance> instances;
};

/// The network is the class that no other uses. The node `x` of an instance `i` is named `i.x`.
void flatten(std::vector<NetClass> classes, Draft& draft);

}  // namespace qbn

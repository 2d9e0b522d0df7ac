// What a Model is made of, and what all the public calls on one share.
#pragma once

#include <qbn/model.h>

#include <mutex>
#include <unordered_map>

#include "compiler/driver/model_files.h"
#include "compiler/infer/answers.h"
#include "compiler/infer/elimination/machine.h"
#include "runtime/interrupt.h"

namespace qbn {

struct ModelData {
  ModelData() = default;
  ModelData(LoadedModel loaded, std::shared_ptr<elimination::Kernels> kernels)
      : loaded(std::move(loaded)), kernels(std::move(kernels)) {}

  /// It keeps its source only until the model is changed.
  LoadedModel loaded;
  /// Compiled code, which is kept from one question to the next.
  std::shared_ptr<elimination::Kernels> kernels = std::make_shared<elimination::Kernels>(Engine::Auto);

  static const ModelData& of(const Model& model) { return *model.data_; }
  static Model wrap(LoadedModel loaded);
  /// The model's network, which no copy shares any more.
  static Network& edit(Model& model);
  /// Moved out if the model has no other copies, and otherwise copied.
  static LoadedModel take(Model model);

  /// The nodes by name. It is built on first use, since most runs never look a name up.
  std::unordered_map<std::string, NodeId>& ids();

 private:
  std::once_flag is_indexed_;
  std::unordered_map<std::string, NodeId> ids_;
};

inline const Network& network_of(const Model& model) { return ModelData::of(model).loaded.network; }
inline Network take_network(Model model) { return ModelData::take(std::move(model)).network; }

/// Runs `work` so that `progress` can stop it. `share` is what `progress` is told.
template <class Work>
auto watched(const Progress& progress, const Work& work, const std::atomic<double>& share = 0) {
  runtime::Interrupt interrupt([&] { return progress(share); });
  const runtime::Interrupt::Scope scope(progress ? &interrupt : nullptr);
  try {
    return work();
  } catch (const runtime::Interrupted&) {
    throw Error(Status::Cancelled, {}, "cancelled");
  }
}

/// A receiver that remembers how much of the work is done, for `watched`.
class WatchedAnswers : public Answers {
 public:
  std::atomic<double> share = 0;

  void progress(double fraction) override { share = fraction; }
};

}  // namespace qbn

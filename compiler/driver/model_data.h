// What the public classes are made of, and what all their calls share.
#pragma once

#include <qbn/model.h>

#include <unordered_map>

#include "compiler/driver/api.h"
#include "compiler/infer/elimination/machine.h"
#include "runtime/interrupt.h"

namespace qbn {

struct ModelData {
  /// It has a source only while its text still says all of it.
  LoadedModel loaded;
  std::shared_ptr<elimination::Kernels> kernels = std::make_shared<elimination::Kernels>(Engine::Auto);
  /// Beside the nodes, so that adding or finding one does not take longer as they grow.
  std::unordered_map<std::string, NodeId> ids;

  static const ModelData& of(const Model& model) { return *model.data_; }
  static Model wrap(LoadedModel loaded);
  /// The model's network, which no copy shares any more.
  static Network& edit(Model& model);
};

inline const Network& network_of(const Model& model) { return ModelData::of(model).loaded.network; }

/// Runs `work` so that `progress` can stop it. `share` is what it is told.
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

}  // namespace qbn

#include "compiler/infer/emit/build.h"

#include "compiler/codegen/object.h"

namespace qbn::emitter {

BuiltModel build_object(const Signature& signature, const CaseProgram& written, const std::string& name,
                        const BuildOptions& options) {
  ObjectPlan plan{.result = FirstFault, .workspace_bytes = sizeof(double) * written.workspace_size};
  for (int buffer = Work; buffer <= Cells; ++buffer)
    plan.workspace[buffer] = sizeof(double) * written.offsets.at(buffer - Work);
  for (int buffer = ScaledWords; buffer < BufferCount; ++buffer)
    plan.constants[buffer] = written.constant(static_cast<BufferId>(buffer));
  constexpr int rows = ObjectPlan::count;
  constexpr int workspace = ObjectPlan::own_workspace;
  if (signature.network.is_dynamic()) {
    plan.exports = {{name + "_init", "start", {Memory}, 0, false},
                    {name + "_step", "rows", {Memory, Inputs, Outputs}},
                    {name + "_step_in", "rows", {workspace, Memory, Inputs, Outputs}}};
  } else {
    plan.exports = {{name + "_marginals", "rows", {Inputs, rows, Outputs}},
                    {name + "_marginals_in", "rows", {workspace, Inputs, rows, Outputs, Statuses}, 1}};
  }
  return {compile_object(written.program, plan, options.target, options.cpu), write_header(signature, written, name)};
}

}  // namespace qbn::emitter

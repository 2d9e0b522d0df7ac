// The public C++ interface, name for name. The package around it adds only names and frames.
//
// Long calls release the GIL, having copied the Model, which another thread may then change.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <qbn/qbn.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "compiler/support/stopwatch.h"

namespace nb = nanobind;

template <>
struct nb::detail::type_caster<qbn::NodeId> {
  NB_TYPE_CASTER(qbn::NodeId, const_name("int"))  // NOLINT(readability-identifier-naming)

  bool from_python(handle source, std::uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    std::uint32_t index = 0;
    const bool fits = try_cast(source, index);
    value = qbn::NodeId(index);
    return fits;
  }
  static handle from_cpp(qbn::NodeId node, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return PyLong_FromUnsignedLong(node);
  }
};

namespace {

using namespace qbn;

template <class T>
using Array = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::vector<double> to_vector(const Array<double>& array) { return {array.data(), array.data() + array.size()}; }

nb::object to_array(std::vector<double> values) {
  return nb::ndarray<nb::numpy, double>(values.data(), {values.size()}).cast(nb::rv_policy::copy);
}

template <auto member>
auto view(Answer& answer) {
  auto& items = answer.*member;
  return nb::ndarray<nb::numpy, typename std::decay_t<decltype(items)>::value_type>(items.data(), {items.size()});
}

/// Lets Ctrl-C through, and then tells `user`, who stops the work by raising.
Progress interruptible(std::function<void(double)> user = {}) {
  return [user = std::move(user)](double share) {
    const nb::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (user) user(share);
    return true;
  };
}

template <class Work>
auto released(const Model& shared, const Work& work) {
  const Model model = shared;  // NOLINT(performance-unnecessary-copy-initialization)
  const nb::gil_scoped_release free;
  return work(model);
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    try {
      const nb::object raised =
          nb::module_::import_("qbn.errors").attr("from_status")(static_cast<int>(error.status()), error.diagnostics());
      PyErr_SetObject(raised.type().ptr(), raised.ptr());
    } catch (nb::python_error& interrupt) {
      interrupt.restore();
    }
  }
}

/// Marginals as nested dictionaries, with the keys made once.
class Marginals {
 public:
  Marginals(const Model& model, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs)
      : query_(released(model, [&](const Model& own) {
          return CompiledQuery(own, "marginals", inputs, outputs, {Engine::Auto, {}, interruptible()});
        })) {
    for (const NodeId node : query_.outputs()) {
      std::vector<nb::object>& keys = keys_.emplace_back(1, nb::cast(model.name(node)));
      for (const std::string& state : model.states(node)) keys.push_back(nb::cast(state));
    }
  }

  [[nodiscard]] bool has_plan(bool with_blanks) const { return query_.has_plan(with_blanks); }

  /// None if the evidence is impossible.
  [[nodiscard]] nb::object run(const std::vector<State>& inputs) const {
    std::vector<double> values(query_.output_size());
    if (const nb::gil_scoped_release free; std::isinf(query_.run(inputs, values))) values.clear();
    if (values.empty()) return nb::none();
    nb::dict all;
    auto value = values.begin();
    for (const std::vector<nb::object>& keys : keys_) {
      nb::dict own;
      for (const nb::object& state : std::span(keys).subspan(1)) own[state] = *value++;
      all[keys[0]] = own;
    }
    return all;
  }

 private:
  CompiledQuery query_;
  std::vector<std::vector<nb::object>> keys_;
};

/// `count` or `possible`, with every node as an input.
class Choices {
 public:
  /// It is cancelled if compiling takes longer than that.
  Choices(const Model& model, const std::string& question, const std::vector<std::string>& inputs, double seconds)
      : query_(released(model, [&](const Model& own) {
          const auto in_time = [seconds, watch = Stopwatch(), goes_on = interruptible()](double share) {
            return goes_on(share) && watch.seconds() < seconds;
          };
          return CompiledQuery(own, question, inputs, {}, {Engine::Auto, {}, in_time});
        })) {}

  [[nodiscard]] std::string count(const std::vector<State>& inputs) const {
    const nb::gil_scoped_release free;
    return query_.count(inputs);
  }

  /// Empty if the evidence is impossible.
  [[nodiscard]] std::vector<double> possible(const std::vector<State>& inputs) const {
    const nb::gil_scoped_release free;
    std::vector<double> flags(query_.output_size());
    return std::isinf(query_.run(inputs, flags)) ? std::vector<double>{} : flags;
  }

 private:
  CompiledQuery query_;
};

void set_table(Options& options, std::vector<NodeId> nodes, const std::vector<Array<State>>& columns, std::size_t rows,
               std::vector<std::size_t> starts, std::uint64_t first_row, std::vector<std::vector<State>> sets,
               const Array<double>& weights) {
  CaseTable table{.nodes = std::move(nodes),
                  .rows = rows,
                  .cells = std::vector<State>(rows * columns.size()),
                  .starts = std::move(starts),
                  .first_row = first_row,
                  .sets = std::move(sets),
                  .weights = to_vector(weights)};
  for (const Array<State>& column : columns) {
    if (column.size() != rows) throw nb::value_error("the columns differ in length");
  }
  for (std::size_t r = 0; r < rows; ++r) {
    for (std::size_t c = 0; c < columns.size(); ++c) table.cells[r * columns.size() + c] = columns[c].data()[r];
  }
  options.request.table = std::make_shared<const CaseTable>(std::move(table));
}

void bind_options(nb::module_& m) {
  using Kind = Option::Values::Kind;
  nb::enum_<Kind>(m, "Kind")
      .value("SWITCH", Kind::Switch)
      .value("TEXT", Kind::Text)
      .value("LIST", Kind::List)
      .value("CHOICE", Kind::Choice)
      .value("WHOLE", Kind::Whole)
      .value("REAL", Kind::Real)
      .value("SIZE", Kind::Size);
  nb::class_<Option>(m, "Option")
      .def_ro("name", &Option::name)
      .def_prop_ro("kind", [](const Option& self) { return self.values.kind; })
      .def_prop_ro("least", [](const Option& self) { return self.values.least; })
      .def_prop_ro("most", [](const Option& self) { return self.values.most; })
      .def_prop_ro("choices", [](const Option& self) {
        return std::vector(self.values.choices.begin(), self.values.choices.end());
      });
  // By the name of a command or of a question, less the command line's own.
  m.def("options_by_call", [] {
    std::map<std::string_view, std::vector<Option>> calls;
    const std::vector<QuestionInfo> questions = all_questions();
    for (const Option& option : all_options()) {
      if (option.part == Option::Part::Program) continue;
      for (std::size_t i = 0; i < command_names.size(); ++i) {
        if (option.is_for(static_cast<Command>(i))) calls[command_names.at(i)].push_back(option);
      }
      for (const QuestionInfo& question : questions) {
        if (std::ranges::count(question.options, option.name) > 0) calls[question.name].push_back(option);
      }
    }
    return calls;
  });
  nb::class_<Options>(m, "Request")
      .def(
          "__init__",
          [](Options* self, std::function<void(double)> progress) {
            new (self) Options{{.threads = core_count(), .progress = interruptible(std::move(progress))}};
          },
          nb::arg("progress").none())
      .def("set", &Options::set)
      .def("set_table", set_table);
}

void bind_answers(nb::module_& m) {
  nb::class_<Diagnostic>(m, "Diagnostic")
      .def_prop_ro("severity", [](const Diagnostic& self) { return static_cast<int>(self.severity); })
      .def_ro("message", &Diagnostic::message)
      .def_ro("file", &Diagnostic::file)
      .def_ro("line", &Diagnostic::line)
      .def_ro("column", &Diagnostic::column)
      .def("__str__", [](const Diagnostic& self) { return to_text(self); });
  nb::class_<Columns::Node>(m, "Node").def_ro("name", &Columns::Node::name).def_ro("states", &Columns::Node::states);
  nb::class_<Columns>(m, "Columns")
      .def_ro("question", &Columns::question)
      .def_ro("nodes", &Columns::nodes)
      .def_ro("states", &Columns::states)
      .def_ro("values", &Columns::values)
      .def_ro("errors", &Columns::errors)
      .def_ro("labels", &Columns::labels)
      .def_ro("numbers", &Columns::numbers)
      .def_ro("texts", &Columns::texts)
      .def_ro("kept", &Columns::kept)
      .def_ro("list", &Columns::list)
      .def_ro("remark", &Columns::remark);
  nb::class_<Answer>(m, "Answer")
      .def_prop_ro("columns", [](const Answer& self) { return self.columns.get(); })
      .def_ro("lines", &Answer::lines)
      .def_prop_ro("states", view<&Answer::states>)
      .def_prop_ro("values", view<&Answer::values>)
      .def_prop_ro("errors", view<&Answer::errors>)
      .def_prop_ro("labels", view<&Answer::labels>)
      .def_prop_ro("numbers", view<&Answer::numbers>)
      .def_prop_ro("impossible", view<&Answer::impossible>)
      .def_ro("texts", &Answer::texts)
      .def_ro("kept", &Answer::kept)
      .def_ro("lists", &Answer::lists)
      .def_ro("notes", &Answer::notes);
  nb::class_<AnswerStream>(m, "AnswerStream")
      .def("__init__", [](AnswerStream* self, const Model& model,
                          const Options& given) { new (self) AnswerStream(model, given.request); })
      .def("next", &AnswerStream::next, nb::call_guard<nb::gil_scoped_release>());
  nb::class_<Fit>(m, "Fit")
      .def_ro("model", &Fit::model)
      .def_ro("report", &Fit::report)
      .def_prop_ro("parameters", [](const Fit& self) { return to_array(self.parameters); });
}

void bind_model(nb::module_& m) {
  const auto slice = [](bool initial) { return initial ? Model::Slice::First : Model::Slice::Later; };
  nb::class_<Model>(m, "Model")
      .def(nb::init<>())
      .def(nb::init<const Model&>())
      .def_static(
          "load",
          [](const std::string& path, std::vector<std::string> definitions, bool from_disk) {
            return Model::load(path, {std::move(definitions), {}, from_disk, interruptible()});
          },
          nb::call_guard<nb::gil_scoped_release>())
      .def_static("parse",
                  [](const nb::bytes& text, std::string name, std::vector<std::string> definitions,
                     const nb::dict& files, bool from_disk) {
                    LoadOptions options{std::move(definitions), {}, from_disk, interruptible()};
                    for (const auto& [path, held] : files)
                      options.files[nb::cast<std::string>(path)] = {nb::bytes(held).c_str(), nb::len(held)};
                    std::string bytes(text.c_str(), text.size());
                    const nb::gil_scoped_release free;
                    return Model::parse(std::move(bytes), std::move(name), options);
                  })
      .def("files",
           [](const Model& self) {
             std::vector<std::pair<std::string, nb::bytes>> all;
             for (const auto& [name, text] : self.files()) all.emplace_back(name, nb::bytes(text.data(), text.size()));
             return all;
           })
      .def("warnings", &Model::warnings)
      .def("is_dynamic", &Model::is_dynamic)
      .def("size", &Model::size)
      .def("node", &Model::node)
      .def("state", &Model::state)
      .def("find_state", &Model::find_state)
      .def("has_intervals", &Model::has_intervals)
      .def("passes_over", &Model::passes_over)
      .def("intervals_of",
           [](const Model& self, NodeId node, const Array<double>& numbers) {
             constexpr State outside = -2;
             std::vector<double> states = to_vector(numbers);
             for (double& each : states) each = self.interval_of(node, each).value_or(outside);
             return to_array(std::move(states));
           })
      .def("name", &Model::name)
      .def("states", &Model::states)
      .def("parents", [=](const Model& self, NodeId node, bool initial) { return self.parents(node, slice(initial)); })
      .def("table",
           [=](const Model& self, NodeId node, bool initial) { return to_array(self.table(node, slice(initial))); })
      .def("set_table", [=](Model& self, NodeId node, const Array<double>& table,
                            bool initial) { self.set_table(node, to_vector(table), slice(initial)); })
      .def("add_node",
           [](Model& self, std::string name, std::vector<std::string> states, std::vector<NodeId> parents,
              const Array<double>& table) {
             return self.add_node(std::move(name), std::move(states), std::move(parents), to_vector(table));
           })
      .def("observe", nb::overload_cast<NodeId, State>(&Model::observe))
      .def("intervene", nb::overload_cast<NodeId, State>(&Model::intervene))
      .def("add_likelihood", nb::overload_cast<NodeId, std::vector<double>>(&Model::add_likelihood))
      .def("observe_text", nb::overload_cast<const std::string&>(&Model::observe))
      .def("intervene_text", nb::overload_cast<const std::string&>(&Model::intervene))
      .def("add_likelihood_text", nb::overload_cast<const std::string&>(&Model::add_likelihood))
      .def("unrolled", &Model::unrolled)
      .def("text",
           [](const Model& self, const std::string& name) {
             return released(self, [&](const Model& own) { return own.text(name, interruptible()); });
           })
      .def("save", [](const Model& self, const std::string& path) {
        released(self, [&](const Model& own) { own.save(path, interruptible()); });
      });
}

void bind_compiled(nb::module_& m) {
  nb::class_<Marginals>(m, "Marginals")
      .def(nb::init<const Model&, const std::vector<std::string>&, const std::vector<std::string>&>())
      .def("has_plan", &Marginals::has_plan)
      .def("run", &Marginals::run);
  nb::class_<Choices>(m, "Choices")
      .def(nb::init<const Model&, const std::string&, const std::vector<std::string>&, double>())
      .def("count", &Choices::count)
      .def("possible", &Choices::possible);
  nb::class_<Filter>(m, "Filter")
      .def("__init__",
           [](Filter* self, const Model& model, const std::vector<std::string>& inputs,
              const std::vector<std::string>& outputs) {
             released(model, [&](const Model& own) { new (self) Filter(own, inputs, outputs, {Engine::Auto}); });
           })
      .def("inputs", &Filter::inputs)
      .def("outputs", &Filter::outputs)
      .def("restart", &Filter::restart)
      .def("step", [](Filter& self, const std::vector<State>& inputs) {
        std::vector<double> values(self.output_size());
        const double logarithm = self.step(inputs, values);
        return std::pair(logarithm, std::move(values));
      });
  nb::class_<Controller>(m, "Controller")
      .def("__init__",
           [](Controller* self, const Model& model, const Options& given) {
             released(model, [&](const Model& own) { new (self) Controller(own, given.request); });
           })
      .def("action", &Controller::action)
      .def("sensors", &Controller::sensors)
      .def("restart", &Controller::restart)
      .def(
          "act",
          [](Controller& self, const std::vector<State>& sensors, std::optional<State> taken) {
            return self.act(sensors, taken);
          },
          nb::arg("sensors"), nb::arg("taken").none(), nb::call_guard<nb::gil_scoped_release>());
}

void bind_functions(nb::module_& m) {
  m.def("ask", [](const Model& model, const Options& given) {
    return released(model, [&](const Model& own) { return ask(own, given.request); });
  });
  m.def("fit", [](const Model& model, const Options& given) {
    return released(model, [&](const Model& own) { return fit(own, given.request, given.learning); });
  });
  using Column = std::tuple<std::string, std::vector<std::string>, Array<State>>;
  m.def("learn", [](const std::vector<Column>& given, const Options& options) {
    std::vector<RawColumn> columns;
    columns.reserve(given.size());
    for (const auto& [name, values, cells] : given)
      columns.push_back({name, values, {cells.data(), cells.data() + cells.size()}});
    const nb::gil_scoped_release free;
    Learnt learnt = learn_model(options.request, options.learning, options.structure, std::move(columns));
    return std::tuple(std::move(learnt.text), std::move(learnt.report));
  });
  m.def("fit_by_parts", [](const Model& model, const nb::callable& sum, const Options& given) {
    const CountSum counts = [&](std::span<const double> parameters) {
      const nb::gil_scoped_acquire held;
      return to_vector(nb::cast<Array<double>>(sum(to_array({parameters.begin(), parameters.end()}))));
    };
    return released(model, [&](const Model& own) { return fit(own, counts, given.request, given.learning); });
  });
  m.def("expected_counts", [](const Model& model, const Array<double>& parameters, const Options& given) {
    return to_array(released(model, [&](const Model& own) {
      return expected_counts(own, to_vector(parameters), given.request, given.learning);
    }));
  });
  m.def("with_parameters", [](const Model& model, const Array<double>& parameters, bool refit) {
    return released(model, [&](const Model& own) { return with_parameters(own, to_vector(parameters), {refit}); });
  });
  m.def("check", [](const Model& model, bool restricted) {
    return released(model, [&](const Model& own) { return check(own, restricted, interruptible()); });
  });
  m.def("test_assertions", [](const Model& model, const Options& given) {
    return released(model, [&](const Model& own) { return test_assertions(own, given.request); });
  });
  m.def(
      "draw",
      [](const Model& model, bool svg, const Options& given, std::optional<std::uint64_t> solution) {
        return released(model, [&](const Model& own) { return draw(own, svg, given.request, solution); });
      },
      nb::arg("model"), nb::arg("svg"), nb::arg("request"), nb::arg("solution").none());
}

}  // namespace

NB_MODULE(_core, m) {  // NOLINT(performance-unnecessary-value-param)
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  bind_options(m);
  bind_model(m);
  bind_answers(m);
  bind_compiled(m);
  bind_functions(m);
}

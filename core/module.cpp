// The Python module lifebelt.model.trees._core. Its types are in _core.pyi.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include "json_columns.hpp"
#include "scorer.hpp"
#include "shap_tables.hpp"

namespace nb = nanobind;
using namespace lifebelt;
using namespace nb::literals;

namespace {

using Codes = nb::ndarray<const double, nb::ndim<2>, nb::device::cpu>;
using Record = nb::ndarray<const double, nb::ndim<1>, nb::device::cpu>;
template <class T> using Result = nb::ndarray<nb::numpy, T>;

Matrix view(const Codes &codes) {
  return {codes.data(), codes.shape(0), codes.shape(1), std::ptrdiff_t(codes.stride(0)),
          std::ptrdiff_t(codes.stride(1))};
}

// A new array, filled by `fill` in about `steps` steps for each row.
template <class T, class Fill>
Result<T> computed(std::initializer_list<Size> shape, Size steps, Fill fill) {
  Size size = 1;
  for (const Size length : shape)
    size *= length;
  T *data = new T[size];
  nb::capsule owner(data, [](void *held) noexcept { delete[] static_cast<T *>(held); });
  {
    // Getting the GIL back from a busy thread takes longer than a small job.
    std::optional<nb::gil_scoped_release> released;
    if (*shape.begin() * steps > 20'000)
      released.emplace();
    fill(data);
  }
  return Result<T>(data, shape, owner);
}

Result<double> totals(const Scorer &scorer, Records records) {
  return computed<double>({records.codes.rows}, scorer.forest.trees(),
                          [&](double *out) { scorer.totals(records, out); });
}

template <class To, class From>
Result<To> gather(const Scorer &scorer, const Codes &codes, const std::vector<From> &by_leaf) {
  const Size trees = scorer.forest.trees();
  return computed<To>({codes.shape(0), trees}, trees,
                      [&](To *out) { scorer.gather({view(codes)}, by_leaf, out); });
}

nb::bytes as_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

nb::tuple factor_tensor(nb::bytes data, Size count) {
  const Texts texts = length_prefixed({data.c_str(), data.size()}, count);
  const auto text_in = [&](Size row) { return texts[row]; };
  Texts distinct;
  auto places = computed<std::int64_t>(
      {count}, 1, [&](std::int64_t *out) { distinct = factor(count, text_in, out); });
  nb::list values;
  for (const std::string_view text : distinct)
    values.append(as_bytes(text));
  return nb::make_tuple(values, places.cast());
}

} // namespace

NB_MODULE(_core, module) {
  using Indices = std::vector<Index>;
  using Children = std::vector<std::int32_t>;
  using Numbers = std::vector<double>;
  const auto without_gil = nb::call_guard<nb::gil_scoped_release>();
  nb::set_leak_warnings(false); // a model may well live until the interpreter ends

  module.def("has_avx2", has_avx2);
  module.def("factor_tensor", factor_tensor);
  nb::exception<shap::TooLarge>(module, "TooLarge");

  nb::class_<Split>(module, "Split")
      .def("__init__", [](Split *split, Index input, Index column, nb::bytes goes_right) {
        const auto *bits = static_cast<const std::uint8_t *>(goes_right.data());
        new (split) Split{input, column, {bits, bits + goes_right.size()}};
      });

  nb::class_<Tree>(module, "Tree")
      .def(nb::init<Indices, Children, Children, Numbers, Numbers, Numbers>());

  nb::class_<Forest>(module, "Forest")
      .def(nb::init<std::vector<Numbers>, const std::vector<Split> &, const std::vector<Tree> &>(),
           without_gil);

  nb::class_<Scorer>(module, "Scorer")
      .def(nb::init<const Forest &, bool, bool>(), "forest"_a, "walk"_a = false,
           "portable"_a = false, nb::keep_alive<1, 2>(), without_gil)
      .def_prop_ro("trees", [](const Scorer &self) { return self.forest.trees(); })
      .def_prop_ro("walked_trees", &Scorer::walked_trees)
      .def("totals", [](const Scorer &self, Codes codes) { return totals(self, {view(codes)}); })
      .def("varied_totals",
           [](const Scorer &self, Record record, Size first_input, Codes codes) {
             require(record.size() == self.forest.inputs(), "the record does not fit the inputs");
             const Matrix common{record.data(), 1, record.size(), 0,
                                 std::ptrdiff_t(record.stride(0))};
             return totals(self, {view(codes), first_input, &common});
           })
      .def("contributions",
           [](const Scorer &self, Codes codes) {
             return gather<double>(self, codes, self.forest.values);
           })
      .def("leaves", [](const Scorer &self, Codes codes) {
        return gather<std::int32_t>(self, codes, self.forest.lightgbm_leaves);
      });

  nb::class_<shap::Tables>(module, "ShapTables")
      .def(nb::init<const Forest &, Indices, Size, bool>(), "forest"_a, "feature_of"_a,
           "most_bytes"_a, "portable"_a = false, nb::keep_alive<1, 2>(), without_gil)
      .def_ro("size", &shap::Tables::size)
      .def("values", [](const shap::Tables &self, Codes codes) {
        return computed<double>({codes.shape(0), self.features}, self.size,
                                [&](double *out) { self.values({view(codes)}, out); });
      });

  nb::class_<json::Columns>(module, "JsonColumns")
      .def(
          "__init__",
          [](json::Columns *self, nb::bytes text) {
            new (self) json::Columns({text.c_str(), text.size()});
          },
          nb::keep_alive<1, 2>())
      .def_prop_ro("rows", &json::Columns::rows)
      .def("keys", [](const json::Columns &self) { return as_bytes(self.keys()); })
      .def("numbers",
           [](const json::Columns &self, Size column) {
             bool is_plain = false;
             auto numbers = computed<double>(
                 {self.rows()}, 1, [&](double *out) { is_plain = self.numbers(column, out); });
             return is_plain ? nb::object(numbers.cast()) : nb::none();
           })
      .def("factor", [](const json::Columns &self, Size column) {
        std::string distinct;
        auto places = computed<std::int64_t>(
            {self.rows()}, 1, [&](std::int64_t *out) { distinct = self.factor(column, out); });
        return nb::make_tuple(as_bytes(distinct), places.cast());
      });
}

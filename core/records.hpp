// Records, turned a block at a time from codes into intervals.
#pragma once

#include <algorithm>

#include "forest.hpp"

namespace lifebelt {

// A view of (rows, width) codes, with steps counted in elements.
struct Matrix {
  const double *data;
  Size rows, width;
  std::ptrdiff_t row_step, column_step;

  double operator()(Size row, Size column) const {
    return data[std::ptrdiff_t(row) * row_step + std::ptrdiff_t(column) * column_step];
  }
};

// `codes` hold the inputs from `first_input` on. Any others are those of the record `common`.
struct Records {
  Matrix codes;
  Size first_input = 0;
  const Matrix *common = nullptr;
};

struct Block {
  static constexpr Size MOST_ROWS = 512;
  Size first_row, rows, inputs;
  const Index *intervals;

  const Index *operator[](Size row) const { return intervals + row * inputs; }
};

// A binary search of several codes together, with no branch to mispredict. NaN comes last.
template <Size COUNT>
void search(const std::vector<double> &edges, const Matrix &codes, Size row, Size column,
            Index *out, Size out_step) {
  double code[COUNT];
  Size first[COUNT]{};
  for (Size each = 0; each < COUNT; ++each)
    code[each] = codes(row + each, column);
  for (Size candidates = edges.size() + 1; candidates > 1; candidates -= candidates / 2) {
    const Size half = candidates / 2;
    for (Size each = 0; each < COUNT; ++each)
      first[each] += half * !(code[each] <= edges[first[each] + half - 1]);
  }
  for (Size each = 0; each < COUNT; ++each)
    out[each * out_step] = Index(first[each]);
}

template <class Visit> void for_each_block(const Forest &forest, Records records, Visit visit) {
  const auto [codes, first_input, common] = records;
  const Size inputs = forest.inputs();
  require(common ? first_input <= inputs && codes.width <= inputs - first_input
                 : first_input == 0 && codes.width == inputs,
          "the records do not fit the inputs");
  std::vector<Index> intervals(std::min(codes.rows, Block::MOST_ROWS) * inputs);
  if (common && !intervals.empty()) {
    for (Size input = 0; input < inputs; ++input)
      search<1>(forest.edges[input], *common, 0, input, &intervals[input], 0);
    for (Size at = inputs; at < intervals.size(); at += inputs)
      std::copy_n(intervals.begin(), inputs, intervals.begin() + at);
  }
  for (Size start = 0; start < codes.rows; start += Block::MOST_ROWS) {
    const Size rows = std::min(codes.rows - start, Block::MOST_ROWS);
    for (Size column = 0, input = first_input; column < codes.width; ++column, ++input) {
      const std::vector<double> &edges = forest.edges[input];
      Size row = 0;
      for (; row + 8 <= rows; row += 8)
        search<8>(edges, codes, start + row, column, &intervals[row * inputs + input], inputs);
      for (; row < rows; ++row)
        search<1>(edges, codes, start + row, column, &intervals[row * inputs + input], inputs);
    }
    visit(Block{start, rows, inputs, intervals.data()});
  }
}

} // namespace lifebelt

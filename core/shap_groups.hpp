// The groups of leaves that share a table of TreeSHAP values.
//
// A leaf's share of the values depends only on which of its path's columns a record satisfies. With
// z the share of training rows that satisfy a column's conditions, and o 1 or 0 for the record,
// column i gets
//
//   value * (o_i - z_i) * the integral over t from 0 to 1 of prod(t * o_j + (1 - t) * z_j, j != i)
//
// Neighbouring leaves form a group. To a group each input is in one of a few states, and its table
// has a row for every combination of them.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "forest.hpp"

namespace lifebelt::shap {

// The conditions that one leaf's path puts on one of LightGBM's columns.
struct Condition {
  Index input, column;
  std::vector<std::uint8_t> passes; // by the input's interval
  double share;                     // of training rows
};

struct Leaf {
  double value;
  std::vector<Condition> tests;
};

struct Point {
  double place, weight;
};

// Gauss-Legendre points on [0, 1], by Newton's method. They integrate degree 2n - 1 exactly.
inline std::vector<Point> quadrature(Size n) {
  std::vector<Point> points;
  for (Size root = 0; root < n; ++root) {
    double x = std::cos(std::numbers::pi * (root + 0.75) / (n + 0.5)), slope = 1;
    for (int step = 0; step < 6; ++step) {
      double legendre = 1, previous = 0;
      for (Size k = 1; k <= n; ++k)
        previous = std::exchange(legendre, ((2 * k - 1) * x * legendre - (k - 1) * previous) / k);
      slope = n * (x * legendre - previous) / (x * x - 1);
      x -= legendre / slope;
    }
    points.push_back({(x + 1) / 2, 1 / ((1 - x * x) * slope * slope)});
  }
  return points;
}

// The states that a group tells apart in one input.
struct States {
  Index input;
  std::vector<Index> of_interval;
  std::vector<Index> examples; // by state: one of its intervals

  // Intervals stay in one state only if this test treats them alike too.
  void refine(const Condition &test) {
    std::vector<Index> renumbered(2 * examples.size(), UINT32_MAX);
    examples.clear();
    for (Index interval = 0; interval < of_interval.size(); ++interval) {
      Index &state = renumbered[2 * of_interval[interval] + test.passes[interval]];
      if (state == UINT32_MAX) {
        state = Index(examples.size());
        examples.push_back(interval);
      }
      of_interval[interval] = state;
    }
  }
};

struct Group {
  std::vector<Leaf> leaves;
  std::vector<States> inputs;

  // A double, because the product may be beyond any integer.
  static double rows_of(const std::vector<States> &inputs) {
    double rows = 1;
    for (const States &states : inputs)
      rows *= states.examples.size();
    return rows;
  }

  std::vector<States> inputs_with(const Leaf &leaf) const {
    Group joined{{}, inputs};
    for (const Condition &test : leaf.tests) {
      const Size place = joined.place_of(test.input);
      if (place == joined.inputs.size())
        joined.inputs.push_back({test.input, std::vector<Index>(test.passes.size()), {0}});
      joined.inputs[place].refine(test);
    }
    return std::move(joined.inputs);
  }

  // (rows, inputs). The first input's state changes fastest.
  std::vector<double> table() const {
    const Size rows = Size(rows_of(inputs)), width = inputs.size();
    std::vector<double> table(rows * width);
    for (const Leaf &leaf : leaves) {
      const std::vector<Point> points = quadrature((leaf.tests.size() + 1) / 2);
      std::vector<Size> places, state(width);
      for (const Condition &test : leaf.tests)
        places.push_back(place_of(test.input));
      std::vector<double> passed(places.size()), factors(passed), before(passed);
      for (Size row = 0; row < rows; ++row) {
        for (Size i = 0; i < places.size(); ++i)
          passed[i] = leaf.tests[i].passes[inputs[places[i]].examples[state[places[i]]]];
        for (const auto [t, weight] : points) {
          double product = leaf.value * weight, after = 1;
          for (Size i = 0; i < places.size(); ++i) {
            before[i] = product;
            product *= factors[i] = t * passed[i] + (1 - t) * leaf.tests[i].share;
          }
          for (Size i = places.size(); i-- > 0; after *= factors[i])
            table[row * width + places[i]] += (passed[i] - leaf.tests[i].share) * before[i] * after;
        }
        for (Size i = 0; i < width && ++state[i] == inputs[i].examples.size(); ++i)
          state[i] = 0;
      }
    }
    return table;
  }

private:
  Size place_of(Index input) const {
    const auto is_it = [&](const States &states) { return states.input == input; };
    return std::find_if(inputs.begin(), inputs.end(), is_it) - inputs.begin();
  }
};

} // namespace lifebelt::shap

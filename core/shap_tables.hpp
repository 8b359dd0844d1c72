// Exact TreeSHAP values: a record adds up one row from each group's table.
#pragma once

#include <array>

#include "instructions.hpp"
#include "records.hpp"
#include "shap_groups.hpp"

namespace lifebelt::shap {

struct TooLarge : std::length_error {
  TooLarge() : std::length_error("the tables would take too much memory or time") {}
};

class Tables {
public:
  const Forest &forest;
  const Size features;
  Size size = 0; // values summed for one record

  // `feature_of` has each input's place in the result. Throws TooLarge.
  Tables(const Forest &trees, std::vector<Index> feature_of, Size most_bytes, bool portable)
      : forest(trees), features(feature_of.empty() ? 0 : Size(std::ranges::max(feature_of)) + 1),
        feature_of_(std::move(feature_of)), bytes_left_(most_bytes), portable_(portable) {
    require(feature_of_.size() == forest.inputs(), "each input needs a feature");
    for (Size tree = 0; tree < forest.trees(); ++tree) {
      Group group;
      descend(forest.roots[tree], 0, {}, group);
      add(group);
    }
  }

  // `out` is (records, features). The order of the sums is fixed, so batching changes no value.
  void values(Records records, double *out) const {
    std::fill_n(out, records.codes.rows * features, 0.0);
    for_each_block(forest, records, [&](const Block &block) {
      for (const Tile &tile : tiles_)
        dispatch(portable_,
                 [&]<class>() { look_up(tile, block, out + block.first_row * features); });
    });
  }

private:
  static constexpr Size TILE = 32; // groups, whose row numbers fill a cache line
  static constexpr Size MOST_DEPTH = 256;
  static constexpr double MOST_ROWS = 65'536;       // so that a row's number fits 16 bits
  static constexpr double ROWS_WORTH_SHARING = 256; // merge up to here, even at a cost in memory
  using RowNumbers = std::array<std::uint16_t, TILE>;
  struct Table {
    std::vector<Index> features; // by column
    std::vector<double> cells;
  };
  struct Steps {
    Index input;
    std::vector<RowNumbers> by_interval; // what it adds to each group's row number
  };
  struct Tile {
    std::vector<Table> tables;
    std::vector<Steps> steps;
  };

  std::vector<Index> feature_of_;
  std::vector<Tile> tiles_;
  double bytes_left_, operations_left_ = 4e9; // some seconds
  bool portable_;

  void look_up(const Tile &tile, const Block &block, double *out) const {
    for (Size row = 0; row < block.rows; ++row, out += features) {
      RowNumbers numbers{};
      for (const auto &[input, by_interval] : tile.steps) {
        const RowNumbers step = by_interval[block[row][input]];
        for (Size group = 0; group < TILE; ++group)
          numbers[group] += step[group];
      }
      for (Size group = 0; group < tile.tables.size(); ++group) {
        const Table &table = tile.tables[group];
        const double *cell = table.cells.data() + numbers[group] * table.features.size();
        for (const Index feature : table.features)
          out[feature] += *cell++;
      }
    }
  }

  static void spend(double &left, double amount) {
    if ((left -= amount) < 0)
      throw TooLarge();
  }

  // Gathers the leaves under `at` into groups. `tests` are those on the way there.
  void descend(Index at, Size depth, const std::vector<Condition> &tests, Group &group) {
    const Node &node = forest.nodes[at];
    if (forest.is_leaf(at))
      return join({forest.values[node.leaf], tests}, group);
    if (depth > MOST_DEPTH)
      throw TooLarge();
    const Size intervals = forest.intervals(node.input);
    for (const bool right : {false, true}) {
      std::vector<Condition> further = tests;
      auto test = std::ranges::find_if(further, [&](const Condition &each) {
        return each.column == forest.test_at(at).column && each.input == node.input;
      });
      if (test == further.end()) {
        const std::vector<std::uint8_t> all(intervals, true);
        test = further.insert(test, {node.input, forest.test_at(at).column, all, 1});
      }
      for (Index interval = 0; interval < intervals; ++interval)
        test->passes[interval] &= forest.goes_right(node, interval) == right;
      test->share *= forest.rows[node.child + right] / std::max(forest.rows[at], 1.0);
      descend(node.child + right, depth + 1, further, group);
    }
  }

  void join(Leaf leaf, Group &group) {
    for (const Condition &test : leaf.tests)
      spend(operations_left_, 8.0 * test.passes.size());
    std::vector<States> joined = group.inputs_with(leaf);
    const double rows = Group::rows_of(joined);
    if (!group.leaves.empty() && rows > ROWS_WORTH_SHARING) {
      std::vector<States> alone = Group().inputs_with(leaf);
      if (rows > std::min(Group::rows_of(group.inputs) + Group::rows_of(alone), MOST_ROWS)) {
        add(std::exchange(group, {}));
        joined = std::move(alone);
      }
    }
    group.inputs = std::move(joined);
    group.leaves.push_back(std::move(leaf));
  }

  void add(const Group &group) {
    const double rows = Group::rows_of(group.inputs);
    if (rows > MOST_ROWS)
      throw TooLarge();
    spend(bytes_left_, rows * group.inputs.size() * sizeof(double));
    for (const Leaf &leaf : group.leaves)
      spend(operations_left_, rows * leaf.tests.size() * leaf.tests.size());

    if (tiles_.empty() || tiles_.back().tables.size() == TILE)
      tiles_.emplace_back();
    Tile &tile = tiles_.back();
    Table table{{}, group.table()};
    Size stride = 1;
    for (const States &states : group.inputs) {
      std::vector<RowNumbers> &steps = steps_of(tile, states.input);
      for (Size interval = 0; interval < steps.size(); ++interval)
        steps[interval][tile.tables.size()] = std::uint16_t(stride * states.of_interval[interval]);
      stride *= states.examples.size();
      table.features.push_back(feature_of_[states.input]);
    }
    size += table.features.size();
    tile.tables.push_back(std::move(table));
  }

  std::vector<RowNumbers> &steps_of(Tile &tile, Index input) {
    auto steps = std::ranges::find(tile.steps, input, &Steps::input);
    if (steps == tile.steps.end()) {
      spend(bytes_left_, forest.intervals(input) * sizeof(RowNumbers));
      steps = tile.steps.insert(steps, {input, std::vector<RowNumbers>(forest.intervals(input))});
    }
    return steps->by_interval;
  }
};

} // namespace lifebelt::shap

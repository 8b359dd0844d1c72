// Finds each record's leaves, a tile of trees at a time, and adds up their values.
#pragma once

#include <memory>
#include <variant>

#include "bitmasks.hpp"
#include "instructions.hpp"
#include "walk.hpp"

namespace lifebelt {

// Sums are pairwise, in NumPy's order, so that a total is exactly the sum of the contributions
// there. The trees are halved until a run is short, and a run has eight partial sums.
class Scorer {
public:
  const Forest &forest;

  // `walk` and `portable` rule out the bitmasks and AVX2, for tests.
  Scorer(const Forest &trees, bool walk, bool portable) : forest(trees), portable_(portable) {
    whole_ = plan(0, forest.trees(), walk);
  }

  // `out` is (records).
  void totals(Records records, double *out) const {
    std::vector<Sums> sums(std::min(records.codes.rows, Block::MOST_ROWS));
    for_each_block(forest, records,
                   [&](const Block &block) { sum(*whole_, block, sums, out + block.first_row); });
  }

  // `out` is (records, trees), and gets what `by_leaf` holds for each leaf that is reached.
  template <class From, class To>
  void gather(Records records, const std::vector<From> &by_leaf, To *out) const {
    const Size trees = forest.trees();
    for_each_block(forest, records, [&](const Block &block) {
      find(*whole_, block, [&](Size row, Size first_tree, Size lanes, auto leaf_in) {
        To *cells = out + (block.first_row + row) * trees + first_tree;
        for (Size lane = 0; lane < lanes; ++lane)
          cells[lane] = by_leaf[leaf_in(lane)];
      });
    });
  }

  Size walked_trees() const { return walked_trees_; }

private:
  static constexpr Size LONGEST_RUN = 128, LANES = 8;
  struct Sums {
    std::array<double, LANES> partial, rest; // the rest are the last trees of all, if not eight
  };
  using Tile = std::variant<BitmaskTile<std::uint8_t>, BitmaskTile<std::uint16_t>,
                            BitmaskTile<std::uint32_t>, BitmaskTile<std::uint64_t>, WalkTile>;
  struct Run {
    Size end;
    std::vector<Tile> tiles;
    std::unique_ptr<Run> left, right; // in place of tiles, if it is long
  };

  bool portable_;
  Size walked_trees_ = 0;
  std::unique_ptr<Run> whole_;

  std::unique_ptr<Run> plan(Size first, Size end, bool walk) {
    auto run = std::make_unique<Run>();
    run->end = end;
    if (end - first > LONGEST_RUN) {
      const Size middle = first + (end - first) / 2 / LANES * LANES;
      run->left = plan(first, middle, walk);
      run->right = plan(middle, end, walk);
      return run;
    }
    while (first < end) {
      const Tile &tile =
          run->tiles.emplace_back(walk ? WalkTile(forest, first, end) : best_tile(first, end));
      const Size trees = std::visit([](const auto &each) { return each.trees; }, tile);
      walked_trees_ += std::holds_alternative<WalkTile>(tile) ? trees : 0;
      first += trees;
    }
    return run;
  }

  Tile best_tile(Size first, Size end) const {
    if (auto tile = BitmaskTile<std::uint8_t>::of(forest, first, end))
      return std::move(*tile);
    if (auto tile = BitmaskTile<std::uint16_t>::of(forest, first, end))
      return std::move(*tile);
    if (auto tile = BitmaskTile<std::uint32_t>::of(forest, first, end))
      return std::move(*tile);
    if (auto tile = BitmaskTile<std::uint64_t>::of(forest, first, end))
      return std::move(*tile);
    return WalkTile(forest, first, end);
  }

  template <class Found> void find(const Run &run, const Block &block, Found found) const {
    if (run.left) {
      find(*run.left, block, found);
      find(*run.right, block, found);
    }
    const auto through = [&](const auto &tile) {
      dispatch(portable_, [&]<class Vector>() {
        tile.template find<Vector>(
            forest, block,
            [found, first = tile.first_tree, trees = tile.trees](Size row, auto leaf_in) {
              found(row, first, trees, leaf_in);
            });
      });
    };
    for (const Tile &tile : run.tiles)
      std::visit(through, tile);
  }

  void sum(const Run &run, const Block &block, std::vector<Sums> &sums, double *out) const {
    if (run.left) {
      std::array<double, Block::MOST_ROWS> right;
      sum(*run.left, block, sums, out);
      sum(*run.right, block, sums, right.data());
      for (Size row = 0; row < block.rows; ++row)
        out[row] += right[row];
      return;
    }
    std::fill(sums.begin(), sums.end(), Sums{});
    find(run, block,
         [sums = sums.data(), values = forest.values.data()](Size row, Size, Size trees,
                                                             auto leaf_in) {
           auto partial = sums[row].partial;
           Size lane = 0;
           for (; lane + LANES <= trees; lane += LANES)
             for (Size each = 0; each < LANES; ++each)
               partial[each] += values[leaf_in(lane + each)];
           sums[row].partial = partial;
           for (; lane < trees; ++lane)
             sums[row].rest[lane % LANES] = values[leaf_in(lane)];
         });
    for (Size row = 0; row < block.rows; ++row) {
      const auto &[s, rest] = sums[row];
      out[row] = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
      for (Size lane = 0; lane < run.end % LANES; ++lane)
        out[row] += rest[lane];
    }
  }
};

} // namespace lifebelt

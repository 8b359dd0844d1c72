// The kernel for small trees, after QuickScorer (Lucchese et al., 2015).
//
// A tree's leaves are the bits of a mask, and a split that sends a value right rules out the leaves
// on its left. So each interval of each input has a mask of the leaves still reachable. AND a
// record's masks, and the lowest bit left is its leaf. A tile has the trees whose masks fill a
// cache line.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <optional>

#include "records.hpp"

namespace lifebelt {

template <class Mask> class BitmaskTile {
public:
  static constexpr Size MOST_TREES = 64 / sizeof(Mask);
  Size first_tree, trees;

  // Takes trees from `first`, up to `end`. Nothing if they are too large, or quicker to walk.
  static std::optional<BitmaskTile> of(const Forest &forest, Size first, Size end) {
    BitmaskTile tile(first, std::min(end - first, MOST_TREES));
    std::map<Index, std::vector<Branch>> by_input;
    for (Size lane = 0; lane < tile.trees; ++lane) {
      if (forest.leaves_in(first + lane) > 8 * sizeof(Mask))
        return {};
      tile.first_leaves_[lane] = forest.nodes[forest.roots[first + lane]].leaf;
      for (Index at = forest.roots[first + lane]; at < forest.roots[first + lane + 1]; ++at)
        if (const Node &node = forest.nodes[at]; !forest.is_leaf(at))
          by_input[node.input].push_back({node, lane, tile.leaves_on_left(forest, node, lane)});
    }
    Size intervals = 0;
    for (const auto &[input, branches] : by_input)
      intervals += forest.intervals(input);
    if (intervals > MOST_INTERVALS || by_input.size() > MOST_INPUTS_PER_TREE * MOST_TREES)
      return {};
    for (const auto &[input, branches] : by_input)
      tile.add(forest, input, branches);
    return tile;
  }

  // Calls found(row, leaf_in), where leaf_in(lane) is the row's leaf in tree first_tree + lane.
  template <class Vector, class Found>
  void find(const Forest &, const Block block, Found found) const {
    constexpr Size PARTS = sizeof(Masks) / sizeof(Vector);
    alignas(64) Masks reachable[Block::MOST_ROWS];
    for (Size row = 0; row < block.rows; ++row) {
      const Index *intervals = block[row];
      Vector parts[PARTS], part;
      for (Vector &each : parts)
        each = ~Vector{};
      for (const Input &each : inputs_) {
        const Masks &masks = lines_[line_of_[each.start + intervals[each.input]]].masks;
        for (Size at = 0; at < PARTS; ++at) {
          std::memcpy(&part, &masks[at * MOST_TREES / PARTS], sizeof part);
          parts[at] &= part;
        }
      }
      for (Size at = 0; at < PARTS; ++at)
        std::memcpy(&reachable[row][at * MOST_TREES / PARTS], &(part = parts[at]), sizeof part);
    }
    for (Size row = 0; row < block.rows; ++row)
      found(row, [&](Size lane) {
        return first_leaves_[lane] + std::countr_zero(reachable[row][lane]);
      });
  }

private:
  static constexpr Size MOST_INTERVALS = 20'000, MOST_INPUTS_PER_TREE = 10;
  using Masks = std::array<Mask, MOST_TREES>;
  struct alignas(64) Line {
    Masks masks;
  };
  struct Branch {
    Node node;
    Size lane;
    Mask ruled_out;
  };
  struct Input {
    Index input, start; // in `line_of_`
  };

  std::array<Index, MOST_TREES> first_leaves_{};
  std::vector<Input> inputs_;
  std::vector<std::uint16_t> line_of_; // neighbouring intervals share a line, which saves cache
  std::vector<Line> lines_;

  BitmaskTile(Size first, Size count) : first_tree(first), trees(count) {}

  Mask leaves_on_left(const Forest &forest, const Node &node, Size lane) const {
    const auto before = [&](Index leaf) { return (1ULL << (leaf - first_leaves_[lane])) - 1; };
    return Mask(before(forest.nodes[node.child + 1].leaf) ^ before(node.leaf));
  }

  void add(const Forest &forest, Index input, const std::vector<Branch> &branches) {
    inputs_.push_back({input, Index(line_of_.size())});
    for (Index interval = 0; interval < forest.intervals(input); ++interval) {
      Masks masks;
      masks.fill(Mask(-1));
      for (const Branch &branch : branches)
        if (forest.goes_right(branch.node, interval))
          masks[branch.lane] &= Mask(~branch.ruled_out);
      if (lines_.empty() || masks != lines_.back().masks)
        lines_.push_back({masks});
      line_of_.push_back(std::uint16_t(lines_.size() - 1));
    }
  }
};

} // namespace lifebelt

// The kernel for any tree. There is a walker for each record in each tree of a tile. Eight at a
// time take a few steps, so that the processor has other work while it waits for a node.
#pragma once

#include "records.hpp"

namespace lifebelt {

class WalkTile {
public:
  static constexpr Size MOST_TREES = 8;
  Size first_tree, trees;

  WalkTile(const Forest &forest, Size first, Size end)
      : first_tree(first), trees(std::min(end - first, MOST_TREES)) {
    const Index root = forest.roots[first];
    for (Index at = root; at < forest.roots[first + trees]; ++at) {
      const Test &test = forest.test_at(at);
      const Index child = forest.nodes[at].child - root;
      const Index leaf = forest.nodes[at].leaf - forest.nodes[root].leaf;
      const Index low = forest.is_leaf(at) ? leaf : test.first_right;
      if (!test.is_range || std::max({test.input, child, low, test.on_right}) > UINT16_MAX) {
        range_nodes_ = std::vector<RangeNode>();
        return;
      }
      range_nodes_.push_back({Short(test.input), Short(child), Short(low), Short(test.on_right)});
    }
  }

  // Calls found(row, leaf_in), where leaf_in(lane) is the row's leaf in tree first_tree + lane.
  template <class, class Found>
  void find(const Forest &forest, const Block block, Found found) const {
    Index leaves[MOST_TREES * Block::MOST_ROWS];
    if (range_nodes_.empty()) {
      walk(forest, block, AnyNodes{forest.nodes.data(), forest.bits.data()}, 0, leaves);
    } else {
      const Index root = forest.roots[first_tree];
      walk(forest, block, RangeNodes{range_nodes_.data(), forest.nodes[root].leaf}, root, leaves);
    }
    for (Size row = 0; row < block.rows; ++row)
      found(row, [&](Size lane) { return leaves[lane * block.rows + row]; });
  }

private:
  static constexpr Size TOGETHER = 8, STEPS = 6;
  using Short = std::uint16_t;

  // The `on_right` intervals from `low` go right. A leaf has none, and `low` is its number.
  struct RangeNode {
    Short input, child, low, on_right;
  };

  struct RangeNodes {
    const RangeNode *nodes;
    Index first_leaf;

    Index leaf(Size at) const { return first_leaf + nodes[at].low; }
    Size next(Size at, const Index *intervals) const {
      const RangeNode &node = nodes[at];
      return Size(node.child) + (intervals[node.input] - node.low < node.on_right);
    }
  };

  struct AnyNodes {
    const Node *nodes;
    const std::uint8_t *bits;

    Index leaf(Size at) const { return nodes[at].leaf; }
    Size next(Size at, const Index *intervals) const {
      const Node &node = nodes[at];
      return Size(node.child) + node.goes_right(bits, intervals[node.input]);
    }
  };

  struct Walker {
    const Index *intervals;
    Index at, place; // its node, and where its leaf is written
  };

  // Quicker to walk than the forest's own. Empty unless every split is a range.
  std::vector<RangeNode> range_nodes_;

  // The tile's nodes start at the forest's node `offset`. `leaves` is (trees, rows).
  template <class Nodes>
  void walk(const Forest &forest, const Block block, const Nodes tile, Index offset,
            Index *leaves) const {
    Walker walkers[MOST_TREES * Block::MOST_ROWS];
    Size walking = 0;
    for (Size lane = 0; lane < trees; ++lane) {
      const Index root = forest.roots[first_tree + lane] - offset;
      for (Size row = 0; row < block.rows; ++row, ++walking)
        walkers[walking] = {block[row], root, Index(walking)};
    }
    while (const Size count = std::exchange(walking, 0))
      for (Size first = 0; first < count; first += TOGETHER) {
        Size at[TOGETHER];
        const Index *intervals[TOGETHER];
        for (Size each = 0; each < TOGETHER; ++each) {
          const Walker &walker = walkers[std::min(first + each, count - 1)]; // the last may repeat
          at[each] = walker.at;
          intervals[each] = walker.intervals;
        }
        for (Size step = 0; step < STEPS; ++step)
          for (Size each = 0; each < TOGETHER; ++each)
            at[each] = tile.next(at[each], intervals[each]);
        for (Size each = 0; each < TOGETHER && first + each < count; ++each) {
          const Index place = walkers[first + each].place;
          leaves[place] = tile.leaf(at[each]);
          walkers[walking] = {intervals[each], Index(at[each]), place};
          walking += tile.nodes[at[each]].child != at[each]; // those that have arrived drop out
        }
      }
  }
};

} // namespace lifebelt

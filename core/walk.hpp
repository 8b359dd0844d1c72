// The kernel for any tree. Eight walkers step down together, so that the processor has other work
// while it waits for a node. They are eight records in one tree, or one record in eight.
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
      if (!test.is_range ||
          std::max({child, test.input, test.first_right, test.on_right}) > UINT16_MAX) {
        range_nodes_ = std::vector<RangeNode>();
        return;
      }
      range_nodes_.push_back(
          {Short(test.input), Short(child), Short(test.first_right), Short(test.on_right)});
    }
  }

  // Calls found(row, leaf_in), where leaf_in(lane) is the row's leaf in tree first_tree + lane.
  template <class, class Found>
  void find(const Forest &forest, const Block block, Found found) const {
    Index leaves[MOST_TREES * Block::MOST_ROWS + WALKERS];
    if (const RangeNode *nodes = range_nodes_.data(); !range_nodes_.empty())
      walk(forest, block, nodes, forest.roots[first_tree], leaves,
           [](const RangeNode &node, Index interval) {
             return interval - node.first_right < node.on_right;
           });
    else
      walk(forest, block, forest.nodes.data(), 0, leaves,
           [bits = forest.bits.data()](const Node &node, Index interval) {
             return node.goes_right(bits, interval);
           });
    for (Size row = 0; row < block.rows; ++row)
      found(row, [&](Size lane) { return leaves[lane * block.rows + row]; });
  }

private:
  static constexpr Size WALKERS = 8;
  static constexpr Size STEPS = 4; // between checks of whether all have arrived
  using Short = std::uint16_t;
  struct RangeNode {
    Short input, child, first_right, on_right;
  };

  // Twice as quick to walk as the forest's own. Empty unless every split is a range.
  std::vector<RangeNode> range_nodes_;

  // `nodes` start at the forest's node `offset`. `leaves` is (trees, rows).
  template <class AnyNode, class GoesRight>
  void walk(const Forest &forest, const Block block, const AnyNode *nodes, Index offset,
            Index *leaves, GoesRight goes_right) const {
    Size row = 0, lane = 0;
    for (Size done = 0; done < trees * block.rows; done += WALKERS) {
      Size at[WALKERS];
      const Index *intervals[WALKERS];
      for (Size each = 0; each < WALKERS; ++each) {
        // Spare walkers repeat the last tree.
        at[each] = forest.roots[first_tree + std::min(lane, trees - 1)] - offset;
        intervals[each] = block[row];
        if (++row == block.rows) {
          row = 0;
          ++lane;
        }
      }
      for (Size under_way = 1; under_way;) {
        for (Size step = 0; step < STEPS; ++step)
          for (Size each = 0; each < WALKERS; ++each) {
            const AnyNode &node = nodes[at[each]];
            at[each] = Size(node.child) + goes_right(node, intervals[each][node.input]);
          }
        under_way = 0;
        for (const Size node : at)
          under_way |= nodes[node].child ^ node;
      }
      for (Size each = 0; each < WALKERS; ++each)
        leaves[done + each] = forest.nodes[offset + at[each]].leaf;
    }
  }
};

} // namespace lifebelt

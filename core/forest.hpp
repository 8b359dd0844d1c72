// A model's trees, in one layout for every kernel.
//
// Each input's values are cut into intervals that every split treats alike, and a split is the set
// of intervals that go right. Python derives those sets from LightGBM's rules, so nothing here
// knows of thresholds, missing values or categories.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

namespace lifebelt {

using Index = std::uint32_t;
using Size = std::size_t;

inline void require(bool holds, const char *rule) {
  if (!holds)
    throw std::invalid_argument(rule);
}

struct Split {
  Index input;
  Index column;                         // LightGBM's; an input may have several
  std::vector<std::uint8_t> goes_right; // a bit for each interval, lowest first
};

// As LightGBM stores it: a child is the index of a later split, or ~leaf.
struct Tree {
  std::vector<Index> splits;
  std::vector<std::int32_t> left, right;
  std::vector<double> split_rows, leaf_rows, values;
};

// A split, as the forest keeps it.
struct Test {
  Index input = 0, column = 0, first_bit = 0;
  Index first_right = 0, on_right = 0; // the first interval that goes right, and how many do
  bool is_range = true;                // whether those lie together, as for any threshold
};

struct Node {
  Index input = 0;
  Index first_bit = 0; // of its split
  Index child = 0;     // the left one, which the right one follows; a leaf is its own
  Index leaf = 0;      // the leftmost one under it

  Index goes_right(const std::uint8_t *bits, Index interval) const {
    const Index bit = first_bit + interval;
    return bits[bit / 8] >> bit % 8 & 1;
  }
};

// The constructor checks every index, so that the kernels need not.
class Forest {
public:
  std::vector<std::vector<double>> edges; // by input: its intervals' upper ends
  std::vector<Index> roots;               // by tree, and then the end of `nodes`
  std::vector<Node> nodes;
  std::vector<std::uint8_t> bits;     // of every split
  std::vector<double> rows;           // by node: the training rows that reached it
  std::vector<double> values;         // by leaf; each tree's leaves run from left to right
  std::vector<Index> lightgbm_leaves; // by leaf: LightGBM's index of it within its tree

  Forest(std::vector<std::vector<double>> all_edges, const std::vector<Split> &splits,
         const std::vector<Tree> &all_trees)
      : edges(std::move(all_edges)), roots{0} {
    require(!edges.empty() && !all_trees.empty(), "a forest needs an input and a tree");
    bits.resize(intervals(0) / 8 + 1); // what leaves test: nothing goes right
    tests_.emplace_back();
    for (const Split &split : splits)
      add(split);
    require(bits.size() < UINT32_MAX / 8, "the splits are too large");
    for (const Tree &tree : all_trees)
      add(tree);
  }

  Size inputs() const { return edges.size(); }
  Size trees() const { return roots.size() - 1; }
  Size leaves_in(Size tree) const { return (roots[tree + 1] - roots[tree] + 1) / 2; }
  const Test &test_at(Index node) const { return tests_[test_of_[node]]; }
  bool is_leaf(Index node) const { return nodes[node].child == node; }

  // The last one is for a missing value.
  Size intervals(Size input) const { return edges[input].size() + 1; }

  bool goes_right(const Node &node, Index interval) const {
    return node.goes_right(bits.data(), interval);
  }

private:
  std::vector<Test> tests_;    // the leaves' own, and then one for each split
  std::vector<Index> test_of_; // by node

  void add(const Split &split) {
    require(split.input < inputs(), "a split names no input");
    require(split.goes_right.size() * 8 >= intervals(split.input), "a split lacks intervals");
    Test test{split.input, split.column, Index(bits.size() * 8)};
    bits.insert(bits.end(), split.goes_right.begin(), split.goes_right.end());
    for (Index interval = 0; interval < intervals(split.input); ++interval)
      if (goes_right({test.input, test.first_bit}, interval)) {
        test.first_right = test.on_right ? test.first_right : interval;
        test.is_range = interval == test.first_right + test.on_right++;
      }
    tests_.push_back(test);
  }

  void add(const Tree &tree) {
    const std::vector<Size> leaves_under = count_leaves(tree);
    const Size root = nodes.size(), count = tree.splits.size(), end = root + 2 * count + 1;
    require(end < UINT32_MAX, "the trees are too large");
    roots.push_back(Index(end));
    nodes.resize(end);
    test_of_.resize(end);
    rows.resize(end);

    struct Place {
      std::int32_t child;
      Index node, leaf;
    };
    std::vector<Place> pending{{count ? 0 : ~0, Index(root), Index(values.size())}};
    while (!pending.empty()) {
      const auto [child, node, leaf] = pending.back();
      pending.pop_back();
      if (child < 0) {
        nodes[node] = {0, 0, node, leaf};
        rows[node] = tree.leaf_rows[~child];
        values.push_back(tree.values[~child]);
        lightgbm_leaves.push_back(~child);
        continue;
      }
      require(tree.splits[child] < tests_.size() - 1, "a tree names no split");
      test_of_[node] = tree.splits[child] + 1;
      const Index first = Index(root + 1 + 2 * Size(child));
      nodes[node] = {test_at(node).input, test_at(node).first_bit, first, leaf};
      rows[node] = tree.split_rows[child];
      const std::int32_t left = tree.left[child];
      const Index on_left = left < 0 ? 1 : Index(leaves_under[left]);
      pending.push_back({tree.right[child], first + 1, leaf + on_left});
      pending.push_back({left, first, leaf});
    }
  }

  // For each split. Throws unless every node but the root has exactly one parent, before it.
  static std::vector<Size> count_leaves(const Tree &tree) {
    const Size count = tree.splits.size();
    require(tree.left.size() == count && tree.right.size() == count &&
                tree.split_rows.size() == count && tree.values.size() == count + 1 &&
                tree.leaf_rows.size() == count + 1,
            "a tree's lists differ in length");
    std::vector<Size> leaves(count);
    std::vector<bool> has_parent(2 * count + 1);
    for (Size split = count; split-- > 0;)
      for (const std::int32_t child : {tree.left[split], tree.right[split]}) {
        const Size node = child < 0 ? count + Size(~child) : Size(child);
        require(child < 0 ? node <= 2 * count : split < node && node < count,
                "a child is out of range");
        require(!has_parent[node], "a node has two parents");
        has_parent[node] = true;
        leaves[split] += child < 0 ? 1 : leaves[node];
      }
    return leaves;
  }
};

} // namespace lifebelt

// A column of texts as its distinct values, so that Python makes an object only for each of those.
#pragma once

#include <bit>
#include <random>
#include <string_view>

#include "forest.hpp"

namespace lifebelt {

using Texts = std::vector<std::string_view>;

// Seeded, so that a caller cannot choose texts that collide.
inline Size seeded_hash(std::string_view text) {
  static const std::uint64_t seed = std::random_device{}();
  std::uint64_t mixed = seed;
  for (const unsigned char c : text)
    mixed = std::rotl((mixed ^ c) * 0x9E3779B97F4A7C15, 32);
  return Size(mixed);
}

// The distinct values of text_in(row). `places` gets each row's index into them.
template <class TextIn> Texts factor(Size rows, TextIn text_in, std::int64_t *places) {
  Texts distinct;
  std::vector<std::int64_t> slots(std::bit_ceil(2 * rows), -1); // open addressing
  for (Size row = 0; row < rows; ++row) {
    const std::string_view text = text_in(row);
    Size slot = seeded_hash(text) & (slots.size() - 1);
    while (slots[slot] >= 0 && distinct[slots[slot]] != text)
      slot = (slot + 1) & (slots.size() - 1);
    if (slots[slot] < 0) {
      slots[slot] = std::ssize(distinct);
      distinct.push_back(text);
    }
    places[row] = slots[slot];
  }
  return distinct;
}

// Exactly `count` texts, each after its length in four little-endian bytes, as V2 sends them.
inline Texts length_prefixed(std::string_view data, Size count) {
  Texts texts;
  while (texts.size() < count) {
    require(data.size() >= 4, "a length is cut short");
    Size length = 0;
    for (Size at = 0; at < 4; ++at)
      length |= Size(std::uint8_t(data[at])) << 8 * at;
    require(length <= data.size() - 4, "a text is cut short");
    texts.push_back(data.substr(4, length));
    data.remove_prefix(4 + length);
  }
  require(data.empty(), "bytes follow the last text");
  return texts;
}

} // namespace lifebelt

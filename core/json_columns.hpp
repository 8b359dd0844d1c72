// Cuts a JSON array of flat objects into columns, with no Python object for each value.
// Only the structure and plain numbers are checked here. Every other token goes to a JSON parser.
#pragma once

#include <algorithm>
#include <charconv>
#include <limits>
#include <string>
#include <string_view>

#include "factor.hpp"

namespace lifebelt::json {

using Token = std::string_view; // a whole string with its quotes, or a word such as 1.5 or null

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// The text that is still to be read.
class Cursor {
public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool take(char mark) {
    skip_spaces();
    return take_exactly({&mark, 1});
  }

  bool take_exactly(std::string_view text) {
    const bool is_next = rest_.starts_with(text);
    rest_.remove_prefix(is_next ? text.size() : 0);
    return is_next;
  }

  // Empty if no token comes next.
  Token token() {
    skip_spaces();
    const Token found = rest_.substr(0, rest_.starts_with('"') ? string_size() : word_size());
    rest_.remove_prefix(found.size());
    return found;
  }

  void skip_spaces() {
    while (!rest_.empty() &&
           (rest_[0] == ' ' || rest_[0] == '\n' || rest_[0] == '\r' || rest_[0] == '\t'))
      rest_.remove_prefix(1);
  }

  bool is_empty() const { return rest_.empty(); }

private:
  std::string_view rest_;

  Size string_size() const {
    for (Size at = 1; at < rest_.size(); at += rest_[at] == '\\' ? 2 : 1)
      if (rest_[at] == '"')
        return at + 1;
    return 0;
  }

  Size word_size() const {
    const auto is_in_word = [](char c) {
      return is_digit(c) || c == '.' || (c >= 'a' && c <= 'z') || c == '-' || c == '+' || c == 'E';
    };
    return std::find_if_not(rest_.begin(), rest_.end(), is_in_word) - rest_.begin();
  }
};

// Whether `token` is a JSON number that reads the same as a double and as a Python number.
inline bool is_plain_number(Token token) {
  Size at = token.starts_with('-');
  const auto take = [&](char one, char other) {
    return at < token.size() && (token[at] == one || token[at] == other) && ++at;
  };
  const auto take_digits = [&] {
    const Size start = at;
    while (at < token.size() && is_digit(token[at]))
      ++at;
    return at > start;
  };
  if (!take('0', '0') && !take_digits())
    return false;
  if (at == token.size())
    return token.size() <= std::numeric_limits<double>::digits10 && token != "-0";
  if (take('.', '.') && !take_digits())
    return false;
  if (take('e', 'E')) {
    take('+', '-');
    if (!take_digits())
      return false;
  }
  return at == token.size();
}

inline bool read_number([[maybe_unused]] Token token, [[maybe_unused]] double &number) {
#ifdef __cpp_lib_to_chars
  return is_plain_number(token) &&
         std::from_chars(token.data(), token.data() + token.size(), number).ec == std::errc{};
#else // this standard library cannot read a double, so the JSON parser does
  return false;
#endif
}

inline std::string as_array(const std::vector<Token> &tokens) {
  std::string array = "[";
  for (const Token token : tokens)
    array.append(array.size() > 1 ? "," : "").append(token);
  return array + "]";
}

// It points into the text, which must outlive it.
class Columns {
public:
  // It has no rows unless the objects are flat, and have the same keys in the same order.
  explicit Columns(std::string_view text) {
    if (!read_array(Cursor(text)))
      rows_ = 0;
  }

  Size rows() const { return rows_; }

  // As a JSON array.
  std::string keys() const { return as_array(keys_); }

  // Fills `out`, with NaN for null. False if the column holds anything but plain numbers and null.
  bool numbers(Size column, double *out) const {
    for (Size row = 0; row < rows_; ++row) {
      const Token token = cell(row, column);
      if (token == "null")
        out[row] = std::numeric_limits<double>::quiet_NaN();
      else if (!read_number(token, out[row]))
        return false;
    }
    return true;
  }

  // The column's distinct tokens as a JSON array. `places` gets each row's index into them.
  std::string factor(Size column, std::int64_t *places) const {
    const auto token_in = [&](Size row) { return cell(row, column); };
    return as_array(lifebelt::factor(rows_, token_in, places));
  }

private:
  std::vector<Token> keys_, cells_;
  Size rows_ = 0;

  Token cell(Size row, Size column) const {
    require(column < keys_.size(), "there is no such column");
    return cells_[row * keys_.size() + column];
  }

  bool read_array(Cursor text) {
    if (!text.take('['))
      return false;
    do {
      if (!text.take('{') || !read_members(text) || !text.take('}'))
        return false;
      ++rows_;
    } while (text.take(','));
    const bool is_closed = text.take(']');
    text.skip_spaces();
    return is_closed && text.is_empty();
  }

  bool read_members(Cursor &text) {
    Size column = 0;
    do {
      if (!read_key(text, column++) || !text.take(':') || cells_.emplace_back(text.token()).empty())
        return false;
    } while (text.take(','));
    return column == keys_.size();
  }

  bool read_key(Cursor &text, Size column) {
    if (rows_ == 0)
      return keys_.emplace_back(text.token()).starts_with('"');
    text.skip_spaces();
    return column < keys_.size() && text.take_exactly(keys_[column]);
  }
};

} // namespace lifebelt::json

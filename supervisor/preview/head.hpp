// The head of a request or reply on its way through the proxy. What is not changed passes exactly as it came.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace sandglass {

struct Head {
  struct Field {
    std::string name;
    std::string value;
  };

  std::string start_line;
  std::vector<Field> fields;

  // Takes the lines through the empty one. Throws for any that two readers might take differently.
  static Head parse(std::string_view text);
  std::string text() const;

  // A word of the start line, counted from 0, or an empty one.
  std::string word(std::size_t index) const;
  // Names are given in lower case. The values of a field that is repeated are joined with commas.
  std::string value_of(std::string_view name) const;
  void remove(std::string_view name);
  void set(const std::string& name, const std::string& value);
  // In every field of this name, drops the items between semicolons that are `unwanted`.
  void remove_items(std::string_view name, const std::function<bool(std::string_view)>& unwanted);
};

}  // namespace sandglass

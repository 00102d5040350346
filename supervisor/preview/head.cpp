#include "supervisor/preview/head.hpp"

#include "common/base/text.hpp"
#include "supervisor/http/http_connection.hpp"

namespace sandglass {

Head Head::parse(std::string_view text) {
  Head head;
  for (auto line : split(text, '\n')) {
    if (line == "\r") continue;
    if (head.start_line.empty()) {
      head.start_line = content_of_line(line);
    } else {
      const auto [name, value] = parse_header_line(line);
      head.fields.push_back({std::string(name), std::string(trim(value))});
    }
  }
  return head;
}

std::string Head::text() const {
  auto lines = start_line + "\r\n";
  for (const auto& [name, value] : fields) lines.append(name).append(": ").append(value).append("\r\n");
  return lines + "\r\n";
}

std::string Head::word(std::size_t index) const {
  const auto words = split(start_line, ' ');
  return index < words.size() ? std::string(words[index]) : "";
}

std::string Head::value_of(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& field : fields) {
    if (lower_case(field.name) == name) values.push_back(field.value);
  }
  return join(values, ", ");
}

void Head::remove(std::string_view name) {
  std::erase_if(fields, [&](const Field& field) { return lower_case(field.name) == name; });
}

void Head::set(const std::string& name, const std::string& value) {
  remove(name);
  fields.push_back({name, value});
}

void Head::remove_items(std::string_view name, const std::function<bool(std::string_view)>& unwanted) {
  for (auto& field : fields) {
    if (lower_case(field.name) != name) continue;
    std::vector<std::string> kept;
    for (const auto item : split(field.value, ';')) {
      if (!unwanted(trim(item))) kept.emplace_back(trim(item));
    }
    field.value = join(kept, "; ");
  }
  std::erase_if(fields, [&](const Field& field) { return field.value.empty() && lower_case(field.name) == name; });
}

}  // namespace sandglass

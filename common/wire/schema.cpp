#include "common/wire/schema.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "common/base/text.hpp"

namespace sandglass {
namespace {

// An ordered object finds keys by scanning, so members are appended directly and duplicates are found by sorting.
Json& append_member(Json& object, std::string key) {
  return object.get_ref<Json::object_t&>().emplace_back(std::move(key), nullptr).second;
}

void refuse_duplicate_keys(const Json& object) {
  std::vector<std::string_view> keys;
  for (const auto& member : object.get_ref<const Json::object_t&>()) keys.emplace_back(member.first);
  std::ranges::sort(keys);
  if (const auto twin = std::ranges::adjacent_find(keys); twin != keys.end()) {
    throw Error(Code::invalid_argument, fmt::format("the key {} appears twice", in_quotes(*twin)));
  }
}

// Unlike the library's own builder, this one bounds the depth and does not trust announced sizes.
class BoundedBuilder {
 public:
  explicit BoundedBuilder(Json& root) : slot_(&root) {}

  bool null() { return put(nullptr); }
  bool boolean(bool flag) { return put(flag); }
  bool number_integer(std::int64_t number) { return put(number); }
  bool number_unsigned(std::uint64_t number) { return put(number); }
  bool number_float(double number, const std::string& /*text*/) { return put(number); }
  bool string(std::string& text) { return put(std::move(text)); }
  bool binary(Json::binary_t& bytes) { return put(std::string(bytes.begin(), bytes.end())); }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool key(std::string& name) {
    slot_ = &append_member(*open_.back(), std::move(name));
    return true;
  }
  bool end_object() {
    refuse_duplicate_keys(*open_.back());
    return end_array();
  }
  bool end_array() {
    open_.pop_back();
    return true;
  }
  // The library's message quotes the input, which may hold a secret.
  static bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*cause*/) {
    throw Error(Code::invalid_argument, fmt::format("the document is malformed at byte {}", position));
  }

 private:
  bool put(Json value) {
    if (!open_.empty() && open_.back()->is_array()) slot_ = &open_.back()->emplace_back();
    *slot_ = std::move(value);
    return true;
  }
  bool open(Json container) {
    if (open_.size() == max_nesting) {
      throw Error(Code::invalid_argument, fmt::format("the document is nested more than {} levels deep", max_nesting));
    }
    put(std::move(container));
    open_.push_back(slot_);
    return true;
  }

  Json* slot_;
  std::vector<Json*> open_;
};

}  // namespace

std::string pointer_to(const std::string& parent, std::string_view key) {
  return parent + (Json::json_pointer() / std::string(key)).to_string();
}

std::shared_ptr<const Json> parse_document(std::string_view bytes, Encoding encoding) {
  auto document = std::make_shared<Json>();
  BoundedBuilder builder(*document);
  const auto format = encoding == Encoding::msgpack ? Json::input_format_t::msgpack : Json::input_format_t::json;
  Json::sax_parse(bytes, &builder, format);
  return document;
}

std::string encode_with(Encoding encoding, const std::function<void(const Writer&)>& write) {
  Json document;
  write(Writer(document));
  if (encoding != Encoding::msgpack) {
    return document.dump(encoding == Encoding::pretty_json ? 2 : -1, ' ', false, Json::error_handler_t::replace);
  }
  std::string bytes;
  Json::to_msgpack(document, bytes);
  return bytes;
}

bool Reader::is_object() const { return value_->is_object(); }

bool Reader::is_list() const { return value_->is_array(); }

bool Reader::has_key_with(char letter) const {
  const auto has_letter = [&](const auto& member) { return member.first.find(letter) != std::string::npos; };
  return is_object() && std::ranges::any_of(value_->get_ref<const Json::object_t&>(), has_letter);
}

Reader Reader::child(const Json& value, std::string_view key) const {
  Reader reader(value, unknown_);
  reader.parent_ = this;
  reader.key_ = key;
  return reader;
}

std::optional<Reader> Reader::member(std::string_view key) const {
  for (const auto& [name, value] : value_->get_ref<const Json::object_t&>()) {
    if (name == key && !value.is_null()) return child(value, name);
  }
  return std::nullopt;
}

std::string Reader::pointer() const { return parent_ == nullptr ? "" : pointer_to(parent_->pointer(), key_); }

// How a person would name this place: `"timeout"`, `step "grade"` or `item 2 of "steps"`.
std::string Reader::place() const {
  if (parent_ == nullptr) return "the document";
  if (!parent_->is_list()) return in_quotes(key_);
  const auto name = is_object() ? member("name") : std::nullopt;
  if (name && name->value_->is_string() && parent_->key_.ends_with('s')) {
    return fmt::format("{} {}", printable(parent_->key_.substr(0, parent_->key_.size() - 1)),
                       in_quotes(name->value_->get_ref<const std::string&>()));
  }
  return fmt::format("item {} of {}", parse_integer<std::size_t>(key_).value_or(0) + 1, parent_->place());
}

void Reader::refuse(const std::string& problem) const {
  throw Error(Code::invalid_argument, fmt::format("{}: {}", place(), problem), pointer());
}

void Reader::expect_object() const {
  if (!is_object()) refuse("expected keys with values");
}

void Reader::finish_object(const Fields& fields) const {
  if (unknown_ == Unknown::refuse) {
    for (const auto& [key, value] : value_->get_ref<const Json::object_t&>()) {
      if (std::ranges::count(fields.known, key) > 0) continue;
      const auto where = parent_ == nullptr ? "" : " in " + place();
      throw Error(Code::invalid_argument,
                  fmt::format("unknown key {}{}{}", in_quotes(key), where, suggestion(key, fields.known)),
                  pointer_to(pointer(), key));
    }
  }
  if (!fields.missing.empty()) refuse(fmt::format("the key {} is missing", in_quotes(fields.missing)));
}

void Reader::each_item(const std::function<void(const Reader&)>& visit) const {
  if (!is_list()) {
    visit(*this);
    return;
  }
  for (std::size_t i = 0; i < value_->size(); ++i) visit(child((*value_)[i], std::to_string(i)));
}

void Reader::each_member(const std::function<void(const std::string&, const Reader&)>& visit) const {
  expect_object();
  for (const auto& [key, value] : value_->get_ref<const Json::object_t&>()) visit(key, child(value, key));
}

void Reader::get(std::string& out) const {
  if (value_->is_null()) refuse("a value is missing; write \"\" for an empty one");
  if (!value_->is_string()) refuse("expected a text");
  out = value_->get_ref<const std::string&>();
}

// YAML scalars arrive as text, so every kind of value can also be read from one.
template <typename Parse>
auto Reader::parsed(Parse parse) const {
  if (!value_->is_string()) refuse(value_->is_primitive() ? "this value is out of range" : "expected a single value");
  try {
    return parse(trim(value_->get_ref<const std::string&>()));
  } catch (const Error& error) {
    refuse(error.what());
  }
}

void Reader::get(bool& out) const {
  out = value_->is_boolean() ? value_->get<bool>() : parsed([](std::string_view text) {
    const auto word = lower_case(text);
    if (word == "true" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "no" || word == "off") return false;
    throw Error(Code::invalid_argument, in_quotes(text) + " is neither true nor false");
  });
}

void Reader::get(double& out) const {
  out = value_->is_number() ? value_->get<double>() : parsed([](std::string_view text) {
    double number = 0;
    const auto result = std::from_chars(text.begin(), text.end(), number);
    if (result.ec == std::errc() && result.ptr == text.end()) return number;
    throw Error(Code::invalid_argument, in_quotes(text) + " is not a number");
  });
  if (!std::isfinite(out)) refuse("expected a finite number");
}

std::int64_t Reader::integer(std::int64_t smallest, std::int64_t largest) const {
  const bool fits = value_->is_number_unsigned() ? value_->get<std::uint64_t>() <= INT64_MAX  //
                                                 : value_->is_number_integer();
  const auto number = fits ? value_->get<std::int64_t>() : parsed([](std::string_view text) {
    if (const auto whole = parse_integer<std::int64_t>(text)) return *whole;
    throw Error(Code::invalid_argument, in_quotes(text) + " is not a whole number");
  });
  if (number < smallest || number > largest) refuse(fmt::format("{} is not from {} to {}", number, smallest, largest));
  return number;
}

void Reader::get(Duration& out) const {
  const double seconds = value_->is_number() ? value_->get<double>() : -1;
  out = seconds >= 0 && seconds <= 3e9 ? Duration(std::llround(seconds * 1000)) : parsed(parse_duration);
}

void Reader::get(ByteSize& out) const {
  out = value_->is_number() ? ByteSize{static_cast<std::uint64_t>(integer(0, INT64_MAX))} : parsed(parse_size);
}

void Reader::get(Timestamp& out) const { out = parsed(parse_timestamp); }

std::size_t Reader::choice(std::span<const std::string_view> names) const {
  return parsed([&](std::string_view text) {
    const auto name = std::ranges::find(names, lower_case(text));
    if (name != names.end()) return static_cast<std::size_t>(name - names.begin());
    throw Error(Code::invalid_argument, fmt::format("{} is unknown{}", in_quotes(text), suggestion(text, names)));
  });
}

void Writer::set(const std::string& text) const { *value_ = text; }

void Writer::set(bool flag) const { *value_ = flag; }

void Writer::set(double number) const { *value_ = number; }

void Writer::set(std::int64_t number) const { *value_ = number; }

void Writer::set(Duration duration) const {
  if (duration % 1s == 0s) {
    set(duration / 1s);
  } else {
    set(static_cast<double>(duration.count()) / 1000);
  }
}

void Writer::make_list() const { *value_ = Json::array(); }

void Writer::make_object() const {
  *value_ = Json::object();
  value_->get_ref<Json::object_t&>().reserve(16);  // Its keys are const, so growing it copies every member.
}

Writer Writer::append() const { return Writer(value_->emplace_back()); }

Writer Writer::add(std::string_view key) const { return Writer(append_member(*value_, std::string(key))); }

}  // namespace sandglass

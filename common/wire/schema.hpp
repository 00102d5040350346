// One declaration of a struct's fields serves JSON, MessagePack and YAML, in both directions:
//
//   struct Step {
//     std::string run;
//     std::optional<Duration> timeout;
//     void fields(auto& field) { field.required("run", run); field("timeout", timeout); }
//   };
//
// A missing or null field keeps its default, and an empty optional is not written. A struct with a short form, or with
// checks of its own, adds `void read(const Reader&)`. An enum provides `names_of(Enum)`, in the order of its values.
// A Duration is a number of seconds or a text such as "5m"; a ByteSize is a number of bytes or a text such as "4GB".
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <concepts>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/clock.hpp"
#include "common/base/error.hpp"
#include "common/base/units.hpp"

namespace sandglass {

using Json = nlohmann::ordered_json;
using StringMap = std::map<std::string, std::string>;

// MessagePack carries any bytes in a string. JSON cannot: invalid UTF-8 is written as U+FFFD.
enum class Encoding : std::uint8_t { json, pretty_json, msgpack };
// What a person wrote may hold no unknown key. What another version of Sandglass wrote may.
enum class Unknown : std::uint8_t { ignore, refuse };

constexpr std::size_t max_nesting = 16;

template <typename Enum>
  requires std::is_enum_v<Enum>
std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<std::size_t>(value)];
}

// The JSON pointer of a member, given that of its parent.
std::string pointer_to(const std::string& parent, std::string_view key);

// A place in a parsed document. Its errors have the place's JSON pointer as their subject.
class Reader {
 public:
  Reader(const Json& value, Unknown unknown) : value_(&value), unknown_(unknown) {}

  bool is_object() const;
  bool is_list() const;
  bool has_key_with(char letter) const;
  [[noreturn]] void refuse(const std::string& problem) const;

  void get(std::string& out) const;
  void get(bool& out) const;
  void get(double& out) const;
  void get(Duration& out) const;
  void get(ByteSize& out) const;
  void get(Timestamp& out) const;

  template <std::integral Integer>
  void get(Integer& out) const {
    constexpr auto largest = std::min<std::uint64_t>(std::numeric_limits<Integer>::max(), INT64_MAX);
    out = static_cast<Integer>(integer(std::numeric_limits<Integer>::min(), largest));
  }
  template <typename Enum>
    requires std::is_enum_v<Enum>
  void get(Enum& out) const {
    out = static_cast<Enum>(choice(names_of(out)));
  }
  template <typename T>
  void get(std::optional<T>& out) const {
    get(out.emplace());
  }
  // A single item may stand for a list of one.
  template <typename T>
  void get(std::vector<T>& out) const {
    out.clear();
    each_item([&](const Reader& item) { item.get(out.emplace_back()); });
  }
  template <typename T>
  void get(std::map<std::string, T>& out) const {
    each_member([&](const std::string& key, const Reader& member) { member.get(out[key]); });
  }
  template <typename T>
    requires std::is_class_v<T>
  void get(T& out) const {
    if constexpr (requires { out.read(*this); }) {
      out.read(*this);
    } else {
      get_fields(out);
    }
  }
  template <typename T>
  void get_fields(T& out) const {
    Fields visitor{*this};
    expect_object();
    out.fields(visitor);
    finish_object(visitor);
  }

 private:
  struct Fields {
    const Reader& object;
    std::vector<std::string_view> known;
    std::string_view missing;

    template <typename T>
    bool operator()(std::string_view key, T& out) {
      known.push_back(key);
      const auto member = object.member(key);
      if (member) member->get(out);
      return member.has_value();
    }
    template <typename T>
    void required(std::string_view key, T& out) {
      if (!(*this)(key, out)) missing = key;
    }
  };

  Reader child(const Json& value, std::string_view key) const;
  std::optional<Reader> member(std::string_view key) const;
  std::string pointer() const;
  std::string place() const;
  void expect_object() const;
  void finish_object(const Fields& fields) const;
  void each_item(const std::function<void(const Reader&)>& visit) const;
  void each_member(const std::function<void(const std::string&, const Reader&)>& visit) const;
  std::int64_t integer(std::int64_t smallest, std::int64_t largest) const;
  std::size_t choice(std::span<const std::string_view> names) const;
  template <typename Parse>
  auto parsed(Parse parse) const;

  const Json* value_;
  Unknown unknown_;
  const Reader* parent_ = nullptr;
  std::string_view key_;
};

// A place in a document that is being made.
class Writer {
 public:
  explicit Writer(Json& value) : value_(&value) {}

  void set(const std::string& text) const;
  void set(bool flag) const;
  void set(double number) const;
  void set(std::int64_t number) const;
  void set(Duration duration) const;
  void set(ByteSize size) const { set(size.bytes); }
  void set(Timestamp time) const { set(to_text(time)); }

  template <std::integral Integer>
  void set(Integer number) const {
    set(static_cast<std::int64_t>(number));
  }
  template <typename Enum>
    requires std::is_enum_v<Enum>
  void set(Enum value) const {
    set(std::string(name_of(value)));
  }
  template <typename T>
  void set(const std::vector<T>& items) const {
    make_list();
    for (const auto& item : items) append().set(item);
  }
  template <typename T>
  void set(const std::map<std::string, T>& members) const {
    make_object();
    for (const auto& [key, value] : members) (*this)(key, value);
  }
  template <typename T>
    requires std::is_class_v<T>
  void set(const T& object) const {
    make_object();
    const_cast<T&>(object).fields(*this);  // The one declaration of the fields also serves Reader.
  }

  template <typename T>
  void operator()(std::string_view key, const T& value) const {
    add(key).set(value);
  }
  template <typename T>
  void operator()(std::string_view key, const std::optional<T>& value) const {
    if (value) add(key).set(*value);
  }
  template <typename T>
  void required(std::string_view key, const T& value) const {
    (*this)(key, value);
  }

 private:
  void make_list() const;
  void make_object() const;
  Writer append() const;
  Writer add(std::string_view key) const;

  Json* value_;
};

std::string encode_with(Encoding encoding, const std::function<void(const Writer&)>& write);
// Refuses malformed input, duplicate keys, and nesting deeper than max_nesting.
std::shared_ptr<const Json> parse_document(std::string_view bytes, Encoding encoding);

template <typename T>
std::string encode(const T& value, Encoding encoding = Encoding::msgpack) {
  return encode_with(encoding, [&](const Writer& writer) { writer.set(value); });
}

template <typename T>
T decode(std::string_view bytes, Encoding encoding = Encoding::msgpack, Unknown unknown = Unknown::ignore) {
  T value{};
  Reader(*parse_document(bytes, encoding), unknown).get(value);
  return value;
}

}  // namespace sandglass

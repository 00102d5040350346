#include "common/mask/forms.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "common/mask/alphabet.hpp"
#include "common/mask/encodings.hpp"
#include "common/mask/parts.hpp"
#include "common/mask/visible_text.hpp"

namespace sandglass::mask {
namespace {

// A URL in JSON in JSON is as deep as secrets go.
constexpr int deepest_part = 3;
constexpr std::size_t base64_line = 76;
// So many bytes decide a head's digits, at any alignment.
constexpr std::size_t decoded_head_size = head_size * 3 / 4 + 1;

bool contains(std::string_view text, char byte) { return text.find(byte) != std::string_view::npos; }

// Whether the start of `value` could complete a colour code that was cut short, and so be taken for noise.
bool can_be_swallowed(std::string_view value) {
  const std::string start(value.substr(0, longest_colour_code));
  const auto swallows = [&](const char* unfinished) { return colour_code_length(unfinished + start) != 0; };
  return swallows("\x1b") || swallows("\x1b[") || swallows("\x1b(");
}

// Whether the search without noise could leave some of `value` showing even where it stands unchanged.
bool has_awkward_noise(std::string_view value) {
  const std::size_t line_break = value.substr(0, shown_at_most + 1).find_last_of("\r\n");
  return (line_break != std::string_view::npos && !is_json(value)) || contains(value, '\x1b') || contains(value, 0);
}

// Adds the forms of one value, whose first `telling` bytes are enough to give it away.
class FormMaker {
 public:
  FormMaker(std::string_view value, Forms& forms, std::size_t telling)
      : value_(value), forms_(forms), telling_(std::min(telling, value.size())) {}

  void add_plain() {
    if (!add_loose(value_, telling_) || has_awkward_noise(value_)) {
      forms_.exact.push_back({std::string(value_), telling_});
    } else if (can_be_swallowed(value_)) {
      forms_.swallowed.push_back({std::string(value_), telling_});
    }
  }

  void add_respellings() {
    if (contains(value_, ' ')) add_respelling([](auto text) { return replaced(text, ' ', "+"); });
    if (contains(value_, '\n')) add_respelling([](auto text) { return replaced(text, '\n', " "); });
    add_respelling(with_single_spaces);
    if (contains(value_, '\'')) {
      for (const char* quote : {R"('\'')", R"('"'"')", "''"}) {
        add_respelling([&](auto text) { return replaced(text, '\'', quote); });
      }
    }
    if (std::ranges::any_of(value_, [](unsigned char byte) { return byte >= 0x80; })) {
      add_respelling([](auto text) { return to_utf16(text, std::endian::little); });
      add_respelling([](auto text) { return to_utf16(text, std::endian::big); });
    }
  }

  void add_hex() {
    std::string hex = to_hex(value_);
    forms_.loose.push_back({hex, 2 * telling_});
    for (char& digit : hex) digit = digit >= 'a' ? static_cast<char>(digit - 'a' + 'A') : digit;
    if (hex != forms_.loose.back().text) forms_.loose.push_back({std::move(hex), 2 * telling_});
  }

  void add_base64() {
    for (std::size_t alignment = 0; alignment < 3; ++alignment) {
      const std::size_t least = base64_core_size(telling_, alignment);
      const std::string once = base64_from(value_, alignment);
      for (std::string& spelling : in_both_alphabets(once)) {
        const Form core{spelling.substr(0, base64_core_size(value_.size(), alignment)), least};
        add_base64_of(core.text, least);
        add_rewrapped(core, base64_core_size(3 - alignment, alignment));
        forms_.loose.push_back({std::move(spelling), least});
      }
    }
    add_base64_of_echo();
  }

 private:
  bool add_loose(std::string_view text, std::size_t least) {
    std::string visible = without_noise(text);
    if (visible.size() < shortest_derived) return false;
    least = least >= text.size() ? visible.size() : std::min(least, visible.size());
    forms_.loose.push_back({std::move(visible), least});
    return true;
  }

  void add_respelling(auto respell) {
    const std::string text = respell(value_);
    if (text == value_) return;
    add_loose(text, std::max(without_noise(respell(value_.substr(0, telling_))).size(), shortest_derived));
  }

  // Small pieces pick up the match again after a line break of a kind that no head has. A short secret has no room for
  // them, and a very long one would need too many.
  void add_base64_of(std::string_view once, std::size_t least) {
    for (std::size_t alignment = 0; alignment < 3; ++alignment) {
      Form twice{base64_from(once, alignment), base64_core_size(least, alignment)};
      if (value_.size() > 40 && value_.size() <= 512) twice.piece = long_prefix;
      forms_.loose.push_back(std::move(twice));
    }
  }

  // Lines hold whole groups of four digits. The first group ends after `first_group` digits of `once`.
  void add_rewrapped(const Form& once, std::size_t first_group) {
    std::vector<Needle> needles;
    add_needles(once, needles);
    for (const auto& [text, least] : needles) {
      const std::string start(text.substr(0, decoded_head_size));
      add_heads(start, least);
      for (std::size_t at = first_group; at < start.size(); at += 4)
        add_heads(std::string(start).insert(at, "\n"), least);
      for (std::size_t alignment = 0; alignment < 3; ++alignment) {
        Form& decoded = forms_.rewrapped.decoded.emplace_back(Form{std::string(text), least, text.size()});
        decoded.text[0] = Base64Reader::first_byte_at(text[0], alignment);
      }
    }
  }

  void add_heads(std::string_view start, std::size_t least) {
    for (std::size_t alignment = 0; alignment < 3; ++alignment) {
      std::string& head = forms_.rewrapped.heads.emplace_back(base64_from(start, alignment));
      head.resize(std::min(head_size, base64_core_size(least, alignment)));
    }
  }

  // `echo "$S" | base64`, once and twice, is common enough to be matched to its very last digit.
  void add_base64_of_echo() {
    const std::size_t least = base64_core_size(telling_, 0);
    std::string once = base64_from(std::string(value_) + '\n', 0);
    forms_.loose.push_back({base64_from(wrapped(once, base64_line), 0), base64_core_size(least, 0)});
    forms_.loose.push_back({std::move(once), least});
  }

  static std::vector<std::string> in_both_alphabets(const std::string& base64) {
    if (!contains(base64, '+') && !contains(base64, '/')) return {base64};
    return {base64, replaced(replaced(base64, '+', "-"), '/', "_")};
  }

  std::string_view value_;
  Forms& forms_;
  std::size_t telling_;
};

void add_value(std::string_view value, Forms& forms, int depth) {
  FormMaker maker(value, forms, telling_length(value));
  maker.add_plain();
  if (value.size() < shortest_derived) return;
  maker.add_respellings();
  maker.add_hex();
  maker.add_base64();
  for (const std::string_view line : secret_lines(value))
    FormMaker(line, forms, telling_length_of_line(line)).add_plain();
  if (depth == deepest_part) return;
  for (const std::string& part : secret_parts(value)) add_value(part, forms, depth + 1);
}

}  // namespace

void add_needles(const Form& form, std::vector<Needle>& needles) {
  const std::string_view text = form.text;
  const std::string_view first = text.substr(0, 2 * form.piece);
  needles.push_back({first, std::min(form.least, first.size())});
  for (std::size_t at = form.piece; at + form.piece <= text.size(); at += form.piece) {
    needles.push_back({text.substr(at, 2 * form.piece), form.piece});
  }
}

void add_forms(std::string_view secret, Forms& forms) {
  if (trim(secret).size() >= shortest_secret) add_value(trim(secret), forms, 0);
}

}  // namespace sandglass::mask

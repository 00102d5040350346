#include "supervisor/net/host_pattern.hpp"

#include <algorithm>

#include "common/base/text.hpp"

namespace sandglass {

// A last label that is a number would be taken for an address by the resolver, as in "127.1" or "0x7f000001".
std::optional<std::string> domain_name(std::string_view text) {
  if (text.ends_with('.')) text.remove_suffix(1);
  auto name = lower_case(text);
  const auto labels = split(name, '.');
  const auto is_label = [](std::string_view label) {
    return label.size() <= 63 && label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == label.npos;
  };
  if (name.size() > 253 || std::ssize(labels) != std::ranges::count(name, '.') + 1 ||
      !std::ranges::all_of(labels, is_label)) {
    return std::nullopt;
  }
  const auto last = labels.back();
  if (last.starts_with("0x") || last.find_first_not_of("0123456789") == std::string_view::npos) return std::nullopt;
  return name;
}

std::optional<HostPattern> HostPattern::parse(std::string_view text) {
  HostPattern pattern;
  text = trim(text);
  if (std::ranges::count(text, ':') == 1 || text.find("]:") != std::string_view::npos) {
    pattern.port_ = parse_integer<std::uint16_t>(text.substr(text.rfind(':') + 1));
    if (pattern.port_.value_or(0) == 0) return std::nullopt;
    text = text.substr(0, text.rfind(':'));
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  pattern.range_ = AddressRange::parse(text);
  if (pattern.range_) return pattern;
  const bool wildcard = text.starts_with("*.");
  const auto domain = domain_name(text.substr(wildcard ? 2 : 0));
  if (!domain) return std::nullopt;
  pattern.domain_ = (wildcard ? "." : "") + *domain;
  return pattern;
}

bool HostPattern::matches(const std::string& name) const {
  return !domain_.empty() && (domain_.starts_with('.') ? name.ends_with(domain_) : name == domain_);
}

}  // namespace sandglass

#include "supervisor/net/egress_log.hpp"

#include <unistd.h>

#include <algorithm>

namespace sandglass {
namespace {

constexpr std::size_t line_size = 512;

struct Header {
  int version = 1;
  std::uint64_t listed = 0;
  std::uint64_t unlisted = 0;

  void fields(auto& field) {
    field("version", version);
    field("listed", listed);
    field("unlisted", unlisted);
  }
};

// The keeper may be rewriting the line, so it is read until it is twice the same.
std::string read_line(const Fd& file, std::uint64_t line) {
  std::string before;
  for (;;) {
    std::string text(line_size, ' ');
    text.resize(check(::pread(file.get(), text.data(), line_size, static_cast<off_t>(line * line_size)),
                      "read the egress log"));
    if (text == before) return text;
    before = std::move(text);
  }
}

}  // namespace

std::uint64_t EgressLog::add(const EgressEntry& entry) {
  if (!file_) {
    file_ = open_file(name_, O_RDWR | O_CREAT, 0600, directory_);
    const auto first = read_line(file_, 0);  // A sandbox that was paused has one already.
    const auto header = first.starts_with('{') ? decode<Header>(first, Encoding::json) : Header{};
    total_ = header.listed + header.unlisted;
  }
  const auto number = total_++;
  update(number, entry);
  const auto listed = std::min(total_, capacity_);
  write_line(0, encode(Header{.listed = listed, .unlisted = total_ - listed}, Encoding::json));
  return number;
}

void EgressLog::update(std::uint64_t number, const EgressEntry& entry) {
  if (number >= capacity_) return;
  auto text = encode(entry, Encoding::json);
  for (auto shortened = entry; text.size() >= line_size; text = encode(shortened, Encoding::json)) {
    shortened.host = "..." + shortened.host.substr(std::min<std::size_t>(shortened.host.size(), 16));
    if (shortened.host == "...") shortened.user.reset();
  }
  write_line(number + 1, std::move(text));
}

void EgressLog::write_line(std::uint64_t line, std::string text) {
  text.resize(line_size, ' ');
  text.back() = '\n';
  check(::pwrite(file_.get(), text.data(), line_size, static_cast<off_t>(line * line_size)), "write the egress log");
}

EgressPage EgressLog::read(const std::string& path, std::uint64_t offset, std::uint64_t limit) {
  const Fd file = open_if_present(path, O_RDONLY | O_NOFOLLOW);
  const auto first = file ? read_line(file, 0) : "";
  if (!first.starts_with('{')) return {};
  const auto header = decode<Header>(first, Encoding::json);
  EgressPage page{.unlisted = header.unlisted};
  for (; offset < header.listed && page.entries.size() < limit; ++offset) {
    page.entries.push_back(decode<EgressEntry>(read_line(file, offset + 1), Encoding::json));
  }
  if (offset < header.listed) page.next = offset;
  return page;
}

}  // namespace sandglass

// Text files as editors and spreadsheets save them.
#pragma once

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace sandglass {

// Gives the bytes back if they are not UTF-16 after all.
inline std::string from_utf16(std::string bytes) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(::iconv_open("UTF-8", "UTF-16"), ::iconv_close);
  std::string text(bytes.size() * 2, '\0');
  char* from = bytes.data();
  char* to = text.data();
  auto unread = bytes.size();
  auto room = text.size();
  ::iconv(converter.get(), &from, &unread, &to, &room);
  return unread == 0 ? text.substr(0, text.size() - room) : bytes;
}

// From UTF-8, or UTF-16 with its mark. Each line ends in a line feed, whatever it ended in. `save_as` is for the error.
inline std::vector<std::string> lines_of(const std::string& name, const std::string& bytes, const char* save_as) {
  auto text = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ? from_utf16(bytes) : bytes;
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::vector<std::string> lines;
  for (std::size_t start = 0; start < text.size();) {
    const auto end = std::min(text.find_first_of("\r\n", start), text.size());
    const auto& line = lines.emplace_back(text.substr(start, end - start) + "\n");
    if (!is_utf8(line) || line.find('\0') != std::string::npos) {
      throw Error(Code::invalid_argument,
                  fmt::format(R"({}:{}: this is not UTF-8; save the file as "{}")", name, lines.size(), save_as));
    }
    start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return lines;
}

}  // namespace sandglass

#include "supervisor/e2b/upload_body.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include "common/base/text.hpp"

namespace sandglass::e2b {
namespace {

constexpr std::size_t longest_part_head = 16384;
constexpr auto absent = std::string_view::npos;

[[noreturn]] void refuse(const std::string& problem) { throw Error(Code::invalid_argument, "the upload " + problem); }

std::string_view parameter_of(std::string_view header, std::string_view name_and_sign) {
  const auto start = header.find(name_and_sign);
  if (start == absent) return {};
  const auto value = header.substr(start + name_and_sign.size());
  return value.starts_with('"') ? value.substr(1, value.find('"', 1) - 1) : value.substr(0, value.find_first_of(";\r"));
}

// These three are all that the HTML standard escapes.
std::string file_name_in(std::string_view head) {
  std::string name(parameter_of(head, "filename="));
  for (const auto& [escape, letter] : {std::pair{"%22", "\""}, {"%0A", "\n"}, {"%0D", "\r"}}) {
    for (std::size_t at = 0; (at = name.find(escape, at)) != absent;) name.replace(at, 3, letter);
  }
  return name;
}

class PartReader {
 public:
  PartReader(std::string_view boundary, const PartHandlers& handlers)
      : delimiter_("\r\n--" + std::string(boundary)), handlers_(handlers) {
    pending_.append("\r\n");
  }

  void feed(std::string_view bytes) {
    if (finished()) return;
    pending_.append(bytes);
    while (!finished() && (place_ == Place::head ? take_head() : take_content())) {
    }
  }
  bool finished() const { return place_ == Place::end; }

 private:
  enum class Place : std::uint8_t { preamble, head, content, end };

  // These return whether they reached the next place.
  bool take_head() {
    const auto text = pending_.view();
    if (text.starts_with("--")) place_ = Place::end;
    const auto size = text.substr(0, longest_part_head).find("\r\n\r\n");
    if (finished() || (size == absent && text.size() < longest_part_head)) return false;
    if (size == absent) refuse("has a part whose headers are longer than 16 KB");
    handlers_.on_begin(file_name_in(text.substr(0, size)));
    pending_.consume(size + 4);
    place_ = Place::content;
    return true;
  }

  bool take_content() {
    const auto text = pending_.view();
    const auto found = text.find(delimiter_);
    const auto certain = found != absent ? found : text.size() - std::min(text.size(), delimiter_.size());
    if (place_ == Place::content) handlers_.on_content(text.substr(0, certain));
    pending_.consume(certain);
    if (found == absent) return false;
    pending_.consume(delimiter_.size());
    if (std::exchange(place_, Place::head) == Place::content) handlers_.on_end();
    return true;
  }

  std::string delimiter_;
  const PartHandlers& handlers_;
  ByteQueue pending_;
  Place place_ = Place::preamble;
};

}  // namespace

ByteSource gunzipped(ByteSource compressed) {
  return [compressed = std::move(compressed)](const ByteSink& sink) {
    constexpr int gzip_only = 16 + MAX_WBITS;
    z_stream stream{};
    if (::inflateInit2(&stream, gzip_only) != Z_OK) throw std::bad_alloc();
    const std::unique_ptr<z_stream, int (*)(z_stream*)> release(&stream, ::inflateEnd);
    std::string plain(max_data_payload, '\0');
    int status = Z_OK;
    compressed([&](std::string_view piece) {
      stream.next_in = reinterpret_cast<const Bytef*>(piece.data());
      stream.avail_in = piece.size();
      while (stream.avail_in > 0 || (stream.avail_out == 0 && status == Z_OK)) {
        if (status == Z_STREAM_END) ::inflateReset(&stream);
        stream.next_out = reinterpret_cast<Bytef*>(plain.data());
        stream.avail_out = plain.size();
        status = ::inflate(&stream, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) refuse("is not valid gzip");
        sink({plain.data(), plain.size() - stream.avail_out});
      }
    });
    if (status != Z_STREAM_END) refuse("ends in the middle of its gzip stream");
  };
}

void read_parts(const ByteSource& body, std::string_view content_type, const PartHandlers& handlers) {
  const auto boundary = parameter_of(content_type, "boundary=");
  if (boundary.empty() || boundary.size() > 70) refuse("needs a boundary of 1 to 70 characters");
  PartReader reader(boundary, handlers);
  body([&](std::string_view piece) { reader.feed(piece); });
  if (!reader.finished()) refuse("ends before its last boundary");
}

}  // namespace sandglass::e2b

#include "common/mask/needle_index.hpp"

#include <cstring>

#include "common/mask/escapes.hpp"
#include "common/mask/visible_text.hpp"

namespace sandglass::mask {
namespace {

constexpr std::size_t long_head = 14;
constexpr std::size_t opening_size = 4;

template <typename Word>
Word word_at(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Stands for the first few bytes of `text`, and for how many those are.
std::uint64_t opening(std::string_view text) {
  if (text.size() >= opening_size) return word_at<std::uint32_t>(&text.front());
  std::uint64_t word = 1;
  for (const unsigned char byte : text) word = word << 8U | byte;
  return word << 32U;
}

std::vector<Needle> needles_of(const std::vector<Form>& forms, const std::vector<std::string>& leads = {}) {
  std::vector<Needle> needles;
  for (const Form& form : forms) add_needles(form, needles);
  for (const std::string& lead : leads) needles.push_back({lead, only_a_lead});
  return needles;
}

}  // namespace

class NeedleIndex::Search {
 public:
  Search(const NeedleIndex& index, std::string_view text, Stream stream, std::vector<Span>& matches)
      : index_(index), text_(text), stream_(stream), matches_(matches), first_live_(text.size()) {}

  std::size_t run() {
    sample(index_.long_heads_);
    sample(index_.short_heads_);
    if (index_.escapes_ == Escapes::undo) {
      for (const char sign : escape_signs) try_around_escapes(sign);
    }
    try_heads_cut_at(text_.size(), 0);
    return first_live_;
  }

  std::size_t run_in_colour_codes() {
    std::size_t first_live_code = text_.size();
    for (std::size_t code = text_.find('\x1b'); code != std::string_view::npos; code = text_.find('\x1b', code + 1)) {
      const std::size_t length = colour_code_length(text_.substr(code));
      const std::size_t in_hand = std::min(length, text_.size() - code);
      for (std::size_t start = code + 1; start < code + in_hand; ++start) try_at(start, text_.size() - start);
      if (length > in_hand || first_live_ < text_.size()) first_live_code = std::min(first_live_code, code);
    }
    return stream_ == Stream::open ? first_live_code : text_.size();
  }

 private:
  template <typename Word>
  void sample(const Samples<Word>& samples) {
    const std::size_t stride = samples.stride;
    if (stride == 0) return;
    for (std::size_t at = next_hit(samples, 0); at + sizeof(Word) <= text_.size();
         at = next_hit(samples, at + stride)) {
      for (std::size_t start = at - std::min(at, stride - 1); start <= at; ++start) try_at(start, opening_size);
    }
  }

  // Nearly all the time goes here. On its own, the loop keeps everything in registers.
  template <typename Word>
  [[gnu::noinline]] std::size_t next_hit(const Samples<Word>& samples, std::size_t at) const {
    const std::size_t stride = samples.stride;
    const auto hit = [&](std::size_t place) { return samples.words.may_have(word_at<Word>(&text_[place])); };
    while (at + 3 * stride + sizeof(Word) <= text_.size() &&
           !(hit(at) || hit(at + stride) || hit(at + 2 * stride) || hit(at + 3 * stride))) {
      at += 4 * stride;
    }
    while (at + sizeof(Word) <= text_.size() && !hit(at)) at += stride;
    return at;
  }

  void try_around_escapes(char sign) {
    std::size_t untried = 0;
    for (std::size_t at = text_.find(sign); at != std::string_view::npos; at = text_.find(sign, at + 1)) {
      if (read_unit(text_.substr(at), {sign}, stream_).length == 1) continue;
      try_heads_cut_at(at, untried);
      if (index_.trie_.may_start_escaped()) attempt(at);
      untried = at + 1;
    }
  }

  void try_heads_cut_at(std::size_t cut, std::size_t untried) {
    for (std::size_t start = std::max(untried, cut - std::min(cut, head_size)); start < cut; ++start) {
      try_at(start, cut - start);
    }
  }

  // A match that begins at `start` would have its first `literal` bytes unescaped.
  void try_at(std::size_t start, std::size_t literal) {
    if (index_.openings_.may_have(opening({&text_[start], literal}))) attempt(start);
  }

  void attempt(std::size_t start) {
    const Attempt result = index_.trie_.match_start_of(text_.substr(start), stream_, gaps_);
    record(start, result);
    if (result.lead) record(start, index_.decoded_trie_.match_decoded_start_of(text_.substr(start), stream_, gaps_));
  }

  void record(std::size_t start, const Attempt& result) {
    if (result.length > 0) matches_.push_back({start, start + result.length});
    if (result.live) first_live_ = std::min(first_live_, start);
  }

  const NeedleIndex& index_;
  std::string_view text_;
  Stream stream_;
  std::vector<Span>& matches_;
  std::size_t first_live_;
  Gaps gaps_;
};

template <typename Word>
NeedleIndex::Samples<Word>::Samples(std::span<const Needle> needles, std::size_t shortest_head,
                                    std::size_t longest_head) {
  std::vector<const char*> heads;
  std::size_t shortest = longest_head;
  for (const Needle& needle : needles) {
    const std::size_t size = std::min({needle.least, needle.text.size(), head_size});
    if (size < shortest_head || size > longest_head) continue;
    heads.push_back(needle.text.data());
    shortest = std::min(shortest, size);
  }
  if (heads.empty()) return;
  stride = shortest - sizeof(Word) + 1;
  words = WordFilter(heads.size() * stride);
  for (const char* head : heads) {
    for (std::size_t at = 0; at < stride; ++at) words.add(word_at<Word>(head + at));
  }
}

// Moving a vector leaves its strings, and so the needles' bytes, where they are.
NeedleIndex::NeedleIndex(std::vector<Form> forms, Escapes escapes, Rewrapped rewrapped)
    : NeedleIndex(needles_of(forms, rewrapped.heads), std::move(forms), escapes, std::move(rewrapped)) {}

NeedleIndex::NeedleIndex(const std::vector<Needle>& needles, std::vector<Form>&& forms, Escapes escapes,
                         Rewrapped&& rewrapped)
    : forms_(std::move(forms)),
      rewrapped_(std::move(rewrapped)),
      escapes_(escapes),
      trie_(needles, escapes),
      decoded_trie_(needles_of(rewrapped_.decoded), escapes),
      long_heads_(needles, long_head, head_size),
      short_heads_(needles, shortest_secret, long_head - 1),
      openings_(needles.size() * opening_size) {
  for (const Needle& needle : needles) {
    for (std::size_t size = 1; size <= opening_size; ++size) openings_.add(opening(needle.text.substr(0, size)));
  }
}

std::size_t NeedleIndex::search(std::string_view text, Stream stream, std::vector<Span>& matches) const {
  return Search(*this, text, stream, matches).run();
}

std::size_t NeedleIndex::search_colour_codes(std::string_view text, Stream stream, std::vector<Span>& matches) const {
  return Search(*this, text, stream, matches).run_in_colour_codes();
}

}  // namespace sandglass::mask

// Replaces secrets in a stream of bytes with "***". The output is the same however the input is split.
// docs/masking.md lists the forms and shapes that it finds.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace sandglass {

constexpr std::string_view mask_mark = "***";

// Throws an Error that names the secret, and never shows it, if it is too short to hide or too long to handle.
void check_secret(std::string_view name, std::string_view value);

// Declared secrets in all their forms, ready for searching. Immutable, so threads and streams may share one.
// A value that is too short for check_secret is left out.
class SecretSet;
std::shared_ptr<const SecretSet> compile_secrets(std::span<const std::string> values);

// Whether to hide undeclared tokens too, by their shape. That is for logs; data keeps them.
enum class Shapes : std::uint8_t { keep, mask };

class Masker {
 public:
  // Cheap: one is made for every stream of every command.
  Masker(std::shared_ptr<const SecretSet> secrets, Shapes shapes);
  Masker(Masker&& other) noexcept;
  Masker& operator=(Masker&& other) noexcept;
  ~Masker();

  // Each of these returns the next output, which is valid until the next call and may point into `input`.
  // Only bytes that could still turn out to be part of a match are held back. A line break among the first three
  // bytes of a match releases them, so that a line need not wait for the next because of its last letter.
  std::string_view feed(std::string_view input);
  // Releases what is held, as at the end of the stream. Feeding more starts a new stream.
  std::string_view finish();
  // For a terminal whose output has paused: releases a partial match of up to three bytes, and still hides its rest.
  std::string_view release_for_echo();

  // From here on, searches for these secrets, which include the earlier ones.
  void use(std::shared_ptr<const SecretSet> secrets);

  // How many marks have been written.
  std::uint64_t matches() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Masks a whole text.
std::string masked(const std::shared_ptr<const SecretSet>& secrets, Shapes shapes, std::string_view text);

}  // namespace sandglass

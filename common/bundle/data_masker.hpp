// Masks declared secrets in data that someone will use, where changing a binary stream would corrupt it.
#pragma once

#include "common/mask/masker.hpp"

namespace sandglass {

class DataMasker {
 public:
  explicit DataMasker(std::shared_ptr<const SecretSet> secrets) : masker_(std::move(secrets), Shapes::keep) {}

  std::string_view feed(std::string_view input) {
    binary_ = binary_ || input.find('\0') != std::string_view::npos;
    return masker_.feed(input);
  }
  Masker& masker() { return masker_; }

  // The stream has a NUL byte and a match, in either order: what came out must not be used.
  bool corrupted() const { return binary_ && masker_.matches() > 0; }

 private:
  Masker masker_;
  bool binary_ = false;
};

}  // namespace sandglass

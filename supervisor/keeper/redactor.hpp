// Everything that a sandbox's logs and records must hide. It only grows.
#pragma once

#include <set>

#include "common/mask/masker.hpp"
#include "supervisor/spec/records.hpp"

namespace sandglass {

class Redactor {
 public:
  explicit Redactor(const std::vector<std::string>& values) { add(values); }

  void add(const std::vector<std::string>& values);
  std::vector<std::string> values() const { return {values_.begin(), values_.end()}; }
  const std::shared_ptr<const SecretSet>& secrets() const { return secrets_; }

  // Masks a text for a record, and then shortens it if it is long.
  std::string operator()(std::string_view text) const;
  CommandResult operator()(CommandResult result) const;
  CommandRecord describe(const std::string& name, const CommandSpec& command) const;

 private:
  std::set<std::string> values_;
  std::shared_ptr<const SecretSet> secrets_;
};

// Masks one stream for a log, with whatever the redactor knows by then.
class LogMasker {
 public:
  explicit LogMasker(const Redactor& redactor) : redactor_(redactor) {}

  std::string_view feed(std::string_view bytes);
  std::string_view finish() { return masker_ ? masker_->finish() : std::string_view(); }

 private:
  const Redactor& redactor_;
  std::shared_ptr<const SecretSet> in_use_;
  std::optional<Masker> masker_;
};

}  // namespace sandglass

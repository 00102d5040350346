// What the supervisor and its keepers tell the operator, on standard error: a line of JSON each, or of plain text on a
// terminal.
#pragma once

#include <exception>
#include <map>
#include <string>

namespace sandglass {

// `facts` become fields beside time, level and message.
void journal(const std::string& message, std::map<std::string, std::string> facts = {});
void journal_failure(const std::string& subject, const std::exception& error);

// For work that is tried again later, or that must not take its caller down. Returns whether it succeeded.
bool or_journal(const std::string& subject, const auto& work) {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    journal_failure(subject, error);
    return false;
  }
}

}  // namespace sandglass

#include "supervisor/cli/arguments.hpp"

#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "common/base/error.hpp"
#include "common/base/fd.hpp"
#include "common/base/text.hpp"
#include "common/wire/schema.hpp"
#include "supervisor/cli/signature.hpp"

namespace sandglass {
namespace {

// From version 2.4 CLI11 refuses a colon in a name, such as ID:PATH, so it is given this instead.
constexpr char colon_in_name = '\x7f';

std::string for_parser(std::string name) {
  std::ranges::replace(name, ':', colon_in_name);
  return name;
}

std::string for_user(std::string text) {
  std::ranges::replace(text, colon_in_name, ':');
  return text;
}

}  // namespace

struct Arguments::State {
  State(const std::string& name, const std::string& summary) : app(summary, name) {}

  std::string refusal_of(const std::vector<std::string>& extra) const {
    // Only a name is shown: "--tokn=VALUE" may hold a secret.
    const auto word = extra.front().substr(0, extra.front().find('='));
    if (takes_command && !word.starts_with("--"))
      return "unexpected " + in_quotes(word) + "; put -- before the command";
    if (!word.starts_with('-')) return "unexpected " + in_quotes(word);
    std::vector<std::string> names;
    for (const auto* option : app.get_options()) {
      for (const auto& name : option->get_lnames()) names.push_back("--" + name);
    }
    return "unknown option " + in_quotes(word) +
           suggestion(word, std::vector<std::string_view>(names.begin(), names.end()));
  }

  Signature signature() const {
    Signature signature{.takes_command = takes_command};
    for (const auto* option : app.get_options()) {
      if (option->get_group().empty() || option == app.get_help_ptr()) continue;
      const auto names = for_user(option->get_name(true, true));
      const auto each_name = split(names, ',');
      signature.parameters.push_back({{each_name.begin(), each_name.end()},
                                      option->get_expected_min() > 0,
                                      option->get_required(),
                                      option->get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll,
                                      option->get_description()});
    }
    return signature;
  }

  CLI::App app;
  std::vector<std::string> words;
  bool takes_command = false;
};

Arguments::Arguments(const std::string& subcommand, std::vector<std::string> words, const std::string& summary)
    : state_(std::make_unique<State>("sandglass " + subcommand, summary)) {
  state_->words = std::move(words);
  state_->app.allow_extras();
}

Arguments::~Arguments() = default;

const std::vector<std::string>& Arguments::words() const { return state_->words; }

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  auto* option = state_->app.add_flag_callback(name, [&value] { value = true; }, help);
  if (help.empty()) option->group("");
}

void Arguments::required(const std::string& name, std::string& value, const std::string& help) {
  state_->app.add_option(for_parser(name), value, help)->required()->type_name("");
}

void Arguments::optional(const std::string& name, std::optional<std::string>& value, const std::string& help) {
  state_->app
      .add_option_function<std::string>(
          for_parser(name), [&value](const std::string& text) { value = text; }, help)
      ->type_name(name.starts_with('-') ? "VALUE" : "");
}

// CLI11's own vectors would split a value such as "[a,b]".
void Arguments::repeated(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  const auto keep = [&values](const CLI::results_t& results) {
    values = results;
    return true;
  };
  auto* option = state_->app.add_option(for_parser(name), CLI::callback_t(keep), help)
                     ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  name.starts_with('-') ? option->type_name("VALUE...") : option->expected(1, -1)->allow_extra_args();
}

void Arguments::command(std::vector<std::string>& argv) {
  auto& words = state_->words;
  const auto dashes = std::ranges::find(words, "--");
  if (dashes != words.end()) argv.assign(std::make_move_iterator(dashes + 1), std::make_move_iterator(words.end()));
  words.erase(dashes, words.end());
  state_->takes_command = true;
  state_->app.footer("The command follows \"--\", as a program and its arguments; no shell is added.");
}

void Arguments::parse() {
  auto& app = state_->app;
  if (state_->words.size() == 1 && state_->words[0] == describe_option) {
    write_all(STDOUT_FILENO, encode(state_->signature(), Encoding::json));
    std::exit(0);
  }
  const auto refuse = [&](const std::string& problem) {
    return Error(Code::invalid_argument, problem + " (see `" + app.get_name() + " --help`)");
  };
  try {
    app.parse(std::vector(state_->words.rbegin(), state_->words.rend()));
  } catch (const CLI::Success&) {
    write_all(STDOUT_FILENO, for_user(app.help()));
    std::exit(0);
  } catch (const CLI::ParseError& error) {
    throw refuse(printable(for_user(error.what())));
  }
  auto extra = app.remaining();
  std::erase(extra, "--");
  if (!extra.empty()) throw refuse(state_->refusal_of(extra));
}

}  // namespace sandglass

#include "supervisor/spec/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>
#include <nlohmann/json.hpp>

#include <set>
#include <sstream>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/spec/saved_text.hpp"

namespace sandglass {
namespace {

constexpr std::size_t max_weight = 8UL << 20U;  // Roughly the bytes that a document may take with its aliases expanded.
constexpr std::size_t node_weight = 32;

std::string position_of(const YAML::Mark& mark) { return fmt::format("{}:{}", mark.line + 1, mark.column + 1); }

struct Refused : YAML::ParserException {
  using ParserException::ParserException;
};

[[noreturn]] void refuse(const YAML::Mark& mark, const std::string& problem) { throw Refused(mark, problem); }

// The parser's own messages, such as "illegal map value", seldom name the cause. It may lie a line before the mark.
const char* likely_cause(const std::vector<std::string>& lines, const YAML::Mark& mark) {
  const auto end = std::min(static_cast<std::size_t>(mark.line) + 1, lines.size());
  for (auto index = end - std::min(end, 2UL); index < end; ++index) {
    const auto& line = lines[index];
    if (line.find('\t') < line.find_first_not_of(" \t")) return "indent with spaces, not tabs";
    if (line.find("\u00a0") != std::string::npos) return "replace the no-break space near here with a plain one";
    if (line.starts_with("```")) return "remove the Markdown fence";
  }
  return R"(check the indentation and quotes, and put in quotes a value that has ": " in it or starts with a symbol)";
}

// Builds JSON in which every scalar is a text, so that "010" and "no" stay as written until a field's type is known.
class JsonBuilder : public YAML::EventHandler {
 public:
  JsonBuilder(std::string_view source, Json& root, StringMap& positions)
      : source_(source), root_(root), positions_(positions) {}

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({nullptr, mark, anchor, node_weight}); }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    // A quoted text has the tag "!" too, so only the source shows that a command has lost its "!" or its "&>".
    const auto written = source_.substr(std::min(static_cast<std::size_t>(mark.pos), source_.size()), 2);
    if (tag == "!" ? written.starts_with('!') : tag != "?" && !tag.starts_with("tag:yaml.org")) {
      refuse(mark, fmt::format("YAML reads {} as a tag; put the value in quotes", in_quotes(tag)));
    }
    if (written == "&&" || written == "&>") {
      refuse(mark, fmt::format("YAML reads {} as an anchor; put the value in quotes", in_quotes(written)));
    }
    add({text, mark, anchor, node_weight + text.size()});
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto target = anchors_.find(anchor);
    if (target == anchors_.end()) refuse(mark, "this alias refers to something that contains it");
    add({target->second.value, mark, YAML::NullAnchor, target->second.weight, target->second.depth});
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open({Json::array(), mark, anchor, node_weight});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open({Json::object(), mark, anchor, node_weight});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Node {
    Json value;
    YAML::Mark mark;
    YAML::anchor_t anchor;
    std::size_t weight;
    std::size_t depth = 0;
  };
  struct Container {
    Node node;
    std::string pointer;
    std::optional<std::string> key;
    std::set<std::string> keys;
    Json inherited = Json::array();
  };

  std::string next_pointer() const {
    if (open_.empty()) return "";
    const auto& parent = open_.back();
    return pointer_to(parent.pointer, parent.key.value_or(std::to_string(parent.node.value.size())));
  }

  void open(Node node) {
    if (open_.size() == max_nesting) refuse(node.mark, "the file is nested too deeply");
    open_.push_back({std::move(node), next_pointer()});
  }

  void close() {
    auto done = std::move(open_.back());
    open_.pop_back();
    for (const auto& base : done.inherited) {
      if (!base.is_object()) refuse(done.node.mark, "\"<<\" merges only keys with values");
      for (const auto& [key, value] : base.get_ref<const Json::object_t&>()) {
        if (done.keys.insert(key).second) done.node.value.get_ref<Json::object_t&>().emplace_back(key, value);
      }
    }
    add(std::move(done.node));
  }

  void add(Node node) {
    const auto pointer = next_pointer();
    spent_ += node.weight + pointer.size();
    if (spent_ > max_weight) refuse(node.mark, "the file is too large with its aliases expanded");
    if (node.depth > max_nesting) refuse(node.mark, "the file is nested too deeply");
    if (node.anchor != YAML::NullAnchor) anchors_.insert_or_assign(node.anchor, node);
    if (open_.empty()) {
      add_root(std::move(node));
      return;
    }
    auto& parent = open_.back();
    parent.node.weight += node.weight;
    parent.node.depth = std::max(parent.node.depth, node.depth + 1);
    if (parent.node.value.is_array()) {
      positions_[pointer] = position_of(node.mark);
      parent.node.value.push_back(std::move(node.value));
    } else if (const auto key = std::exchange(parent.key, std::nullopt)) {
      add_member(parent, *key, std::move(node.value));
    } else {
      add_key(parent, node);
    }
  }

  // The parser reports a stray "," as one empty document after another, for ever, and spends the weight on them.
  void add_root(Node node) {
    if (node.value.is_null()) return;
    if (!root_.is_null()) refuse(node.mark, "a second document starts here; a file holds one");
    positions_[""] = position_of(node.mark);
    root_ = std::move(node.value);
  }

  void add_key(Container& parent, const Node& node) {
    if (!node.value.is_string()) refuse(node.mark, "a key must be a text; put it in quotes");
    const auto& key = node.value.get_ref<const std::string&>();
    if (!parent.keys.insert(key).second) refuse(node.mark, fmt::format("the key {} appears twice", in_quotes(key)));
    positions_[pointer_to(parent.pointer, key)] = position_of(node.mark);
    parent.key = key;
  }

  static void add_member(Container& parent, const std::string& key, Json value) {
    if (key == "<<") {
      parent.inherited = value.is_array() ? std::move(value) : Json::array({std::move(value)});
    } else {
      parent.node.value.get_ref<Json::object_t&>().emplace_back(key, std::move(value));
    }
  }

  std::string_view source_;
  Json& root_;
  StringMap& positions_;
  std::vector<Container> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::size_t spent_ = 0;
};

}  // namespace

YamlFile::YamlFile(std::string name, const std::string& content) : name_(std::move(name)) {
  auto root = std::make_shared<Json>();
  const auto lines = lines_of(name_, content, "UTF-8");
  // The parser notices an unclosed quote only if the input ends within a line, which a last comment sees to.
  const auto source = join(lines, "") + "#";
  try {
    std::istringstream input(source);
    YAML::Parser parser(input);
    JsonBuilder builder(source, *root, positions_);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const Refused& error) {
    throw Error(Code::invalid_argument, fmt::format("{}:{}: {}", name_, position_of(error.mark), error.msg));
  } catch (const YAML::Exception& error) {
    throw Error(Code::invalid_argument, fmt::format("{}:{}: {}; {}", name_, position_of(error.mark), error.msg,
                                                    likely_cause(lines, error.mark)));
  }
  if (root->is_null()) *root = Json::object();
  root_ = std::move(root);
}

YamlFile YamlFile::load(const std::string& path, ByteSize limit) { return {path, read_file(path, limit)}; }

void YamlFile::each_item(const std::function<void(const Reader&)>& visit) const {
  if (!root_->is_array()) throw located({Code::invalid_argument, R"(expected a list, each item starting with "- ")"});
  for (std::size_t index = 0; index < root_->size(); ++index) {
    try {
      visit(Reader((*root_)[index], Unknown::refuse));
    } catch (const Error& error) {
      const auto field = error.subject().starts_with('/') ? error.subject() : "";
      throw located({error.code(), error.what(), fmt::format("/{}{}", index, field)});
    }
  }
}

Error YamlFile::located(const Error& error) const {
  // What an alias brought in has no position of its own, so the nearest enclosing one stands for it.
  for (auto pointer = error.subject(); pointer.starts_with('/'); pointer.resize(pointer.rfind('/'))) {
    if (const auto position = positions_.find(pointer); position != positions_.end()) {
      return {error.code(), fmt::format("{}:{}: {}", name_, position->second, error.what())};
    }
  }
  return {error.code(), fmt::format("{}: {}", name_, error.what())};
}

}  // namespace sandglass

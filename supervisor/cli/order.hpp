// What `run` and `create` ask for: a run file, with the options laid over it.
#pragma once

#include "supervisor/cli/api.hpp"
#include "supervisor/cli/network_options.hpp"
#include "supervisor/spec/yaml.hpp"

namespace sandglass {

class Order {
 public:
  // Declares the options that describe a sandbox.
  explicit Order(Arguments& arguments);

  // After the arguments are parsed. Everything that is wrong with the file comes out here, with its line.
  void compose(const std::optional<std::string>& file);
  CreateRequest& request() { return request_; }

  // Builds the image first if it has only a recipe.
  SandboxRecord place(Api& api);
  // Does nothing for a sandbox that has no source. `go_on` may throw to stop it.
  void upload_source(Api& api, const std::string& id, const std::function<void()>& go_on) const;

 private:
  void read_file(const std::string& path);
  void apply_options();
  Error explained(const Error& error) const;

  std::optional<std::string> project_;
  std::optional<std::string> image_;
  std::optional<std::string> class_;
  std::optional<std::string> timeout_;
  std::optional<std::string> copy_;
  std::vector<std::string> env_;
  std::vector<std::string> secrets_;
  std::vector<std::string> bundle_;
  std::vector<std::string> labels_;
  NetworkOptions network_;

  std::optional<YamlFile> file_;
  CreateRequest request_;
  Fd source_;
};

// Shows the build's progress.
Image build_image(Api& api, const std::string& recipe);

}  // namespace sandglass

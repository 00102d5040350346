// What `run`, `create` and their kin ask for: a run file, with the options laid over it.
#pragma once

#include "supervisor/cli/api.hpp"
#include "supervisor/cli/custody.hpp"
#include "supervisor/cli/network_options.hpp"
#include "supervisor/spec/team.hpp"
#include "supervisor/spec/yaml.hpp"

namespace sandglass {

class Order {
 public:
  // Declares the options that describe a sandbox.
  explicit Order(Arguments& arguments);

  // After the arguments are parsed. Everything that is wrong with the file comes out here, with its line.
  void compose(const std::optional<std::string>& file);
  // From what was kept of the run `id`, unless its file is given again. Throws, naming it, for what was not kept.
  void compose_retry(const std::string& id, const StoredRun& kept, const std::optional<std::string>& file,
                     bool has_command);
  // For a repository with no steps: looks at its root in a sandbox, and takes the steps and image that suit.
  void work_out_steps(Api& api);
  CreateRequest& request() { return request_; }

  // Has `send` send the request. It builds an image that has only a recipe, and asks a person to confirm after a lost
  // run.
  void submit(Api& api, const std::function<void(const CreateRequest&)>& send);
  // To the sandbox or batch at this path of the API. Returns whether there is a source.
  bool upload_source(Api& api, const std::string& path, const Custody& custody) const;

 private:
  void read_file(const std::string& path);
  void apply_options();
  void apply_size();
  void restore_variables();
  void send_source(Api& api, const std::string& path, const Custody& custody) const;
  Error explained(const Error& error) const;
  Error without_secrets(const Error& error) const;

  std::optional<std::string> project_;
  std::optional<std::string> image_;
  std::optional<std::string> class_;
  std::optional<std::string> cores_;
  std::optional<std::string> memory_;
  std::optional<std::string> disk_;
  std::optional<std::string> gpus_;
  std::optional<std::string> arch_;
  std::optional<std::string> location_;
  std::optional<std::string> timeout_;
  std::optional<std::string> request_id_;
  std::optional<std::string> copy_;
  std::optional<std::string> repo_;
  std::optional<std::string> commit_;
  std::optional<std::string> from_;
  bool cache_ = false;
  std::vector<std::string> env_;
  std::vector<std::string> secrets_;
  std::vector<std::string> bundle_;
  std::vector<std::string> labels_;
  bool no_queue_ = false;
  NetworkOptions network_;

  std::optional<YamlFile> file_;
  CreateRequest request_;
  Fd source_;
};

}  // namespace sandglass

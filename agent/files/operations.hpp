// The file tools. They run as the user who asked, so the kernel does the checking.
#pragma once

#include "common/wire/tools.hpp"

namespace sandglass {

void send_file(const ToolRequest& request);
// The file appears whole or not at all, with its missing parents.
void receive_file(const ToolRequest& request);
void receive_files(const ToolRequest& request);
void describe_file(const ToolRequest& request);
void list_folder(const ToolRequest& request);
void move_file(const ToolRequest& request);
void remove_file(const ToolRequest& request);
void make_folder(const ToolRequest& request);
void send_folder(const ToolRequest& request);
void receive_folder(const ToolRequest& request);

// `to` is a folder that exists.
void copy_folder(const std::string& from, const std::string& to);

}  // namespace sandglass

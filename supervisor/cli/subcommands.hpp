// Each declares its arguments, parses them, does its work and returns the exit code.
#pragma once

#include "supervisor/cli/arguments.hpp"

namespace sandglass::cli {

int run(Arguments& arguments);
int check_setup(Arguments& arguments);
int rerun(Arguments& arguments);
int batch(Arguments& arguments);
int create(Arguments& arguments);
int exec(Arguments& arguments);
int wait(Arguments& arguments);
int kill(Arguments& arguments);

int ls(Arguments& arguments);
int show(Arguments& arguments);
int rm(Arguments& arguments);
int extend(Arguments& arguments);
int grant(Arguments& arguments);
int ack(Arguments& arguments);

int snapshot(Arguments& arguments);
int fork(Arguments& arguments);
int pause(Arguments& arguments);
int resume(Arguments& arguments);
int resize(Arguments& arguments);
int code(Arguments& arguments);
int snapshots_ls(Arguments& arguments);
int snapshots_rm(Arguments& arguments);
int snapshots_files(Arguments& arguments);
int snapshots_read(Arguments& arguments);
int snapshots_search(Arguments& arguments);

int logs(Arguments& arguments);
int console(Arguments& arguments);
int bundle(Arguments& arguments);

int network(Arguments& arguments);
int egress(Arguments& arguments);
int forward(Arguments& arguments);
int ssh(Arguments& arguments);
int preview(Arguments& arguments);
int ui(Arguments& arguments);
int serve_mcp(Arguments& arguments);

int cp(Arguments& arguments);
int push(Arguments& arguments);
int fs_read(Arguments& arguments);
int fs_write(Arguments& arguments);
int fs_stat(Arguments& arguments);
int fs_ls(Arguments& arguments);
int fs_mv(Arguments& arguments);
int fs_rm(Arguments& arguments);
int fs_mkdir(Arguments& arguments);
int fs_watch(Arguments& arguments);

int limits(Arguments& arguments);
int usage(Arguments& arguments);
int audit(Arguments& arguments);
int key_create(Arguments& arguments);
int key_ls(Arguments& arguments);
int key_revoke(Arguments& arguments);

int mask(Arguments& arguments);
int serve(Arguments& arguments);
int doctor(Arguments& arguments);
int drain(Arguments& arguments);
int shutdown(Arguments& arguments);

}  // namespace sandglass::cli

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "supervisor/manual/manual.hpp"

namespace sandglass {
namespace {

constexpr const char* opening = R"(.TH SANDGLASS 1 "" "Sandglass )" SANDGLASS_VERSION R"("
.nh
.ad l
.SH NAME
sandglass \- run untrusted code in a fresh virtual machine
.SH SYNOPSIS
\fBsandglass\fR \fICOMMAND\fR [\fIOPTION\fR]...
.SH DESCRIPTION
Sandglass runs code that nobody trusts in a fresh virtual machine. It keeps secrets out of the logs, brings back a
bounded bundle of results, and destroys the machine at a hard deadline.
.PP
Standard output carries only a command's result. Durations and sizes are written as 90s, 1h30m or 512MB.
.SH COMMANDS
)";

constexpr const char* closing = R"(.SH EXIT STATUS
\fBrun\fR and \fBexec\fR exit as the guest's command did, or with 124 at a time limit.
Every command exits with 125 when Sandglass failed or refused.
.SH ENVIRONMENT
.TP
.BR SANDGLASS_URL ", " SANDGLASS_API_KEY
A supervisor on another host, and the key to it.
.TP
.B SANDGLASS_HOME
The settings and state of a supervisor of your own, which starts on demand. If it is not set, commands go to this
host's service, and where there is none it is \fI~/.local/state/sandglass\fR.
.TP
.B SANDGLASS_IMAGES
That supervisor's images, by default in \fI~/.local/share/sandglass\fR.
.SH FILES
.TP
.I /run/sandglass.sock
The service's socket, for root and the group \fBsandglass\fR.
.TP
.IR /etc/sandglass/config.yaml ", " /etc/default/sandglass
The service's settings, and its environment.
.TP
.I /var/lib/sandglass
Its records, logs, bundles and images.
.SH SEE ALSO
The rest of the manual is in \fI/usr/share/doc/sandglass\fR.
)";

std::string roff(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '-' || letter == '\\') escaped += '\\';
    escaped += letter == '\\' ? 'e' : letter;
  }
  return escaped;
}

std::string label_of(const Parameter& parameter) {
  const auto names = roff(join(parameter.names, ", "));
  if (!parameter.is_option()) return "\\fI" + names + "\\fR";
  return "\\fB" + names + "\\fR" + (parameter.takes_value ? " \\fIVALUE\\fR" : "");
}

std::string synopsis_of(const Signature& signature) {
  std::string synopsis;
  for (const auto& each : signature.parameters) {
    if (each.is_option() && !each.required) continue;
    synopsis += each.required ? " " + label_of(each) : " [" + label_of(each) + "]";
    if (each.repeats) synopsis += "...";
  }
  return synopsis + (signature.takes_command ? R"( [\-\- \fIPROGRAM\fR [\fIARGUMENT\fR]...])" : "");
}

std::string section_of(const Subcommand& subcommand) {
  const auto signature = signature_of(subcommand);
  auto section =
      fmt::format(".SS\nsandglass {}{}\n{}.\n", subcommand.name, synopsis_of(signature), roff(subcommand.summary));
  for (const auto& each : signature.parameters) {
    section += fmt::format(".TP\n{}{}\n\\&{}\n", label_of(each), each.repeats ? "..." : "", roff(each.help));
  }
  return section;
}

}  // namespace

std::string manual_page(std::span<const Subcommand> all) {
  std::string page = opening;
  for (const auto& each : all) page += section_of(each);
  return page + closing;
}

}  // namespace sandglass

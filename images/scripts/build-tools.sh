#!/bin/bash
# Puts the toolchains on PATH. Maven and Gradle find their JDK through the `java` there.
set -euo pipefail

ln -s /opt/toolchains/bin/{uv,uvx,go,gofmt,cargo,rustc,rustdoc,java,javac,jar,mvn,gradle} /usr/local/bin/

# What `run --repo` needs for uv, Go, Cargo, Maven, Gradle and CMake projects.
extends: base
packages: [cmake, g++, pkg-config, python3-dev]
conda:
  toolchains: [go-nocgo, gradle, maven, openjdk=21, rust, uv]
scripts:
  - scripts/build-tools.sh
checks:
  - uv --version
  - go version
  - cargo --version
  - mvn --version
  - gradle --version
  - cmake --version

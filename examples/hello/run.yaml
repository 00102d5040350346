project: hello
class: small
timeout: 5m
source: {dir: .}
setup:
  - mkdir -p out
steps:
  - {name: build, run: make 2>&1 | tee out/build.log}
  - {name: greet, run: ./hello | tee out/greeting.txt}
  - {name: grade, run: ./grade.sh "$WORKSPACE/out/greeting.txt", user: runner}
bundle: [out]

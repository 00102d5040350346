source: {dir: .}
steps:
  - {name: build, run: make}
bundle: [reports]

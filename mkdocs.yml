site_name: fyke
site_description: A rule engine for event streams
site_dir: build/docs
strict: true
use_directory_urls: false # so that the pages can be read straight from the disk

theme:
  name: readthedocs
  highlightjs: false # it would come from another host
  navigation_depth: 2
extra_css: [manual.css]
hooks: [docs/pipes.py]
exclude_docs: |
  *.py
  __pycache__/
markdown_extensions:
  - codehilite: { guess_lang: false, noclasses: true }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - Start:
      - tutorial.md
      - recipes.md
      - drools.md
      - limits.md
  - Languages:
      - python.md
      - drl.md
      - etalis.md
      - rdf.md
      - reasoning.md
      - semantics.md
  - Interfaces and formats:
      - cli.md
      - running.md
      - serve.md
      - networks.md
      - input.md
      - output.md
  - Working on rules:
      - testing.md
      - why.md
      - inspecting.md
      - diff.md
      - verify.md
  - Operating:
      - operating.md
      - transports.md
      - state.md
      - store.md
      - console.md
  - Spark:
      - spark.md
      - spark-streaming.md
      - spark-submit.md
  - Inside:
      - architecture.md
      - checkpoints.md
      - epn.md
      - benchmarks.md
      - cliffs.md
      - sona.md

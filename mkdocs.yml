site_name: Reverie
site_dir: build/site
strict: true
use_directory_urls: false  # The site then opens from a folder, without a server.
exclude_docs: tools/

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
plugins: [offline, search]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - install.md
  - Tutorials:
      - tutorials/first-agent.md
      - tutorials/your-environment.md
      - tutorials/from-demonstrations.md
  - Guides:
      - guides/choose-settings.md
      - guides/troubleshooting.md
      - guides/configure.md
      - guides/python.md
      - guides/environments.md
      - guides/simulators.md
      - guides/robots.md
      - guides/load-data.md
      - guides/learn-from-data.md
      - guides/inspect.md
      - guides/experiments.md
      - guides/resume.md
      - guides/scale.md
      - guides/deploy.md
      - guides/from-rllib.md
  - Concepts:
      - concepts/dreamer.md
      - concepts/imitation.md
      - concepts/training-loop.md
      - benchmarks.md
  - Reference:
      - reference/cli.md
      - reference/output.md
      - reference/settings.md
      - reference/python.md
      - reference/cpp.md
      - reference/tasks.md
      - reference/metrics.md
      - reference/formats.md
      - reference/glossary.md
  - Contributing:
      - dev/architecture.md
      - dev/extending.md
      - dev/testing.md

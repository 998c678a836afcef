- id: cypherguard
  name: cypherguard
  description: Check Cypher scripts.
  entry: cypherguard check
  language: python
  files: (?i)\.(cypher|cql|cyp)$
  require_serial: true  # it uses every core by itself

- id: cypherguard-python
  name: cypherguard (Python)
  description: Check the Cypher in Python code.
  entry: cypherguard check
  language: python
  files: (?i)\.py$
  require_serial: true

- id: cypherguard-markdown
  name: cypherguard (Markdown)
  description: Check the cypher fences of Markdown and MDX pages.
  entry: cypherguard check
  language: python
  files: (?i)\.(md|markdown|mdx)$
  require_serial: true

- id: cypherguard-asciidoc
  name: cypherguard (AsciiDoc)
  description: Check the cypher source blocks of AsciiDoc pages.
  entry: cypherguard check
  language: python
  files: (?i)\.(adoc|asciidoc)$
  require_serial: true

- id: cypherguard-notebook
  name: cypherguard (notebooks)
  description: Check the Cypher in Jupyter notebooks.
  entry: cypherguard check
  language: python
  files: (?i)\.ipynb$
  require_serial: true

- id: cypherguard-javascript
  name: cypherguard (JavaScript and TypeScript)
  description: Check the Cypher in JavaScript and TypeScript code.
  entry: cypherguard check
  language: python
  additional_dependencies: [".[languages]"]
  files: (?i)\.([cm]?[jt]s|[jt]sx)$
  require_serial: true

- id: cypherguard-java
  name: cypherguard (Java)
  description: Check the Cypher in Java code.
  entry: cypherguard check
  language: python
  additional_dependencies: [".[languages]"]
  files: (?i)\.java$
  require_serial: true

- id: cypherguard
  name: cypherguard
  description: Check Cypher scripts.
  entry: cypherguard check
  language: python
  files: (?i)\.(cypher|cql|cyp)$
  require_serial: true  # it uses every core by itself

- id: cypherguard-python
  name: cypherguard (Python)
  description: Check the Cypher that Python code passes to the Neo4j driver.
  entry: cypherguard check
  language: python
  files: (?i)\.py$
  require_serial: true

- id: cypherguard-markdown
  name: cypherguard (Markdown)
  description: Check the cypher fences of Markdown pages.
  entry: cypherguard check
  language: python
  files: (?i)\.(md|markdown)$
  require_serial: true

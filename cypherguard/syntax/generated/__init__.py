"""Made by ANTLR from grammar/. Never edit these files: run `tox -e grammar -- --write`."""

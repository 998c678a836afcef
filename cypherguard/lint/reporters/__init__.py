"""Findings as text for people (`text`) and for programs (`structured`), and fixes as a diff."""

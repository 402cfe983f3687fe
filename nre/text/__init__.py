"""Language-level views of a text: markers, words, passages, opposites and negation."""

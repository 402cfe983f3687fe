"""The local page on which an owner labels texts, edits rules and fits, all in ordinary files."""

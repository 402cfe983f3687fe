"""The syntax of regexes: reading and writing them."""

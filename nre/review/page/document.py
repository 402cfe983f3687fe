"""A page as one HTML file, which loads nothing and runs no script but its own."""

import json
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from html import escape
from importlib.resources import files

SHARED = [f"review/page/{name}" for name in ("look.css", "basics.js", "components.js", "messages.js")]

_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
<body>
<noscript>This page needs JavaScript. 本页需要 JavaScript。</noscript>
<script id="data" type="application/json">{data}</script>
<script>{script}</script>
</html>
"""


def document(title: str, assets: Iterable[str], data: object = None, *, connects: bool = False) -> bytes:
    """`assets` are scripts and styles in this package. A page that `connects` may call its own server."""
    sources = {name: files("nre").joinpath(name).read_text("utf-8") for name in [*SHARED, *assets]}
    style, script = (
        "\n".join(source for name, source in sources.items() if name.endswith(suffix))
        for suffix in (".css", ".js")
    )
    policy = f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}"
    return _PAGE.format(
        policy=policy + "; connect-src 'self'" * connects,
        title=escape(title),
        style=style,
        script=script,
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
    ).encode(errors="backslashreplace")  # Half of a surrogate pair becomes its JSON escape.


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"

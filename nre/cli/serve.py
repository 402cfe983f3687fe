"""Answer HTTP requests with the labels of a model or a rule file.

example:
  nre serve model --port 8000
  curl localhost:8000/predict -d '{"texts": ["The key went into the lock."]}'

A new model or rule file at the same path is taken up while the service runs. The other routes are
/explain, /health, /model, /metrics and /openapi.json.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from nre.cli import options
from nre.cli.labellers import open_model, open_rules
from nre.cli.rule_options import add_rule_options
from nre.errors import NreError


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("subject", metavar="MODEL|RULES", help="a model folder, or a rule file to run alone")
    add("--host", metavar="H", default="127.0.0.1", help="any address but loopback needs a token")
    add("--port", metavar="N", type=int, default=8000, help="0 takes a free one (default: 8000)")
    add("--token-file", metavar="FILE", help="holds the token that clients must send (default: $NRE_TOKEN)")
    add("--allow-host", metavar="NAME", action="append", default=[], help="a name that a proxy sends as Host")
    add("--max-body", metavar="BYTES", type=int, help="the largest body (default: 8 MiB)")
    add("--max-batch", metavar="N", type=int, help="the most texts in a request (default: 1000)")
    add("--max-queue", metavar="N", type=int, help="the most texts awaiting an answer (default: 10000)")
    options.add_single_label(parser)
    options.add_prediction(parser)
    options.add_sheet(parser)
    add("--encoding", metavar="NAME", help="the rule file's, such as gb18030 (default: detected)")
    add_rule_options(parser)


def run(args: Namespace) -> int:
    from nre.data.model_folder import has_model_files
    from nre.service.access import Access
    from nre.service.reloading import Reloader
    from nre.service.routes import Limits, make_service
    from nre.service.server import Server

    access = Access(args.host, _token(args.token_file), tuple(args.allow_host))
    given = {"body": args.max_body, "batch": args.max_batch, "queue": args.max_queue}
    limits = {name: limit for name, limit in given.items() if limit is not None}
    if any(limit < 1 for limit in limits.values()):
        raise NreError("--max-body, --max-batch and --max-queue must be at least 1.")
    if has_model_files(args.subject):
        load = partial(open_model, args, args.subject)
    elif args.rules or args.phrases:
        raise NreError(f"--rules and --phrases are for a model, and {args.subject} is not a model folder.")
    else:
        load = partial(open_rules, args, args.subject)
    reloader = Reloader(load, list(filter(None, [args.subject, args.rules, args.phrases])))
    server = Server(make_service(reloader, access, Limits(**limits)), args.host, args.port)
    print(f"Serving {reloader.served.labeller.id} at {server.url}", file=sys.stderr, flush=True)
    server.run()
    return 0


def _token(file: str | None) -> str | None:
    """Never an argument, which other users could read in the list of processes."""
    if file is None:
        return os.environ.get("NRE_TOKEN", "").strip() or None
    if not (token := Path(file).read_text("utf-8-sig", "replace").strip()):
        raise NreError(f"The token file {file} is empty.")
    return token

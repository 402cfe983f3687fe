"""Score the plain regexes, and a model beside them, on labelled texts.

examples:
  nre eval model test.csv
  nre eval rules.tsv test.csv --json
"""

import json
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from itertools import compress

from nre.cli import options
from nre.cli.loading import load_model
from nre.cli.rule_options import add_rule_options, load_rules
from nre.errors import NreError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "subject", metavar="MODEL|RULES", help="a model folder, or a rule file to score alone"
    )
    parser.add_argument("labelled", metavar="LABELLED", help="texts with their true labels")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    options.add_single_label(parser)
    options.add_prediction(parser)
    options.add_reading(parser, labels=True)
    add_rule_options(parser)


def run(args: Namespace) -> int:
    from nre.data.model_folder import has_model_files
    from nre.data.results import Predict, predict_batch
    from nre.data.source import check_input
    from nre.data.texts import labelled_batches
    from nre.exact.matcher import Matcher
    from nre.review.comparison import compare

    check_input(args.labelled)
    predictors: list[Predict] = []
    identity = {}
    if has_model_files(args.subject):
        model = load_model(args, args.subject)
        if args.single_label and not model.single_label:
            raise NreError("This model gives several labels. --single-label is chosen at `nre fit`.")
        matcher, single_label, identity = model.matcher, model.single_label, {"model_id": model.id}
        predictors.append(partial(model.predict, require_rule=args.require_rule))
    elif args.rules or args.phrases:
        raise NreError(f"--rules and --phrases change a model, and {args.subject} is not a model folder.")
    else:
        matcher, single_label = Matcher(load_rules(args, args.subject)), args.single_label
    predictors.insert(0, partial(matcher.predict, single_label=single_label))

    labelled, batches = labelled_batches(args.labelled, matcher.labels, **options.reading(args))
    said = [[x.labels for batch in batches for x in predict_batch(predict, batch)] for predict in predictors]
    fair = [item.random for item in labelled]
    if not all(fair):
        print(f"Left out {fair.count(False)} texts that were picked for being hard.", file=sys.stderr)
    truths = [item.labels for item in labelled if item.random]
    comparison = compare(truths, matcher.labels, *(list(compress(own, fair)) for own in said))
    print(json.dumps(identity | comparison.to_dict(), indent=2) if args.json else comparison)
    return 0

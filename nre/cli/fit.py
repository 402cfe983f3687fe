"""Train a model from rules and texts, and from true labels if there are any.

example:
  nre fit rules.tsv texts.csv --labels labelled.csv --precision 0.94 -o model

After an interruption, the same command resumes from the last finished stage.
"""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from nre.cli import options
from nre.cli.rule_options import add_rule_options, load_rules
from nre.errors import NreError


def configure(parser: ArgumentParser) -> None:
    options.add_rules(parser)
    options.add_texts(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="MODEL", required=True, help="a new or empty folder, or an earlier model")
    add("--labels", metavar="FILE", help="texts with their true labels; those in TEXTS are not used")
    add(
        "--phrases", metavar="FILE", help="a sheet from `nre phrases`, whose accepted and struck entries bind"
    )
    add("--pinned", metavar="FILE", help="labelled cases that must come out right, or no model is made")
    add(
        "--precision",
        metavar="P",
        type=float,
        help="the precision to aim at, such as 0.9 (default: the regexes')",
    )
    options.add_single_label(parser)
    add("--fast", action="store_true", help="make a model that needs no transformer to predict")
    add(
        "--student",
        choices=["auto", "none"],
        default="auto",
        help="none: only the rules' modules give labels",
    )
    add(
        "--neural",
        metavar="PNAS",
        default="PNA",
        help="the neural parts: Find_Positive, Find_Negative, And_Ordered, parSer (default: PNA)",
    )
    add("--encoder", metavar="NAME", help="a hub name or a folder (default: chosen by the texts' language)")
    add("--seed", metavar="N", type=int, default=0, help="the same seed gives the same model (default: 0)")
    add_rule_options(parser)
    options.add_device(parser)
    options.add_reading(parser, labels=True)


def run(args: Namespace) -> int:
    from nre.data.arguments import given_labels
    from nre.data.model_folder import check_model_target
    from nre.data.texts import read_labelled, read_texts
    from nre.modules.sheet import read_phrases
    from nre.training.options import FitOptions

    fit_options = FitOptions(
        precision=args.precision,
        single_label=args.single_label,
        student=args.student,
        neural=args.neural,
        encoder=args.encoder,
        seed=args.seed,
        device=args.device,
        fast=args.fast,
    )
    if args.label_column and not (args.labels or args.pinned):
        raise NreError(
            f"--label-column needs --labels. To use the labels in TEXTS, add --labels {args.texts}"
        )
    check_model_target(args.output)
    rules, reading = load_rules(args, args.rules), options.reading(args)
    texts, labels = read_texts(args.texts, **reading), given_labels(rules)
    labelled, pinned = (
        [] if file is None else read_labelled(file, labels, **reading) for file in (args.labels, args.pinned)
    )
    phrases = read_phrases(args.phrases, args.encoding) if args.phrases else []

    from nre.training.pipeline import fit_model

    output = Path(args.output).resolve()
    checkpoints = output.with_name(f".{output.name}.checkpoints")
    model = fit_model(
        rules,
        texts,
        labelled,
        fit_options,
        pinned=pinned,
        phrases=phrases,
        checkpoints=checkpoints,
        progress=True,
    )
    if model.engine is None and (output / "teacher.json").exists():
        raise NreError(f"{' '.join(model.summary.notes)} The trained model at {args.output} was kept.")
    model.save(args.output)
    shutil.rmtree(checkpoints, ignore_errors=True)
    print(f"{model.summary}\nThe model's ID is {model.id}.")
    return 0

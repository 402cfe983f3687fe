"""Neural Rule Engine: more recall from regex rules, with the reason for each label."""

__version__ = "0.1.0"

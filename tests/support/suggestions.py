"""Read the options that a loader's error suggests, as the Upload prompt does."""

import ast
import re

import pytest


def parse_suggestions(error):
    texts = re.findall(r"`(\w+=[^`]+)`", str(error))
    calls = [ast.parse(f"f({text})", mode="eval").body for text in texts]
    return [{item.arg: ast.literal_eval(item.value) for item in call.keywords} for call in calls]


def get_suggested_options(load, *args, **options):
    """Return the options that a loader's ambiguity error suggests."""
    with pytest.raises(ValueError) as error:
        load(*args, **options)
    return parse_suggestions(error.value)

"""The manual's examples that need a cluster. tests/docs/test_examples.py runs the others."""

import pytest

from support.example_runner import ExampleRunner, make_sample, needs_ray
from support.manual import MANUAL, page_name


@pytest.mark.parametrize("page", list(filter(needs_ray, MANUAL)), ids=page_name)
def test_the_examples_of_a_page(page, tmp_path):
    make_sample(tmp_path)
    ExampleRunner(tmp_path).run_page(page)

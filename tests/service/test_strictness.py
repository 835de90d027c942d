"""What a caller sends is read as its schema says."""

import pytest
from pydantic import ValidationError

from pharynx.analyses.registry import ANALYSES
from pharynx.services.records.strict_json import validate

VFSS = ANALYSES["vfss"]


@pytest.mark.parametrize("given", [{"pas": True}, {"pas": "3"}, {"pas": 2.5}, {"aspiration": 0}])
def test_a_value_of_another_type_is_refused(given):
    with pytest.raises(ValidationError):
        validate(VFSS.outcomes, given)


def test_a_whole_number_may_have_a_point_and_a_key_may_be_a_number():
    given = {"swallows": {"0": {"ramus_frame": 12.0, "volume_ml": 5}}}
    change = validate(VFSS.corrections, given).swallows[0]
    assert (change.ramus_frame, change.volume_ml) == (12, 5)

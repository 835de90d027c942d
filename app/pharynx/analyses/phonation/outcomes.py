"""What a clinician can record of a voice."""

from pydantic import Field

from pharynx.analyses.declaration import Input


class PhonationOutcomes(Input):
    pas: int | None = Field(
        default=None, ge=1, le=8, strict=True, description="The Penetration-Aspiration Scale."
    )

"""What a clinician can record of a voice."""

from typing import Annotated

from pydantic import Field

from pharynx.analyses.declaration import Input

CapeV = Annotated[float, Field(ge=0, le=100, strict=True)]
Grbas = Annotated[int, Field(ge=0, le=3, strict=True)]


class PhonationOutcomes(Input):
    pas: int | None = Field(
        default=None, ge=1, le=8, strict=True, description="The Penetration-Aspiration Scale."
    )
    capev_severity: CapeV | None = Field(default=None, description="CAPE-V overall severity.")
    capev_roughness: CapeV | None = Field(default=None, description="CAPE-V roughness.")
    capev_breathiness: CapeV | None = Field(default=None, description="CAPE-V breathiness.")
    capev_strain: CapeV | None = Field(default=None, description="CAPE-V strain.")
    grbas_g: Grbas | None = Field(default=None, description="GRBAS grade.")
    grbas_r: Grbas | None = Field(default=None, description="GRBAS roughness.")
    grbas_b: Grbas | None = Field(default=None, description="GRBAS breathiness.")
    grbas_a: Grbas | None = Field(default=None, description="GRBAS asthenia.")
    grbas_s: Grbas | None = Field(default=None, description="GRBAS strain.")


# What a clinician hears. They are of hoarseness, and say nothing of aspiration.
CAPE_V = tuple(name for name in PhonationOutcomes.model_fields if name.startswith("capev_"))
GRBAS = tuple(name for name in PhonationOutcomes.model_fields if name.startswith("grbas_"))
RATINGS = *CAPE_V, *GRBAS

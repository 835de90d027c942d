"""Why something was not measured, or what limits it: for programs, and for clinicians."""

from pydantic import BaseModel, Field

NOT_LOW_RISK = "That is no sign of a low risk."
# For the reasons whose message to a program names a field or a command. Any other serves both.
FOR_CLINICIANS = {
    "no_frame_rate": "The file does not say how fast it was recorded. Send it again with its "
    "frame rate.",
    "fps_not_used": "The file has its own timing, which was used instead of the frame rate given.",
    "partly_unread": "In part of the study no throat was seen from the side, and no swallow was "
    "looked for. Look there by hand.",
    "bad_pack": "The model could not be loaded. Tell your administrator.",
    "unproven": "The score comes from a model that was not shown to beat age and sex. An "
    "administrator installed it all the same.",
    "no_model": "No model trained on patients' outcomes was installed.",
    "other_model": "This record was made with no model for this score, or with one that has been "
    "withdrawn. Analyse it again to use the model in service, if there is one.",
    "no_age": "The patient's age is needed: the model learnt only from {ages}.",
    "no_age_and_sex": "The model needs the patient's age, and the sex as female or male.",
    "other_age": "The model learnt only from ages {ages}.",
    "other_conditions": "This recording's {name} is {value}, but the model learnt only from "
    "{learnt}. Record it again that way.",
    "no_device": "The device's name is needed: the model learnt only from {learnt}.",
    "other_device": "{device} is new to the model: it learnt only from {learnt}.",
    "outside_training_range": "One of the features is far outside what the model learnt from. "
    f"Check how this was recorded. {NOT_LOW_RISK}",
    "features_missing": f"The voice is too irregular for what the model needs. {NOT_LOW_RISK}",
}
# What was not recognised, by the code of a refusal that says the examination is the wrong one.
UNRECOGNISED = {
    "not_a_lateral_cephalogram": "lateral skull",
    "several_skulls": "single skull",
    "not_a_lateral_swallow_study": "lateral swallow study",
    "still_picture": "moving study",
}


class Reason(BaseModel):
    code: str
    message: str
    parameters: dict[str, str] = Field(default={}, exclude_if=lambda given: not given)

    @property
    def for_clinicians(self) -> str:
        wording = FOR_CLINICIANS.get(self.code)
        return wording.format_map(self.parameters) if wording else self.message


class WithheldError(Exception):
    """Why a score is not given. The marks and measures still are."""

    def __init__(self, why: Reason) -> None:
        super().__init__(why)
        self.why = why

    def __str__(self) -> str:
        return self.why.message


def withheld(code: str, message: str, **parameters: str) -> WithheldError:
    """`message` is a template, which the parameters fill."""
    filled = message.format_map(parameters)
    return WithheldError(Reason(code=code, message=filled, parameters=parameters))


def lasting_warnings(*refusals: Reason | None) -> list[Reason]:
    """A clinician may overrule these, but points do not make a chest film a skull."""
    found = {why.code: why for why in refusals if why and why.code in UNRECOGNISED}
    return list(found.values())

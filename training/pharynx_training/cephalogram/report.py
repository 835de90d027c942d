"""The text of a cephalogram pack's report."""

from pharynx.analyses.cephalogram.landmarks import LANDMARKS
from pharynx.analyses.cephalogram.ratio import CUT_OFF
from pharynx_training.marks.report import ReportText

WORDING = ReportText(
    measure="A/N ratio",
    cases="Films",
    findings=("normal", "hypertrophy", "borderline"),
    limit=f"the cut-off of {CUT_OFF:.2f}",
    headlines=("an_ratio_error", "ratio_given", "an_ratio_interval_coverage"),
    metrics={
        "ratio_given": "Films given a ratio",
        "an_ratio_error": "Mean A/N error",
        "an_ratio_error_change": "Its change, film by film",
        "an_ratio_bias_above_0.5": "Mean signed error where the label is above 0.5",
        "an_ratio_interval_coverage": "Labels inside the 90% interval",
        "an_ratio_interval_width": "Mean width of that interval",
        "clinician_landmarks_error_mm": "Mean error of the clinicians' landmarks, mm",
        "clinician_landmarks_within_2_mm": "Those within 2 mm",
        "landmark_radius_coverage": "Labels inside a landmark's 90% radius",
        "hypertrophy_called_normal": "Patients with hypertrophy called normal",
        "normal_called_hypertrophy": "Patients without it called hypertrophic",
        "sensitivity": "Sensitivity",
        "specificity": "Specificity",
        "auroc": "AUROC",
        "wrong_input_refused": "Wrong pictures given no ratio",
        "kept_landmarks_shift_percent": "Shift of the unlabelled landmarks, % of Ba to PNS",
        "ratio_points_error_percent": "Error of Ba, Ar, PNS and Ad, % of Ba to PNS",
        **{f"{name}_error_mm": f"Error of {name}, mm" for name in LANDMARKS},
    },
    paper={
        "an_ratio_error": "0.025",
        "sensitivity": "0.906 (0.750 to 0.980)",
        "specificity": "0.938 (0.881 to 0.973)",
        "auroc": "0.987 (0.974 to 1.000)",
    },
    paper_note="Zhao et al., Diagnostics 2021, learnt from 581 children's films and tested on "
    "160. The patients and the raters differ, so this is context and no contest.",
)

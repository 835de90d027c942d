"""Makes the demo's sample files. None of them derives from a patient's."""

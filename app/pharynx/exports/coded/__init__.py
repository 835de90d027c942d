"""A record in codes and UCUM units: the one source of the FHIR Bundle and the DICOM report."""

"""Making records, from uploads, DICOM objects and earlier records."""

"""The study folder: the record of a study, and the only state that a run keeps."""

MANIFEST = "study.json"
FORMAT = 2
NIGHTS = "nights"  # in a calibration's folder: a study for each night

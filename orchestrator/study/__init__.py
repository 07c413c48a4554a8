"""The study folder: the record of a study, and the only state that a run keeps."""

MANIFEST = "study.json"
FORMAT = 2

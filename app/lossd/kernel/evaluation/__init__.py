"""The statistics of a report: errors, calibration, ranking and groups."""
